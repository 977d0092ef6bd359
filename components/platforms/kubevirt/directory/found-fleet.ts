import { MusterError } from "../../../../lib/errors";
import type { KubeClient } from "../../../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../../../lib/kube/objects";
import type { Env } from "../../../../lib/process";
import { outputsOf, type StoredState } from "../../../../lib/stored-state";
import { connectsBySsh } from "../../../fleet/connection";
import type { FoundFleet, HostReport } from "../../../fleet/directory";
import type { AddressesState } from "../addresses/provider";
import type { VmRecord } from "../addresses/tracker";
import { connectedFleet } from "../fleet/connected";
import type { FleetHost } from "../fleet/fleet-host";
import { readLogin, type StoredLogin } from "../fleet/kept-login";
import type { LiveVmi } from "../live-objects";
import { bootSecretOf } from "../machine/virtual-machine";
import { stableName } from "../manifests";
import { FLEET_LABEL } from "../marks";
import { asMarked, describeMachine, isKeptLogin, isLongLived } from "../objects";
import type { Group } from "./group";
import { reportHosts, trackerOf, type KnownHost } from "./hosts";
import { rebootInstance, restartMachine } from "./restart";
import { openConsole } from "./subresources";
import { summarize } from "./summary";

export interface Surroundings {
  client: KubeClient;
  env: Env;
  /** The kinds that this account may not list. */
  hidden: string[];
  /** The one that records the fleet. */
  state?: StoredState;
}

const BIND_EXTENDED = "Bind the Role in muster's deploy/role-extended.yaml to this account.";

export function foundFleet(group: Group, { client, env, hidden, state }: Surroundings): FoundFleet {
  const { identity, objects, hosts } = group;
  const storedLogin = (): StoredLogin | undefined => {
    const secret = objects.find(isKeptLogin);
    return secret && readLogin(secret);
  };
  const recorded = (): KnownHost[] => (state && outputsOf<AddressesState>(state, "FleetAddresses")?.records) ?? [];
  const known = (): KnownHost[] => {
    try {
      return [...recorded(), ...(storedLogin()?.vms ?? [])];
    } catch {
      // Only ssh needs the login.
      return recorded();
    }
  };

  /** A VirtualMachine that cannot be listed still shows by the name of its boot Secret. */
  const mayBeHidden = (host: string): boolean =>
    hidden.includes("virtualmachines") &&
    objects.some(({ metadata }) => metadata.name === bootSecretOf(stableName(identity, host)));
  const requireVisible = (names: string[]): void => {
    if (!names.some(mayBeHidden)) return;
    throw new MusterError(
      `Missing rights in the namespace ${identity.namespace}: list on virtualmachines, which the fleet ${identity.fleet} has. ${BIND_EXTENDED}`,
    );
  };
  const report = async (): Promise<HostReport[]> => {
    requireVisible([...hosts.keys()]);
    return reportHosts(client, group, known());
  };
  /** The host's instance, or an error with its state. */
  const instanceOf = async (host: string, lacks: string, needsRunning: boolean): Promise<LiveVmi> => {
    requireVisible([host]);
    const { vmi } = hosts.get(host)!;
    if (vmi && (!needsRunning || vmi.status?.phase === "Running")) return vmi;
    const { cause, next } = (await reportHosts(client, group, known())).find((it) => it.host === host)!;
    throw new MusterError([`${host} ${lacks}: it ${cause}.`, next].filter(Boolean).join("\n"));
  };

  const recordOf = (host: string): VmRecord => trackerOf(group, known()).vms.find((it) => it.host === host)!;

  return {
    summary: summarize(group),
    hosts: [...hosts.keys()],
    state,
    madeBy: identity.owner && env.POD_UID ? (identity.owner.uid === env.POD_UID ? "thisJob" : "anotherJob") : undefined,
    report,

    async loginTo(name, outputs) {
      await instanceOf(name, "takes no login", true);
      const login = outputs ? { hosts: outputs.hosts, privateKey: outputs.sshPrivateKey } : storedLogin();
      const given = login?.hosts.find((it) => it.name === name);
      if (!login || !given) return undefined;
      if (!connectsBySsh(given.vars)) throw new MusterError(`${name} is not logged in to by SSH. Try muster console.`);
      const vm = recordOf(name);
      const host: FleetHost = { ...given, address: vm.address ?? "", vm: { ...identity, ...vm } };
      const { routers, fallback } = connectedFleet(client, identity.namespace, {}, env);
      return { routers, fallback, host, privateKey: login.privateKey };
    },

    openConsole: async (host, signal) => openConsole(client, await instanceOf(host, "has no console", true), signal),

    async restart(host, options) {
      const { vm } = hosts.get(host)!;
      const vmi = await instanceOf(host, "cannot be restarted", !vm);
      if (!vm) return rebootInstance(client, host, vmi, options);
      const record = recordOf(host);
      const address = await restartMachine(client, identity, { vm, vmi, record }, options);
      return { address, hasMoved: address !== (recorded().find((it) => it.host === host) ?? record).address };
    },

    async planRemoval() {
      requireVisible([...hosts.keys()]);
      const machines = objects.filter(isLongLived);
      const disks = machines.flatMap((it) => it.disks).map((disk) => `the disk ${identity.namespace}/${disk}`);
      const installs = await client.list<LiveObject>(
        collectionPath("kubevirt.io/v1", "kubevirts"),
        { labelSelector: `${FLEET_LABEL}=${identity.fleet}` },
        { tolerate: [403, 404] },
      );
      const hasInstall = installs.items.length > 0 || (state && outputsOf(state, "InstallClaim"));
      return {
        objects: objects.map((object) => asMarked(client, object)),
        lasting: [...machines.map(describeMachine), ...disks],
        staying: hasInstall ? ["its install of KubeVirt"] : [],
      };
    },
  };
}
