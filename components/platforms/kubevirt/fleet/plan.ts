import { quote, type Report } from "../../../../lib/faults";
import type { Env } from "../../../../lib/process";
import { checkDnsName, secondsOf } from "../../../../lib/checks";
import { dnsLabel } from "../../../../lib/names";
import { readKeyPair, type KeyPair } from "../../../../lib/ssh-keys";
import { listHosts, type HostEntry } from "../../../fleet/hosts";
import { checkName } from "../machine/checks";
import { resolveMachine, type ResolvedMachine } from "../machine/resolve";
import {
  bareInstance,
  bootData,
  KEY_TO_COME,
  stableName,
  type FleetIdentity,
  type IdentityPart,
  type Login,
  type MachineObjects,
  type Manifest,
} from "../manifests";
import { VM_LABEL } from "../marks";
import type { StableNames } from "../claim/ownership";
import { stableNames } from "../stable-names";
import { hostService } from "./service";
import type { VmRecord } from "../addresses/tracker";
import { virtualMachine } from "../machine/virtual-machine";
import type { Plural } from "../kinds";
import { planPlaybook, type PlaybookPlan } from "../playbook/plan";
import type { FleetSettings, Owner } from "./settings";

export interface WaitLimits {
  timeoutSeconds: number;
  imagePullGraceSeconds: number;
  noRoomGraceSeconds?: number;
}

export interface HostPlan {
  name: string;
  machine: ResolvedMachine;
  objects: MachineObjects;
  /** What to wait for. Nothing, for a machine that is meant to be stopped. */
  wanted?: Pick<VmRecord, "host" | "network" | "ipFamily" | "runStrategy">;
  service?: Manifest;
  /** The Service's DNS name. */
  serviceName?: string;
}

export interface FleetPlan {
  identity: FleetIdentity;
  /** The parts of `identity` that the settings leave to the environment. */
  ambient: IdentityPart[];
  protect: boolean;
  names: StableNames;
  ssh: { user: string; port: number; ownKey?: KeyPair };
  limits: WaitLimits;
  ttl?: string;
  hosts: HostPlan[];
  inventoryConfigMap?: string;
  playbook?: PlaybookPlan;
  /** The kinds that it has beside VMIs and Secrets. */
  uses: Plural[];
}

/** Where defaults come from. */
export interface Surroundings {
  env: Env;
  defaultName: string;
  /** Asked only when neither the settings nor POD_NAMESPACE give one. */
  kubeconfigNamespace(): string | undefined;
}

/** Decides everything about a fleet but its keys and addresses. The plan is sound only if nothing was reported. */
export function planFleet(settings: FleetSettings, surroundings: Surroundings, report: Report): FleetPlan {
  const { env } = surroundings;
  const namespace = settings.namespace ?? (env.POD_NAMESPACE || surroundings.kubeconfigNamespace() || "default");
  checkName(namespace, [], ["namespace"], report);
  if (settings.name === "") report(["name"], "is empty; leave it out to name the fleet after the CI job");
  const identity: FleetIdentity = {
    fleet: dnsLabel(settings.name ?? surroundings.defaultName),
    namespace,
    owner: settings.owner === undefined ? podOwner(env, namespace, report) : settings.owner || undefined,
  };
  const ssh = planSsh(settings, env, report);
  const limits = planLimits(settings, report);

  const entries = listHosts(settings.machines, report);
  const machines = new Map(
    // The rest of a spec that is far past the limit would only delay its refusal.
    Object.entries(settings.machines)
      .slice(0, entries.length > 0 ? undefined : 100)
      .map(([key, own]) => [key, resolveMachine(key, own, settings.defaults ?? {}, report)]),
  );
  const login = { user: ssh.user, publicKey: (ssh.ownKey ?? KEY_TO_COME).publicKey };
  const clusterDomain = planClusterDomain(settings, machines, report);
  const hosts = entries.map(({ name, machine }) =>
    planHost(identity, name, machines.get(machine)!, login, clusterDomain),
  );
  checkCollisions(entries, hosts, settings, report);
  const { ttl, protect = false, inventoryConfigMap } = settings;
  if (protect && ttl !== undefined)
    report(["ttl"], "cannot go with protect, as muster sweep would take the fleet; keep one");
  if (inventoryConfigMap !== undefined) checkName(inventoryConfigMap, [], ["inventoryConfigMap"], report);
  const playbook = settings.playbook && planPlaybook(settings.playbook, report);
  const features = {
    virtualmachines: hosts.some(({ machine }) => machine.virtualMachine),
    services: clusterDomain,
    configmaps: inventoryConfigMap,
    jobs: playbook,
  };
  const uses = Object.entries(features).flatMap(([plural, isUsed]) => (isUsed ? [plural as Plural] : []));
  const ambient = (["name", "namespace", "owner"] as const).filter((part) => settings[part] === undefined);
  const names = {
    ...stableNames(
      hosts.map(({ objects }) => objects),
      hosts.flatMap(({ service }) => service ?? []),
    ),
    ...(inventoryConfigMap && { configmaps: [inventoryConfigMap] }),
  };
  return { identity, ambient, protect, names, ssh, limits, ttl, hosts, inventoryConfigMap, playbook, uses };
}

