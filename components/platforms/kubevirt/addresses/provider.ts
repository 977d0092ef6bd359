import type { dynamic } from "@pulumi/pulumi";
import { messageOf, MusterError } from "../../../../lib/errors";
import { KubeClient } from "../../../../lib/kube/client";
import { identifyCluster, requireSameCluster, type ClusterId } from "../../../../lib/kube/cluster-id";
import type { LiveObject } from "../../../../lib/kube/objects";
import { progressLine } from "../../../../lib/progress-line";
import { holderOf, isSameState } from "../../../kubernetes/holder";
import { digest } from "../../../../lib/names";
import { host } from "../../../pulumi/host";
import { hasUnknowns, storable } from "../../../pulumi/stored";
import { isSurveyed } from "../../../pulumi/surveyed";
import { findLabelled } from "../objects";
import type { FleetIdentity } from "../manifests";
import { FLEET_LABEL } from "../marks";
import { changedHands } from "../claim/ownership";
import { waitForHosts, type WaitLimits } from "../../../fleet/readiness";
import type { FleetTarget } from "../target";
import { Repairs } from "./repairs";
import { AddressTracker, type VmRecord } from "./tracker";
import { vmisPath, vmsPath } from "../live-objects";
import { fleetSelector, watchVms } from "./watch";

export interface AddressesInputs extends FleetTarget {
  expected: VmRecord[];
  limits: WaitLimits;
  holder?: string;
  /** Only for `pulumi preview --diff` to show. Nothing reads it. */
  machines?: string;
}

export interface AddressesState extends AddressesInputs {
  /** The expected VMs with their addresses. The inventory is built from these alone. */
  records: VmRecord[];
  cluster?: ClusterId;
}

/** The fleets whose addresses this process has deleted. Their claims are deleted later in the same update. */
const deletedFleets = new Set<string>();

export function wasCompleted(identity: FleetIdentity): boolean {
  return deletedFleets.has(digest(identity, 64));
}

/**
 * The one resource that waits for a fleet. A refresh never changes its records, so it cannot take an address away. It is
 * deleted before any VM, which lets it stop a `pulumi destroy` that would hit another cluster or another's VMs.
 */
export const addressesProvider: dynamic.ResourceProvider<AddressesInputs, AddressesState> = {
  async diff(_id, state, inputs) {
    // Records that cannot be confirmed count as changed, and the update then says what is wrong.
    return { changes: hasUnknowns(inputs) || !(await isCurrent(inputs, state.records).catch(() => false)) };
  },

  create: async (inputs) => ({ id: "addresses", outs: await record(inputs, []) }),

  update: async (_id, state, inputs) => ({ outs: await record(inputs, state.records) }),

  read: async (id, state) => ({ id, props: storable({ ...state!, cluster: await inspect(state!, "refresh") }) }),

  async delete(_id, state) {
    if (!isSurveyed()) await inspect(state, "delete");
    deletedFleets.add(digest(state.identity, 64));
  },
};

/** Returns the cluster's id, or throws if it is another cluster or the VMs' names have changed hands. */
async function inspect(state: AddressesState, purpose: "refresh" | "delete"): Promise<ClusterId | undefined> {
  const { connection, identity, expected, holder, cluster: recorded } = state;
  const client = KubeClient.connect(connection);
  const objects = await findLabelled(client, identity.namespace, `${FLEET_LABEL}=${identity.fleet}`);
  const isRecorded = objects.some(({ metadata }) => expected.some(({ uid }) => uid === metadata.uid));
  // State of 0.1.0 names no cluster. Any object of the fleet, such as a Secret, then shows that this is the right one.
  const isHere = isRecorded || (!recorded && objects.length > 0);
  const cluster = await requireSameCluster(client, {
    recorded,
    hasRecordedObject: () => Promise.resolve(isHere),
    isDisposable: !expected.some(({ runStrategy }) => runStrategy),
  });

  // On a refresh, the claim checks whose the VMs are. But state of 0.1.0 has no holder, so the claim cannot.
  if (purpose === "delete" || (!holder && !isRecorded)) {
    const read = ({ name, runStrategy }: VmRecord): Promise<LiveObject | undefined> =>
      client.get(`${(runStrategy ? vmsPath : vmisPath)(identity.namespace)}/${name}`);
    for (const vm of expected.filter(({ uid }) => !objects.some(({ metadata }) => metadata.uid === uid))) {
      const live = await read(vm);
      const isOwn = live && (holder ? isSameState(holderOf(live), holder) : purpose === "refresh" && holderOf(live));
      if (live && !isOwn && live.metadata.uid !== vm.uid) throw changedHands(identity, vm.name);
    }
  }
  return recorded || isRecorded ? cluster : undefined;
}

/** Whether the records are exactly the expected VMs, each still running at its address. It asks the cluster. */
async function isCurrent(
  { connection, identity, expected }: Omit<AddressesInputs, "limits">,
  records: VmRecord[],
): Promise<boolean> {
  const tracker = new AddressTracker(expected, records);
  const summary = (vms: VmRecord[]): string =>
    vms
      .map((vm) => [
        [vm.host, vm.uid, vm.instanceUid, vm.runStrategy, vm.network, vm.ipFamily, vm.address],
        [vm.families, vm.byFamily?.ipv4, vm.byFamily?.ipv6],
      ])
      .join("\n");
  const client = KubeClient.connect(connection);
  const list = async <T>(path: string): Promise<T[]> => (await client.list<T>(path, fleetSelector(identity))).items;
  tracker.observeAll(await list(vmisPath(identity.namespace)));
  if (tracker.hasLongLived) tracker.observeAllMachines(await list(vmsPath(identity.namespace)));
  return summary(tracker.vms) === summary(records) && tracker.vms.every((vm) => tracker.diagnose(vm).state === "ready");
}

async function record(inputs: AddressesInputs, earlier: VmRecord[]): Promise<AddressesState> {
  const { print, signal } = host();
  const tracker = new AddressTracker(inputs.expected, earlier);
  const client = KubeClient.connect(inputs.connection);
  const cluster = await identifyCluster(client);
  const state = (): AddressesState => storable({ ...inputs, machines: undefined, records: tracker.vms, cluster });
  const { identity, limits } = inputs;
  const repairs = new Repairs(client, identity.namespace);
  try {
    await waitForHosts(
      watchVms(client, identity, tracker, { repairs, noRoomGraceSeconds: limits.noRoomGraceSeconds }),
      {
        limits,
        signal,
        onProgress: (name, text) => print(progressLine(name, text)),
      },
    );
    return state();
  } catch (error) {
    // With these fields the engine stores the addresses seen so far, and the next run starts from them.
    const message = messageOf(error);
    throw Object.assign(error instanceof MusterError ? error : new MusterError(message), {
      id: "addresses",
      properties: state(),
      reasons: [message],
    });
  } finally {
    await repairs.settled();
  }
}
