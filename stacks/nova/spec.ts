import { combine } from "../../lib/combine";
import { ingressManifest } from "../../components/services/helm/ingress";
import type { ReleasePlan } from "../../components/services/helm/plan";
import { parseValues } from "../../components/services/helm/values-file";
import type { Data } from "../../lib/merge";
import { loadCloud } from "../../lib/openstack/clouds";
import { novaReviewer } from "../../components/services/nova/review";
import { exposedEndpoints, ingressName, novaParts } from "../../components/services/nova/nova-plan";
import { flavorSchema, novaSchema, novaSpecKeys } from "../../components/services/nova/schema";
import { KUBERNETES_NEEDS } from "../../components/kubernetes/needs";
import { messageOf } from "../../lib/errors";
import { collectFaults, faultsError, type Report } from "../../lib/faults";
import { KubeClient } from "../../lib/kube/client";
import { loadContext } from "../../lib/kube/kubeconfig";
import type { SpecDocument } from "../document";
import { readText } from "../../lib/text";
import { atWrittenKey, fromSpec, inlineFile } from "../../lib/named-files";
import { planParts } from "../../lib/plan-parts";
import { parseShape } from "../../lib/schema";
import type { LoadOptions, Spec } from "../spec";
import { novaCustody } from "./custody";

export interface NovaSpec extends Spec {
  kind: "nova";
  release: ReleasePlan;
}

const IDENTITY_KEYS = ["kind", "name", "namespace", "timeout"];

/** Reads `kind: nova`. */
export function loadNova(whole: SpecDocument, { env, timeout, offline, identityOnly }: LoadOptions): NovaSpec {
  const document = identityOnly ? { ...whole, data: identityOf(whole.data) } : whole;
  const { value, faults: shapeFaults } = parseShape(novaSchema, document.data);
  const given = value ?? parseShape(novaSchema, withoutBrokenFlavors(document.data)).value;
  const earlier = [...document.duplicates, ...shapeFaults];
  if (!given) throw faultsError(earlier, document.locate);

  const { folder } = document;
  const { faults, report } = collectFaults();
  if (given.ssh) inlineFile(given.ssh, "privateKey", ["ssh"], folder, report);
  const files = (given.valuesFiles ?? []).map((file, i) => readValues(fromSpec(folder, file), i, report));
  const settings = { ...given, values: combine(...files, given.values), timeout: timeout ?? given.timeout };
  const plan = planParts(novaParts(folder), settings, report);
  const { config, flavors, cloud, instancetypes, ...release } = plan;
  if (earlier.length + faults.length > 0) {
    throw faultsError([...earlier, ...faults.map((fault) => atWrittenKey(fault, document.data))], document.locate);
  }

  const requireCredentials = (): unknown => !offline && flavors.length > 0 && loadCloud(cloud, env);
  let client: KubeClient | undefined;
  const connect = (): KubeClient => (client ??= KubeClient.connect({}, env));
  return {
    kind: "nova",
    platform: { ...KUBERNETES_NEEDS, tools: [...KUBERNETES_NEEDS.tools, "helm"], review: () => novaReviewer },
    release,
    defaultStack: `${release.namespace}.${release.name}`,
    render() {
      const exposed = exposedEndpoints(settings).map((it) =>
        ingressManifest(ingressName(it), release, config.ingresses[it]!),
      );
      return { apiVersion: "v1", kind: "List", items: [...exposed, ...instancetypes] };
    },
    custody: novaCustody(connect, release, env),
    hasCredentials: () => Boolean(loadContext({}, env)),
    async preflight(purpose) {
      if (purpose !== "down") requireCredentials();
      await connect().get("/version");
    },
    program(engineEnv) {
      // The flavors are created last, and missing credentials should stop the run before the release is touched.
      requireCredentials();
      const { novaProgram } = require("./program") as typeof import("./program");
      return novaProgram({ ...settings, env: engineEnv ?? env }, plan);
    },
  };
}

/**
 * Keeps what says which release is meant, and a chart's address that is never fetched. A key that is not known stays
 * and is refused, since it may be a misspelt `namespace`.
 */
function identityOf(data: Data): Data {
  const isKept = (key: string): boolean => IDENTITY_KEYS.includes(key) || !Object.hasOwn(novaSpecKeys, key);
  const kept = Object.entries(data).filter(([key]) => isKept(key));
  return { ...Object.fromEntries(kept), chart: "https://chart.invalid", ingress: false };
}

/** Replaces each flavor that has no usable name, vcpus or ram, so that it does not hide the spec's other faults. */
function withoutBrokenFlavors(data: Data): Data {
  const flavors: unknown[] = Array.isArray(data.flavors) ? data.flavors : [];
  const placeholder = (i: number): Data => ({ name: `[${i}]`, vcpus: 1, ram: 1 });
  return { ...data, flavors: flavors.map((flavor, i) => parseShape(flavorSchema, flavor).value ?? placeholder(i)) };
}

function readValues(path: string, index: number, report: Report): Data | undefined {
  try {
    return parseValues(readText(path), path);
  } catch (error) {
    return void report(["valuesFiles", index], messageOf(error));
  }
}
