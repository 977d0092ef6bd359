import type { KubeClient } from "../../../../lib/kube/client";
import type { LiveObject } from "../../../../lib/kube/objects";
import { watch, watchOnce, type Watcher } from "../../../../lib/kube/watch";
import type { Diagnosis, HostStatus, HostWatch } from "../../../fleet/readiness";
import { vmisPath, vmsPath, type LiveVm, type LiveVmi } from "../live-objects";
import type { FleetIdentity } from "../manifests";
import { FLEET_LABEL } from "../marks";
import { ownerProblem } from "../preflight";
import { followEvidence, readDisks, readEvents } from "./evidence";
import { Grace } from "./grace";
import type { Repairs } from "./repairs";
import type { AddressTracker, VmRecord } from "./tracker";

/** An autoscaler says within this time that it is adding a node. */
const AUTOSCALER_SECONDS = 30;

export interface WatchOptions {
  /** Without it, the watch changes nothing in the cluster. */
  repairs?: Repairs;
  noRoomGraceSeconds?: number;
}

export function fleetSelector({ fleet }: FleetIdentity): Record<string, string> {
  return { labelSelector: `${FLEET_LABEL}=${fleet}` };
}

/** Follows all of the tracker's VMs with one watch for each kind. */
export function watchVms(
  client: KubeClient,
  identity: FleetIdentity,
  tracker: AddressTracker,
  { repairs, noRoomGraceSeconds }: WatchOptions = {},
): HostWatch {
  const unlisted = new Set(tracker.hasLongLived ? [vmisPath, vmsPath] : [vmisPath]);
  const atStart = tracker.vms.map(({ address, instanceUid }) => ({ address, instanceUid }));
  const follow = <T extends LiveObject>(
    pathOf: typeof vmisPath,
    watcher: Watcher<T>,
    signal: AbortSignal,
  ): Promise<void> => {
    const onList = async (objects: T[]): Promise<void> => {
      await watcher.onList(objects);
      unlisted.delete(pathOf);
    };
    return watch(client, pathOf(identity.namespace), fleetSelector(identity), { ...watcher, onList }, signal);
  };
  const grace = new Grace();
  const diagnosisOf = (vm: VmRecord): Diagnosis => {
    // The server cuts its times to whole seconds. A clock that is off only gives or withholds a few seconds of grace.
    const isRerun = tracker.createdAt(vm) + 1000 <= performance.timeOrigin;
    // Without events, nothing tells whether a node is on its way.
    const forNodesSeconds = noRoomGraceSeconds ?? (tracker.knowsEvents ? AUTOSCALER_SECONDS : Infinity);
    const verdict = tracker.diagnose(vm);
    return grace.apply(vm.host, repairs?.apply(vm.host, verdict, isRerun) ?? verdict, { isRerun, forNodesSeconds });
  };
  const statusOf = (vm: VmRecord, i: number): HostStatus => ({
    ...diagnosisOf(vm),
    host: vm.host,
    address: vm.address,
    hasMoved: vm.address !== atStart[i]!.address || vm.instanceUid !== atStart[i]!.instanceUid,
  });
  return {
    source: `the cluster at ${client.server}`,
    follow(signal) {
      const instances: Watcher<LiveVmi> = {
        async onList(vmis) {
          tracker.observeAll(vmis);
          await Promise.all(tracker.vms.map((vm) => replayMissedStatuses(client, identity, tracker, vm, signal)));
        },
        onChange: (vmi, deleted) => tracker.observe(vmi, deleted),
      };
      const machines: Watcher<LiveVm> = {
        async onList(vms) {
          tracker.observeAllMachines(vms);
          await readDisks(client, identity.namespace, tracker, signal);
        },
        onChange: (vm, deleted) => tracker.observeMachine(vm, deleted),
      };
      return Promise.all([
        follow(vmisPath, instances, signal),
        tracker.hasLongLived && follow(vmsPath, machines, signal),
        followEvidence(client, identity.namespace, tracker, signal),
      ]);
    },
    statuses: () => (unlisted.size > 0 ? undefined : tracker.vms.map(statusOf)),
    explain: async (lost) => explainLoss(client, identity, await withLastEvents(client, identity, tracker, lost)),
  };
}

/** The wait starts when the last VM exists. By then the first may have shown its address and dropped it again. */
async function replayMissedStatuses(
  client: KubeClient,
  { namespace }: FleetIdentity,
  tracker: AddressTracker,
  vm: VmRecord,
  signal: AbortSignal,
): Promise<void> {
  const current = tracker.current(vm);
  const { name, resourceVersion } = vm;
  if (vm.address || current?.status?.phase !== "Running") return;
  if (!resourceVersion || resourceVersion === current.metadata.resourceVersion) return;
  const query = { fieldSelector: `metadata.name=${name}`, resourceVersion, timeoutSeconds: "10" };
  // A busy server may end a watch before it has caught up.
  for (let tries = 0; tries < 3; tries++) {
    for await (const { type, object } of watchOnce<LiveVmi>(client, vmisPath(namespace), query, signal)) {
      if (type === "ERROR" || object.metadata.resourceVersion === current.metadata.resourceVersion) return;
      tracker.noteAddress(object);
    }
  }
}

/** A wait may fail before it has asked for the events that say why. */
async function withLastEvents(
  client: KubeClient,
  { namespace }: FleetIdentity,
  tracker: AddressTracker,
  lost: HostStatus[],
): Promise<HostStatus[]> {
  if (lost.every(({ state }) => state === "gone" || state === "noRoom")) return lost;
  const verdicts = (): Map<string, Diagnosis> => new Map(tracker.vms.map((vm) => [vm.host, tracker.diagnose(vm)]));
  const before = verdicts();
  await readEvents(client, namespace, tracker);
  const after = verdicts();
  return lost.map((status) => {
    const { state, cause, next } = after.get(status.host)!;
    const isSameVerdict = before.get(status.host)!.cause === status.cause && state === status.state;
    return isSameVerdict ? { ...status, cause, next } : status;
  });
}

/** The garbage collector deletes a VM whose owner is wrong, and says nothing. */
async function explainLoss(client: KubeClient, identity: FleetIdentity, lost: HostStatus[]): Promise<HostStatus[]> {
  const hasVanished = lost.some(({ state }) => state === "gone");
  const { owner, namespace } = identity;
  const ownerHint =
    owner &&
    `If it vanishes again, check that the owner pod ${namespace}/${owner.name} exists with the uid ${owner.uid}.`;
  const problem = hasVanished ? await ownerProblem(client, identity).catch(() => undefined) : undefined;
  return lost.map((status) =>
    status.state === "gone"
      ? { ...status, next: problem ?? [status.next, ownerHint].filter(Boolean).join("\n") }
      : status,
  );
}
