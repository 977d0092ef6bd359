import type { Input } from "@pulumi/pulumi";
import { parseAllDocuments } from "yaml";
import { quote, type Report } from "../../../../lib/faults";
import type { ObjectRef } from "../../../../lib/kube/discovery";
import type { Metadata } from "../../../../lib/kube/objects";
import { findAliasFault, findTagFault, isVaultTag, lineAt, toData } from "../../../../lib/yaml";
import { checkNamespace, secondsOf, under } from "../../../../lib/checks";
import { isRecord, type Data } from "../../../../lib/merge";
import { OLM_VERSION, type Check } from "../../../kubernetes/readiness/checks";
import { EDITIONS, hyperconvergedKeys, installKeys } from "./schema";
import type { HyperConvergedSettings, InstallSettings, KubeVirtSettings } from "./schema";

/** What the objects hold that does not decide which objects there are. A program may give these as outputs. */
interface Contents {
  labels?: Record<string, string>;
  operandSpec: object;
  subscriptionSpec?: object;
}

type InstallContents = { [Key in keyof Contents]: Input<NonNullable<Contents[Key]>> };

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: Omit<Metadata, "labels"> & Pick<InstallContents, "labels">;
  spec?: Input<object>;
}

export interface InstallPlan {
  /** The objects that bring the operator. */
  operator: Manifest[];
  /** The manifest that those objects were read from, if the user gave one. */
  operatorText?: string;
  /** The check that holds once the operator runs. */
  operatorCheck: Check;
  /** The object that has the operator install KubeVirt. */
  operand: Manifest & { metadata: { namespace: string }; spec: Input<object> };
  timeoutSeconds: number;
}

type Steps = Omit<InstallPlan, "timeoutSeconds">;
type Meta = <N extends string | undefined>(name: string, namespace: N) => Manifest["metadata"] & { namespace: N };

export function planContents({ kubevirt, hyperconverged = {}, labels }: InstallSettings, report: Report): Contents {
  // Upstream's default strategy deletes every VM of the cluster, also those of others.
  if (kubevirt)
    return { labels, operandSpec: { uninstallStrategy: "BlockUninstallIfWorkloadsExist", ...kubevirt.spec } };
  const defaults = EDITIONS[hyperconverged.edition ?? hyperconvergedKeys.edition.fallback];
  const {
    package: name = defaults.package,
    channel = defaults.channel,
    catalog: source = defaults.catalog,
  } = hyperconverged;
  const { catalogNamespace: sourceNamespace = hyperconvergedKeys.catalogNamespace.fallback, startingCSV } =
    hyperconverged;
  checkNamespace(sourceNamespace, ["hyperconverged", "catalogNamespace"], report);
  const subscriptionSpec = { name, channel, source, sourceNamespace, startingCSV, installPlanApproval: "Automatic" };
  return { labels, operandSpec: hyperconverged.spec ?? {}, subscriptionSpec };
}

/** Decides the objects, and puts `contents` into them unread. The plan is sound only if nothing was reported. */
export function planInstall(settings: InstallSettings, contents: InstallContents, report: Report): InstallPlan {
  const { kubevirt, hyperconverged, timeout = installKeys.timeout.fallback } = settings;
  if (!kubevirt === !hyperconverged) report([], "needs exactly one of kubevirt and hyperconverged");
  const steps = kubevirt
    ? fromManifest(kubevirt, contents, under(["kubevirt"], report))
    : throughOlm(hyperconverged ?? {}, contents, under(["hyperconverged"], report));
  return { ...steps, timeoutSeconds: secondsOf(timeout, ["timeout"], report) };
}

function metadataWith({ labels }: InstallContents): Meta {
  // Foreground deletion would wait until the garbage collector has noticed the new kinds.
  const annotations = { "pulumi.com/deletionPropagationPolicy": "background" };
  return (name, namespace) => ({ name, namespace, labels, annotations });
}

