import type { KubeClient } from "../../../../lib/kube/client";
import type { HostReport } from "../../../fleet/directory";
import type { AddressWanted } from "../addresses/choose";
import { readDisks, readEvents } from "../addresses/evidence";
import { AddressTracker, type VmRecord } from "../addresses/tracker";
import type { RunStrategy } from "../machine/schema";
import type { Group, HostObjects } from "./group";

const CREATE_AGAIN = "Run muster up or pulumi up --refresh, which create it.";

/** What a state or a kept login says of a host. A VM alone does not tell which of its networks is meant. */
export type KnownHost = AddressWanted & Pick<VmRecord, "host"> & Partial<Pick<VmRecord, "uid" | "instanceUid">>;

/** Undefined for a host that has no VM. */
function recordOf(host: string, { vm, vmi }: HostObjects, known: KnownHost[]): VmRecord | undefined {
  if (!vm && !vmi) return undefined;
  const { name, uid } = (vm ?? vmi)!.metadata;
  const { networks = [] } = vmi?.spec ?? vm?.spec?.template?.spec ?? {};
  const told = known.find((it) => it.host === host);
  return {
    host,
    name,
    uid,
    runStrategy: vm && ((vm.spec?.runStrategy ?? "Always") as RunStrategy),
    network: told?.network ?? (networks.find(({ multus }) => !multus) ?? networks[0])?.name ?? "",
    ipFamily: told?.ipFamily,
    ...(told?.uid === uid && { address: told.address, instanceUid: told.instanceUid }),
  };
}

/** A tracker that has seen the fleet's VMs as they were listed. */
export function trackerOf({ hosts }: Group, known: KnownHost[]): AddressTracker {
  const tracker = new AddressTracker([...hosts].flatMap(([host, objects]) => recordOf(host, objects, known) ?? []));
  tracker.observeAll([...hosts.values()].flatMap(({ vmi }) => vmi ?? []));
  tracker.observeAllMachines([...hosts.values()].flatMap(({ vm }) => vm ?? []));
  return tracker;
}

/** The verdicts of a wait, taken once. */
export async function reportHosts(client: KubeClient, group: Group, known: KnownHost[]): Promise<HostReport[]> {
  const [{ namespace }, tracker] = [group.identity, trackerOf(group, known)];
  if (tracker.vms.some((vm) => tracker.diagnose(vm).state !== "ready")) {
    await readEvents(client, namespace, tracker);
    await readDisks(client, namespace, tracker, AbortSignal.timeout(10_000));
  }
  const records = new Map(tracker.vms.map((record) => [record.host, record]));
  return [...group.hosts].map(([host, { vm, vmi }]): HostReport => {
    const record = records.get(host);
    if (!record) return { host, state: "gone", address: null, cause: "has no VM", next: CREATE_AGAIN, vm: null };
    const { state, cause, next = null } = tracker.diagnose(record);
    const phase = vmi?.status?.phase;
    const isOff = phase === "Succeeded" || (!vmi && vm?.status?.printableStatus === "Stopped");
    const shown = state === "ready" ? "running" : state === "failed" || state === "gone" ? state : "waiting";
    const address = (phase === "Running" && record.address) || null;
    return { host, state: shown === "failed" && isOff ? "stopped" : shown, address, cause, next, vm: record.name };
  });
}
