import { checkDnsName, secondsOf } from "../../../../lib/checks";
import { quote, type Report } from "../../../../lib/faults";
import type { Env } from "../../../../lib/process";
import type { Login } from "../../../fleet/boot/user-data";
import { checkName } from "../../../fleet/guest-checks";
import { loginOf, planFleet, type FleetPlan, type Surroundings } from "../../../fleet/plan";
import type { Via } from "../../../fleet/reach/route";
import type { VmRecord } from "../addresses/tracker";
import type { Plural } from "../kinds";
import { resolveMachine, type ResolvedMachine } from "../machine/resolve";
import { runStrategyOf, virtualMachine } from "../machine/virtual-machine";
import { bareInstance, bootData, KEY_TO_COME, stableName } from "../manifests";
import type { FleetIdentity, IdentityPart, MachineObjects, Manifest, Owner } from "../manifests";
import { VM_LABEL } from "../marks";
import { planPlaybook, type PlaybookPlan } from "../playbook/plan";
import type { StableNames } from "../claim/ownership";
import { stableNames } from "../stable-names";
import { kubeVirtKeys, type FleetSettings } from "./schema";
import { hostService, sshService } from "./service";

type SharedHost = FleetPlan<ResolvedMachine>["hosts"][number];

export interface HostPlan extends SharedHost {
  objects: MachineObjects;
  /** What to wait for. Nothing, for a machine that is meant to be stopped. */
  wanted?: Pick<VmRecord, "host" | "network" | "ipFamily" | "families" | "runStrategy">;
  service?: Manifest;
  /** The Service's DNS name. */
  serviceName?: string;
  /** For the route nodePort. */
  sshService?: Manifest;
}

export interface KubeVirtPlan extends FleetPlan<ResolvedMachine> {
  identity: FleetIdentity;
  /** The parts of `identity` that the settings leave to the environment. */
  ambient: IdentityPart[];
  names: StableNames;
  hosts: HostPlan[];
  /** The route of this one command, else the settings'. */
  via?: Via;
  waitForKubeVirt?: string;
  inventoryConfigMap?: string;
  playbook?: PlaybookPlan;
  /** The kinds that it has beside VMIs and Secrets. */
  uses: Plural[];
}

export interface KubeSurroundings extends Surroundings {
  /** Asked only when neither the settings nor POD_NAMESPACE give one. */
  kubeconfigNamespace(): string | undefined;
}

/** Decides everything about a fleet but its keys and addresses. The plan is sound only if nothing was reported. */
export function planKubeVirtFleet(
  settings: FleetSettings,
  surroundings: KubeSurroundings,
  report: Report,
): KubeVirtPlan {
  const { env } = surroundings;
  const { waitForKubeVirt, inventoryConfigMap } = settings;
  const namespace = settings.namespace ?? (env.POD_NAMESPACE || surroundings.kubeconfigNamespace() || "default");
  checkName(namespace, [], ["namespace"], report);
  const owner = settings.owner === undefined ? podOwner(env, namespace, report) : settings.owner || undefined;
  const shared = planFleet(settings, surroundings, resolveMachine, report);
  const identity = { fleet: shared.name, namespace, owner };

  const { publicKey } = shared.ssh.ownKey ?? KEY_TO_COME;
  const clusterDomain = planClusterDomain(settings, shared.hosts, report);
  const hasNodePorts = [shared.ssh.via, surroundings.via].includes("nodePort");
  const hosts = shared.hosts.map((host): HostPlan => {
    const isLongLived = Boolean(host.machine.virtualMachine);
    const { user, port } = loginOf(shared.ssh, host.machine);
    return {
      ...planHost(identity, host, { user, publicKey }, clusterDomain),
      ...(hasNodePorts && { sshService: sshService(identity, host.name, port, isLongLived) }),
    };
  });
  checkCollisions(hosts, settings, report);
  if (waitForKubeVirt !== undefined) secondsOf(waitForKubeVirt, ["waitForKubeVirt"], report);
  if (inventoryConfigMap !== undefined) checkName(inventoryConfigMap, [], ["inventoryConfigMap"], report);
  const playbook = settings.playbook && planPlaybook(settings.playbook, report);
  const features = {
    virtualmachines: hosts.some(({ machine }) => machine.virtualMachine),
    services: clusterDomain ?? hasNodePorts,
    configmaps: inventoryConfigMap,
    jobs: playbook,
  };
  const uses = Object.entries(features).flatMap(([plural, isUsed]) => (isUsed ? [plural as Plural] : []));
  const ambient = (["name", "namespace", "owner"] as const).filter((part) => settings[part] === undefined);
  const names = {
    ...stableNames(
      hosts.map(({ objects }) => objects),
      hosts.flatMap(servicesOf),
    ),
    ...(inventoryConfigMap && { configmaps: [inventoryConfigMap] }),
  };
  const via = surroundings.via ?? shared.ssh.via;
  return { ...shared, identity, ambient, names, hosts, via, waitForKubeVirt, inventoryConfigMap, playbook, uses };
}

