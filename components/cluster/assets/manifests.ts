import { parseAllDocuments } from "yaml";
import type { Report } from "../../../lib/faults";
import { isRecord, type Data } from "../../../lib/merge";
import { filesOf } from "./ignition-files";
import { listAt, numberAt, textAt, textsAt, valueAt } from "./values";

/** A Machine, or the template of a set of them. */
export interface MachineManifest {
  name: string;
  /** `providerSpec.value`, whose keys are the platform's own. */
  providerSpec: Data;
  manifest: Data;
}

/** What bootstrap.ign tells the cluster about itself. The running cluster believes this, whatever muster built. */
export interface Manifests {
  /** It has no pull secret. Its `proxy` may hold a password. */
  installConfig: Data;
  /** The install-config's ranges. A list is empty where it names none. */
  networks: { machine: string[]; pod: string[]; service: string[] };
  /** The control plane's Machines, by name. Someone may have removed them, or the machine sets, on purpose. */
  masters: MachineManifest[];
  /** The MachineSets, by name. */
  workerSets: (MachineManifest & { replicas: number })[];
  /** The ControlPlaneMachineSet. Its template leaves the zone and the subnet to `failureDomains`. */
  controlPlaneSet?: MachineManifest & { failureDomains?: Data };
  /** The objects named `cluster` of config.openshift.io. */
  infrastructure?: Data;
  dns?: Data;
  scheduler?: Data;
  /** The Network of operator.openshift.io, which only a user adds. */
  networkOperator?: Data;
  /** The default IngressController, which the installer writes only for some clusters. */
  ingressController?: Data;
}

const MANIFEST_PATH = /^\/opt\/openshift\/(manifests|openshift)\/[^/]+\.(ya?ml|json)$/;
/** The installer's own names for the files that are read. Any other that cannot be read is passed over. */
const KNOWN_PATH =
  /\/(cluster-config|cluster-(infrastructure|dns)-02-config|99_openshift-(cluster|machine)-api_)[^/]*$/;
/** Most files are large and of other kinds, and are not parsed. */
const WANTED =
  /cluster-config-v1|kind"?\s*:\s*["']?(Machine|MachineSet|ControlPlaneMachineSet|Infrastructure|DNS|Network|Scheduler|IngressController)\b/;

/** Undefined if the config holds no install-config. No message quotes the content, which holds the cluster's keys. */
export function readManifests(bootstrapConfig: unknown, report: Report): Manifests | undefined {
  const unreadable = (path: string, problem: string): Data[] => {
    if (KNOWN_PATH.test(path)) report(["assets"], `${path} in bootstrap.ign ${problem}; create the assets again`);
    return [];
  };
  const objects = [...filesOf(bootstrapConfig, (path) => MANIFEST_PATH.test(path))].flatMap(([path, content]) => {
    if ("problem" in content) return unreadable(path, content.problem);
    if (!WANTED.test(content.text) && !KNOWN_PATH.test(path)) return [];
    return parseObjects(content.text) ?? unreadable(path, "is not valid YAML");
  });
  const nameOf = (object: Data): string => textAt(object, "metadata.name") ?? "";
  const all = (group: string, kind: string): Data[] =>
    objects
      .filter((object) => object.kind === kind && textAt(object, "apiVersion")?.split("/")[0] === group)
      .sort((a, b) => nameOf(a).localeCompare(nameOf(b), "en", { numeric: true }));
  const machine = (manifest: Data, spec: string): MachineManifest => ({
    name: nameOf(manifest),
    providerSpec: mapAt(manifest, `${spec}.providerSpec.value`) ?? {},
    manifest,
  });

  const configMap = all("v1", "ConfigMap").find((object) => nameOf(object) === "cluster-config-v1");
  if (!configMap) return undefined;
  const [parsed] = parseObjects(textAt(configMap, "data.install-config") ?? "") ?? [];
  if (!parsed) return void unreadable("/opt/openshift/manifests/cluster-config.yaml", "has no valid install-config");
  const installConfig: Data = { ...parsed, pullSecret: undefined };
  const [set] = all("machine.openshift.io", "ControlPlaneMachineSet");
  const template = "spec.template.machines_v1beta1_machine_openshift_io";
  return {
    installConfig,
    networks: {
      machine: textsAt(installConfig, "networking.machineNetwork", "cidr"),
      pod: textsAt(installConfig, "networking.clusterNetwork", "cidr"),
      service: textsAt(installConfig, "networking.serviceNetwork"),
    },
    masters: all("machine.openshift.io", "Machine")
      .filter((it) => mapAt(it, "metadata.labels")?.["machine.openshift.io/cluster-api-machine-role"] === "master")
      .map((it) => machine(it, "spec")),
    workerSets: all("machine.openshift.io", "MachineSet").map((it) => ({
      ...machine(it, "spec.template.spec"),
      replicas: numberAt(it, "spec.replicas") ?? 1,
    })),
    controlPlaneSet: set && {
      ...machine(set, `${template}.spec`),
      failureDomains: mapAt(set, `${template}.failureDomains`),
    },
    infrastructure: all("config.openshift.io", "Infrastructure")[0],
    dns: all("config.openshift.io", "DNS")[0],
    scheduler: all("config.openshift.io", "Scheduler")[0],
    ingressController: all("operator.openshift.io", "IngressController").find((it) => nameOf(it) === "default"),
    networkOperator: all("operator.openshift.io", "Network")[0],
  };
}

/** The size of the control plane. The cluster waits for as many etcd members as its install-config says. */
export function mastersIn({ installConfig, masters }: Manifests): number | undefined {
  return numberAt(installConfig, "controlPlane.replicas") ?? (masters.length || undefined);
}

function mapAt(root: unknown, path: string): Data | undefined {
  const value = valueAt(root, path);
  return isRecord(value) ? value : undefined;
}

/** The objects of a YAML or JSON text, with those inside a List. Undefined if it does not parse. */
function parseObjects(text: string): Data[] | undefined {
  const documents = parseAllDocuments(text, { merge: true, uniqueKeys: false, logLevel: "silent" });
  if (documents.some(({ errors }) => errors.length > 0)) return undefined;
  try {
    return documents
      .map((document) => document.toJS() as unknown)
      .flatMap((object) => (textAt(object, "kind")?.endsWith("List") ? listAt(object, "items") : [object]))
      .filter(isRecord);
  } catch {
    return undefined;
  }
}