function fromManifest({ manifest }: KubeVirtSettings, contents: InstallContents, report: Report): Steps {
  const fault = (message: string): void => report(["manifest"], message);
  const fix = "use the kubevirt-operator.yaml of a KubeVirt release";
  if (manifest === undefined) report(["manifest"], `is missing; ${fix}`, "missing");
  const objects = manifest === undefined ? undefined : readObjects(manifest, fault);
  const find = (kind: string, name?: string): Manifest | undefined =>
    objects?.find((object) => object.kind === kind && (!name || object.metadata.name === name));
  const deployment = find("Deployment", "virt-operator");
  if (objects && !deployment?.metadata.namespace) fault(`has no Deployment virt-operator with a namespace; ${fix}`);
  if (find("KubeVirt")) fault("has a KubeVirt object, which must wait for the operator; remove it, and set spec");
  const namespace = deployment?.metadata.namespace ?? "";
  return {
    operator: objects ?? [],
    operatorText: manifest,
    operatorCheck: { is: "rolledOut", name: "virt-operator", namespace },
    operand: {
      apiVersion: "kubevirt.io/v1",
      kind: "KubeVirt",
      metadata: metadataWith(contents)("kubevirt", namespace),
      spec: contents.operandSpec,
    },
  };
}

function readObjects(text: string, fault: (message: string) => void): Manifest[] | undefined {
  // Without prettyErrors, so that no line with a secret is quoted.
  const documents = parseAllDocuments(text, { prettyErrors: false, uniqueKeys: false });
  const objects: Manifest[] = [];
  for (const document of documents) {
    const [error] = document.errors;
    if (error) return void fault(`is not valid YAML at its line ${lineAt(text, error.pos[0])}: ${error.message}`);
    const unread = findAliasFault(document) ?? findTagFault(document, isVaultTag);
    if (unread) return void fault(`cannot be read at its line ${lineAt(text, unread.offset)}: ${unread.problem}`);
    const object = toData(document) as Data | null;
    if (object === null) continue;
    if (!object.apiVersion || !object.kind || !isRecord(object.metadata)) {
      return void fault(`has something other than a Kubernetes object at its line ${lineAt(text, document.range[0])}`);
    }
    objects.push(object as unknown as Manifest);
  }
  return objects;
}

function throughOlm(settings: HyperConvergedSettings, contents: InstallContents, report: Report): Steps {
  const { edition = hyperconvergedKeys.edition.fallback, apiVersion = hyperconvergedKeys.apiVersion.fallback } =
    settings;
  const { namespace = EDITIONS[edition].namespace } = settings;
  const [meta, spec] = [metadataWith(contents), contents.operandSpec];
  checkNamespace(namespace, ["namespace"], report);
  if (!/^hco\.kubevirt\.io\/v\w+$/.test(apiVersion)) {
    report(
      ["apiVersion"],
      `${quote(apiVersion)} is not a version of HyperConverged; write one such as hco.kubevirt.io/v1`,
    );
  }
  const subscription = "hco-operatorhub";
  return {
    operator: [
      { apiVersion: "v1", kind: "Namespace", metadata: meta(namespace, undefined) },
      {
        apiVersion: "operators.coreos.com/v1",
        kind: "OperatorGroup",
        metadata: meta("kubevirt-hyperconverged-group", namespace),
        // The community's operator can only watch all namespaces.
        spec: edition === "openshift" ? { targetNamespaces: [namespace] } : undefined,
      },
      {
        apiVersion: OLM_VERSION,
        kind: "Subscription",
        metadata: meta(subscription, namespace),
        spec: contents.subscriptionSpec,
      },
    ],
    operatorCheck: { is: "subscribed", name: subscription, namespace },
    // The operator refuses any other name.
    operand: { apiVersion, kind: "HyperConverged", metadata: meta("kubevirt-hyperconverged", namespace), spec },
  };
}

export function refOf({ apiVersion, kind, metadata: { name, namespace } }: Manifest): ObjectRef {
  return { apiVersion, kind, name, namespace };
}