/** Names are joined with "-", so the host `db` with the disk `log-data` meets the host `db-log` with the disk `data`. */
function checkCollisions(entries: HostEntry[], hosts: HostPlan[], { playbook }: FleetSettings, report: Report): void {
  const users = new Map<string, string>();
  for (const [i, { name: host, objects, service }] of hosts.entries()) {
    const at = ["machines", entries[i]!.machine];
    if (playbook && host === "playbook")
      report(at, 'the host "playbook" would share its name with the playbook\'s own objects; rename the host');
    for (const [plural, names] of Object.entries(stableNames([objects], service ? [service] : []))) {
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
  { addressBy, clusterDomain = "cluster.local" }: FleetSettings,
  machines: Map<string, ResolvedMachine>,
  report: Report,
): string | undefined {
  if (addressBy !== "service") return undefined;
  checkDnsName(clusterDomain, ["clusterDomain"], report);
  for (const [key, { networks, addressNetwork }] of machines) {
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
  name: string,
  given: ResolvedMachine,
  login: Login,
  clusterDomain: string | undefined,
): HostPlan {
  const stable = stableName(identity, name);
  // A VirtualMachine always has the label, since it would take a restart to give it one later.
  const machine =
    (given.virtualMachine ?? clusterDomain) ? { ...given, labels: { ...given.labels, [VM_LABEL]: stable } } : given;
  const runStrategy = machine.virtualMachine && (machine.virtualMachine.runStrategy ?? "Always");
  return {
    name,
    machine,
    objects: runStrategy
      ? virtualMachine(identity, name, machine, stable)
      : bareInstance(identity, name, machine, bootData(name, machine, login, KEY_TO_COME)),
    ...(runStrategy !== "Halted" && {
      wanted: { host: name, network: machine.addressNetwork, ipFamily: machine.ipFamily, runStrategy },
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

function planSsh({ ssh = {} }: FleetSettings, env: Env, report: Report): FleetPlan["ssh"] {
  const user = ssh.user ?? "muster";
  if (!/^[a-z_][a-z0-9_.-]{0,31}$/.test(user)) {
    report(
      ["ssh", "user"],
      `${quote(user)} is not a user name; use at most 32 lower-case letters, digits, "_" and "-"`,
    );
  }
  const given = env.MUSTER_SSH_PORT || (ssh.port ?? 22);
  const port = Number(given);
  if (!Number.isInteger(port) || port < 1 || port > 65535)
    report(["ssh", "port"], `${quote(given)} must be from 1 to 65535`);
  const ownKey = ssh.privateKey === undefined ? undefined : readKeyPair(ssh.privateKey);
  if (typeof ownKey !== "string") return { user, port, ownKey };
  report(["ssh", "privateKey"], ownKey);
  return { user, port };
}

function planLimits(settings: FleetSettings, report: Report): WaitLimits {
  const seconds = (
    key: "timeout" | "imagePullGrace" | "noRoomGrace" | "ttl" | "waitForKubeVirt",
  ): number | undefined => {
    const text = settings[key];
    return text === undefined ? undefined : secondsOf(text, [key], report);
  };
  seconds("ttl");
  seconds("waitForKubeVirt");
  return {
    timeoutSeconds: seconds("timeout") ?? 600,
    // Long enough for the kubelet's first retry, which comes after 10 s.
    imagePullGraceSeconds: seconds("imagePullGrace") ?? 20,
    noRoomGraceSeconds: seconds("noRoomGrace"),
  };
}
