import { isIP } from "node:net";
import { formatDuration } from "../../../lib/duration";
import { MusterError } from "../../../lib/errors";
import { poll } from "../../../lib/poll";
import { parseBytes } from "../../../lib/quantity";
import type { StoredState } from "../../../lib/stored-state";
import type { FleetSummary, FoundFleet, HostReport, RestartOptions, Restarted } from "../directory";
import type { InventoryHost } from "../inventory/inventory";
import type { CloudVm, Thing } from "./adapter";
import { addressesIn } from "./addresses";
import { idOf, type Connection } from "./connection";
import { followLog } from "./console";
import { TAG, VM_TAG } from "./tags";
import { asMarked, expiryOfFleet, fleetId, isProtected } from "./things";
import { diagnose } from "./watch";

/** All that has one holder. */
export interface Holding {
  holder: string;
  things: Thing[];
  vms: CloudVm[];
  /** The state that records it. */
  state?: StoredState;
}

const REPORTED: Record<CloudVm["state"], HostReport["state"]> = {
  starting: "waiting",
  running: "running",
  stopped: "stopped",
  noRoom: "failed",
  failed: "failed",
  ending: "gone",
};

export function foundFleet(connection: Connection, holding: Holding, ciJob: string | undefined): FoundFleet {
  const { cloud, client, place } = connection;
  const { holder, things, state } = holding;
  const vms = holding.vms.filter((vm) => vm.state !== "ending");
  const recorded = (state && addressesIn(cloud, state)?.records) ?? [];
  const tagged = vms
    .flatMap(({ tags }) => tags[VM_TAG.host] ?? [])
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const hosts = [...new Set([...recorded.map(({ host }) => host), ...tagged])];
  const vmOf = (host: string): CloudVm | undefined => vms.find(({ tags }) => tags[VM_TAG.host] === host);
  const requireVm = (host: string): CloudVm => {
    const vm = vmOf(host);
    if (!vm) throw new MusterError(`The VM of ${host} was deleted. muster up makes it again.`);
    return vm;
  };
  const madeIn = things[0]!.tags[TAG.ciJob];
  return {
    summary: summarize({ ...holding, vms }, place.namespace),
    hosts,
    state,
    madeBy: madeIn && ciJob ? (madeIn === ciJob ? "thisJob" : "anotherJob") : undefined,
    report: () => Promise.resolve(hosts.map((host) => reportOn(host, vmOf(host)))),

    loginTo(name, outputs) {
      const vm = requireVm(name);
      const stored = outputs?.hosts.find((host) => host.name === name);
      const host = outputs ? stored : taggedLogin(name, vm);
      const address = vm.address && isIP(vm.address) ? vm.address : "";
      return Promise.resolve(host && { host: { ...host, address }, privateKey: outputs?.sshPrivateKey });
    },

    openConsole(host, signal) {
      const vm = requireVm(host);
      return followLog(() => client.consoleLog(vm), signal);
    },

    restart: (host, options) => restart(connection, holder, host, requireVm(host), options),
    planRemoval: () => Promise.resolve({ objects: things.map((it) => asMarked(it, place)), lasting: [], staying: [] }),
  };
}

function summarize({ holder, things, vms }: Holding, namespace: string): FleetSummary {
  const first = (key: string): string | undefined => [...vms, ...things].find(({ tags }) => tags[key])?.tags[key];
  const live = vms.filter(({ state }) => state === "running" || state === "starting");
  const sum = (key: string, read: (text: string) => number | undefined): number =>
    live.reduce((total, { tags }) => total + (read(tags[key] ?? "") || 0), 0);
  const expiry = expiryOfFleet(things);
  return {
    name: first(TAG.fleet)!,
    namespace,
    id: fleetId(holder),
    owner: null,
    job: first(VM_TAG.job) ?? null,
    created: first(TAG.created) ?? "",
    expires: Number.isFinite(expiry) ? new Date(expiry).toISOString() : null,
    kept: things.some(({ tags }) => tags[TAG.kept] === "true"),
    protected: things.some(isProtected),
    hosts: vms.length,
    cpus: sum(VM_TAG.cpus, Number),
    memoryBytes: sum(VM_TAG.memory, parseBytes),
  };
}

function reportOn(host: string, vm: CloudVm | undefined): HostReport {
  const { state, cause, next = null } = diagnose(vm, host);
  const reported = state === "waiting" ? state : REPORTED[vm?.state ?? "ending"];
  return { host, state: reported, address: vm?.address ?? null, cause, next, vm: vm?.name ?? null };
}

/** Anyone with rights in the account can write tags, and these go into the reader's ssh options. */
function taggedLogin(name: string, { tags }: CloudVm): InventoryHost | undefined {
  const [, user, port] = /^(\w[\w.@-]*):(\d{1,5})$/.exec(tags[VM_TAG.login] ?? "") ?? [];
  const [hostKey] = /^[\w@.-]+ [\w+/=]+$/.exec(tags[VM_TAG.hostKey] ?? "") ?? [];
  if (!user || !hostKey || !/^\w[\w.-]*$/.test(name)) return undefined;
  return { name, address: "", user, port: Number(port), hostKey, groups: [], vars: {} };
}

async function restart(
  connection: Connection,
  holder: string,
  host: string,
  vm: CloudVm,
  { force, timeoutSeconds, note }: RestartOptions,
): Promise<Restarted> {
  note(`${vm.state === "stopped" ? "Starting" : "Rebooting"} ${host}. It keeps its disks.`);
  await connection.client.restart(vm, force);
  let cause = "";
  const addressNow = async (): Promise<string | undefined> => {
    const now = (await connection.vms({ [TAG.holder]: holder })).find((it) => idOf(it) === idOf(vm));
    const diagnosis = diagnose(now, host);
    cause = diagnosis.cause;
    // A VM that was told to start may still be listed as stopped.
    if (diagnosis.state === "waiting" || now?.state === "stopped") return undefined;
    if (diagnosis.state === "ready") return now!.address;
    throw new MusterError(`${host} ${cause}. ${diagnosis.next}`);
  };
  const onTimeout = (): Error =>
    new MusterError(`Timed out after ${formatDuration(timeoutSeconds)}: ${host} ${cause}.`);
  const address = await poll(addressNow, { timeoutSeconds, onTimeout, intervalMs: 1000 });
  return { address, hasMoved: address !== vm.address };
}
