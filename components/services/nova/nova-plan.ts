import { checkDnsName, isDnsName, under } from "../../../lib/checks";
import { quote, type Report } from "../../../lib/faults";
import type { Data } from "../../../lib/merge";
import { isLabelKey } from "../../../lib/names";
import type { PlanParts } from "../../../lib/plan-parts";
import { combine } from "../../../lib/combine";
import { releaseParts, type ReleasePlan } from "../helm/plan";
import type { IngressSettings } from "../helm/schema";
import { asWritten, checkFlavors, respell } from "./flavor";
import { instancetypeManifests, type InstancetypeManifest } from "./instancetypes";
import { builtInValues, ENDPOINTS, migrationKey, type Endpoint } from "./nova-values";
import { novaKeys, type Flavor, type NovaIngress, type NovaSettings } from "./schema";

/** The chart's values, and what is derived from them. */
export interface ValuesPlan {
  values: Data;
  sshPublicKey?: string;
  ingresses: Partial<Record<Endpoint, IngressSettings>>;
}

export interface NovaPlan extends ReleasePlan {
  config: ValuesPlan;
  flavors: Flavor[];
  cloud?: string;
  instancetypes: InstancetypeManifest[];
}

/** nginx would close an idle console after one minute. */
const CONSOLE_ANNOTATIONS = {
  "nginx.ingress.kubernetes.io/proxy-read-timeout": "3600",
  "nginx.ingress.kubernetes.io/proxy-send-timeout": "3600",
};

const DEFAULTS = {
  name: novaKeys.name.fallback,
  namespace: novaKeys.namespace.fallback,
  immutableJobs: novaKeys.immutableJobs.fallback,
};

export const flavorParts: PlanParts<Pick<NovaSettings, "flavors" | "cloud">, Pick<NovaPlan, "flavors" | "cloud">> = {
  flavors: { from: ["flavors"], plan: ({ flavors = [] }, report) => checkFlavors(flavors, report) },
  cloud: { from: ["cloud"], plan: ({ cloud }) => cloud },
};

/** The planner of Nova. A chart's path is relative to `folder`. */
export function novaParts(folder: string): PlanParts<NovaSettings, NovaPlan> {
  return {
    ...releaseParts(DEFAULTS, folder),
    config: { from: ["domain", "values", "ssh", "ingress"], plan: planValues },
    ...flavorParts,
    instancetypes: {
      from: ["instancetypes", "flavors", "name", "namespace"],
      plan: ({ instancetypes, flavors = [], name = DEFAULTS.name, namespace = DEFAULTS.namespace }, report) =>
        instancetypes
          ? instancetypeManifests(flavors.map(respell), { name, namespace }, asWritten(flavors, report))
          : [],
    },
  };
}

export function ingressName(endpoint: Endpoint): string {
  return ENDPOINTS[endpoint].key.replaceAll("_", "-");
}

export function exposedEndpoints({ ingress }: { ingress?: unknown }): Endpoint[] {
  return ingress === false ? [] : (Object.keys(ENDPOINTS) as Endpoint[]);
}

export function planValues(
  settings: Pick<NovaSettings, "domain" | "values" | "ssh" | "ingress">,
  report: Report,
): ValuesPlan {
  const { domain, ssh } = settings;
  const shared = settings.ingress || {};
  checkDnsName(domain, ["domain"], report);
  checkIngress(shared, under(["ingress"], report));
  const key = ssh?.privateKey === undefined ? undefined : migrationKey(ssh.privateKey, report);
  const values = combine(builtInValues(domain, key), settings.values);

  const ingresses = exposedEndpoints(settings).map((endpoint): [Endpoint, IngressSettings] => {
    const own = shared[endpoint] ?? {};
    checkIngress(own, under(["ingress", endpoint], report));
    const builtIn = { annotations: endpoint === "novnc" ? CONSOLE_ANNOTATIONS : {} };
    const { className, tlsSecret, clusterIssuer, annotations }: NovaIngress = combine(builtIn, { ...shared }, own);
    const { service, port } = ENDPOINTS[endpoint];
    const host = publicHost(values, endpoint, domain, report);
    return [endpoint, { host, service, port, className, tlsSecret, clusterIssuer, annotations }];
  });
  return { values, sshPublicKey: key?.publicKey, ingresses: Object.fromEntries(ingresses) };
}

/** Reads the host from the merged values, so that an Ingress always answers for the host that the chart registers in Keystone. */
function publicHost(values: Data, endpoint: Endpoint, domain: string | undefined, report: Report): string {
  const path = ["endpoints", ENDPOINTS[endpoint].key, "host_fqdn_override", "public"];
  const override = path.reduce<unknown>((node, key) => (node as Data | undefined)?.[key], values);
  const host = typeof override === "string" ? override : (override as Data | undefined)?.host;
  if (host === undefined && domain === undefined) {
    report(
      ["domain"],
      "is missing; the Ingresses need hosts. Set it, such as to cloud.example.org, or set ingress: false",
    );
  } else if (typeof host !== "string" || (!isDnsName(host) && !host.endsWith(`.${domain}`))) {
    report(["values", ...path, "host"], `${quote(host)} is not a host name, and the Ingress needs one`);
  }
  return host as string;
}

function checkIngress(options: NovaIngress, report: Report): void {
  for (const key of ["className", "tlsSecret", "clusterIssuer"] as const) checkDnsName(options[key], [key], report);
  for (const key of Object.keys(options.annotations ?? {}).filter((it) => !isLabelKey(it))) {
    report(["annotations", key], "is not an annotation's key; write one such as example.org/name");
  }
}
