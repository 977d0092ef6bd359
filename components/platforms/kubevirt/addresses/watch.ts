import type { KubeClient } from "../../../../lib/kube/client";
import type { LiveObject } from "../../../../lib/kube/objects";
import { watch, watchOnce, type Watcher } from "../../../../lib/kube/watch";
import type { HostStatus, HostWatch } from "../../../fleet/readiness";
import { vmisPath, vmsPath, type LiveVm, type LiveVmi } from "../live-objects";
import type { FleetIdentity } from "../manifests";
import { FLEET_LABEL } from "../marks";
import { ownerProblem } from "../preflight";
import type { AddressTracker, VmRecord } from "./tracker";

export function fleetSelector({ fleet }: FleetIdentity): Record<string, string> {
  return { labelSelector: `${FLEET_LABEL}=${fleet}` };
}

/** Follows all of the tracker's VMs with one watch for each kind. */
export function watchVms(client: KubeClient, identity: FleetIdentity, tracker: AddressTracker): HostWatch {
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
  const machines: Watcher<LiveVm> = {
    onList: (vms) => tracker.observeAllMachines(vms),
    onChange: (vm, deleted) => tracker.observeMachine(vm, deleted),
  };
  const statusOf = (vm: VmRecord, i: number): HostStatus => ({
    ...tracker.diagnose(vm),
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
      return Promise.all([
        follow(vmisPath, instances, signal),
        tracker.hasLongLived && follow(vmsPath, machines, signal),
      ]);
    },
    statuses: () => (unlisted.size > 0 ? undefined : tracker.vms.map(statusOf)),
    explain: (lost) => explainLoss(client, identity, lost),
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