function servicesOf({ service, sshService }: HostPlan): Manifest[] {
  return [service, sshService].flatMap((it) => it ?? []);
}

/** Names are joined with "-", so the host `db` with the disk `log-data` meets the host `db-log` with the disk `data`. */
function checkCollisions(hosts: HostPlan[], { playbook }: FleetSettings, report: Report): void {
  const users = new Map<string, string>();
  for (const planned of hosts) {
    const { name: host, key, objects } = planned;
    const at = ["machines", key];
    if (playbook && host === "playbook")
      report(at, 'the host "playbook" would share its name with the playbook\'s own objects; rename the host');
    for (const [plural, names] of Object.entries(stableNames([objects], servicesOf(planned)))) {
      for (const name of names.map((own) => `${plural}/${own}`)) {
        const other = users.get(name) ?? host;
        if (other !== host) report(at, `the hosts ${other} and ${host} would share ${name}; rename a host or a disk`);
        users.set(name, other);
      }
    }
  }
}

/** The cluster's DNS domain, if hosts are addressed by Service. */
function planClusterDomain(
  { addressBy, clusterDomain = kubeVirtKeys.clusterDomain.fallback }: FleetSettings,
  hosts: SharedHost[],
  report: Report,
): string | undefined {
  if (addressBy !== "service") return undefined;
  checkDnsName(clusterDomain, ["clusterDomain"], report);
  for (const {
    key,
    machine: { networks, addressNetwork },
  } of hosts) {
    if (networks.some(({ name, multus }) => name === addressNetwork && multus)) {
      report(
        ["addressBy"],
        `a Service reaches only the pod network, and ${key} is addressed on ${addressNetwork}; use ip`,
      );
    }
  }
  return clusterDomain;
}

function planHost(
  identity: FleetIdentity,
  { name, key, machine: given }: SharedHost,
  login: Login,
  clusterDomain: string | undefined,
): HostPlan {
  const stable = stableName(identity, name);
  // A VirtualMachine always has the label, since it would take a restart to give it one later.
  const machine =
    (given.virtualMachine ?? clusterDomain) ? { ...given, labels: { ...given.labels, [VM_LABEL]: stable } } : given;
  const runStrategy = runStrategyOf(machine);
  const families = machine.addressVars && { families: [...new Set(Object.values(machine.addressVars))] };
  return {
    name,
    key,
    machine,
    objects: runStrategy
      ? virtualMachine(identity, name, machine, stable)
      : bareInstance(identity, name, machine, bootData(name, machine, login, KEY_TO_COME)),
    ...(runStrategy !== "Halted" && {
      wanted: { host: name, network: machine.addressNetwork, ipFamily: machine.ipFamily, ...families, runStrategy },
    }),
    ...(clusterDomain && {
      service: hostService(identity, name),
      serviceName: `${stable}.${identity.namespace}.svc.${clusterDomain}`,
    }),
  };
}

function podOwner(
  { POD_NAME: name, POD_UID: uid, POD_NAMESPACE: home }: Env,
  namespace: string,
  report: Report,
): Owner | undefined {
  if (!name && !uid) return undefined;
  if (!name || !uid) {
    const [set, unset, field] = name ? ["POD_NAME", "POD_UID", "uid"] : ["POD_UID", "POD_NAME", "name"];
    report(
      ["owner"],
      `${set} is set but ${unset} is not, so the pod cannot own the VMs; set ${unset} from the pod's metadata.${field}, or set owner: false`,
    );
    return undefined;
  }
  if (home && home !== namespace) {
    report(
      ["namespace"],
      `the owner pod ${name} is in ${quote(home)} and the VMs would be in ${quote(namespace)}. Kubernetes deletes an object whose owner is in another namespace; use ${home}, or set owner: false`,
    );
  }
  return { name, uid };
}
