import { parseAllDocuments } from "yaml";
import { quote, type Report } from "../../../../lib/faults";
import type { ObjectRef } from "../../../../lib/kube/discovery";
import type { Metadata } from "../../../../lib/kube/objects";
import { findAliasFault, findTagFault, isVaultTag, lineAt, toData } from "../../../../lib/yaml";
import { checkNamespace, secondsOf, under } from "../../../../lib/checks";
import { isRecord, type Data } from "../../../../lib/merge";
import { OLM_VERSION, type Check } from "../../../kubernetes/readiness/checks";
import type { HyperConvergedSettings, InstallSettings, KubeVirtSettings } from "./settings";

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec?: object;
}

export interface InstallPlan {
  /** The objects that bring the operator. */
  operator: Manifest[];
  /** The same as the user wrote them, when they are the user's. */
  operatorText?: string;
  /** What shows that the operator runs. */
  operatorCheck: Check;
  /** The object that has the operator install KubeVirt. */
  operand: Manifest & { metadata: { namespace: string }; spec: object };
  timeoutSeconds: number;
}

type Steps = Omit<InstallPlan, "timeoutSeconds">;
type Meta = <N extends string | undefined>(name: string, namespace: N) => Metadata & { namespace: N };

const EDITIONS = {
  openshift: {
    namespace: "openshift-cnv",
    package: "kubevirt-hyperconverged",
    catalog: "redhat-operators",
    channel: "stable",
  },
  community: {
    namespace: "kubevirt-hyperconverged",
    package: "community-kubevirt-hyperconverged",
    catalog: "community-operators",
    channel: undefined,
  },
};

/** The plan is sound only if nothing was reported. */
export function planInstall(settings: InstallSettings, report: Report): InstallPlan {
  const { kubevirt, hyperconverged, labels, timeout = "15m" } = settings;
  if (!kubevirt === !hyperconverged) report([], "needs exactly one of kubevirt and hyperconverged");
  // Foreground deletion would wait until the garbage collector has noticed the new kinds.
  const annotations = { "pulumi.com/deletionPropagationPolicy": "background" };
  const meta: Meta = (name, namespace) => ({ name, namespace, labels, annotations });
  const steps = kubevirt
    ? upstream(kubevirt, meta, under(["kubevirt"], report))
    : throughOlm(hyperconverged ?? {}, meta, under(["hyperconverged"], report));
  return { ...steps, timeoutSeconds: secondsOf(timeout, ["timeout"], report) };
}

function upstream({ manifest, spec }: KubeVirtSettings, meta: Meta, report: Report): Steps {
  const fault = (message: string): void => report(["manifest"], message);
  const fix = "use the kubevirt-operator.yaml of a KubeVirt release";
  if (manifest === undefined) fault(`is missing; ${fix}`);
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
      metadata: meta("kubevirt", namespace),
      // Upstream's default takes every VM of the cluster along, also those of others.
      spec: { uninstallStrategy: "BlockUninstallIfWorkloadsExist", ...spec },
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

function throughOlm(settings: HyperConvergedSettings, meta: Meta, report: Report): Steps {
  const { edition = "openshift", apiVersion = "hco.kubevirt.io/v1beta1", startingCSV, spec = {} } = settings;
  const usual = EDITIONS[edition];
  const { namespace = usual.namespace, package: name = usual.package, channel = usual.channel } = settings;
  const { catalog: source = usual.catalog, catalogNamespace: sourceNamespace = "openshift-marketplace" } = settings;
  checkNamespace(namespace, ["namespace"], report);
  checkNamespace(sourceNamespace, ["catalogNamespace"], report);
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
        spec: { name, channel, source, sourceNamespace, startingCSV, installPlanApproval: "Automatic" },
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
