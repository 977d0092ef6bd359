import type { dynamic } from "@pulumi/pulumi";
import { messageOf, MusterError } from "../../lib/errors";
import { KubeClient } from "../../lib/kube/client";
import { progressLine } from "../../lib/progress-line";
import { hasUnknowns, storable } from "../stored";
import type { WaitLimits } from "./plan";
import type { FleetTarget } from "./target";
import { AddressTracker, type VmRecord } from "./tracker";
import { vmisPath, vmsPath } from "./vmi";
import { fleetSelector, waitForHosts } from "./wait";

export interface AddressesInputs extends FleetTarget {
  expected: VmRecord[];
  limits: WaitLimits;
}

export interface AddressesState extends AddressesInputs {
  /** The expected VMs with their addresses. The inventory is built from these alone. */
  records: VmRecord[];
}

/** The one resource that waits for a fleet. It has no `read`, so a refresh cannot take an address away. */
export const addressesProvider: dynamic.ResourceProvider<AddressesInputs, AddressesState> = {
  async diff(_id, state, inputs) {
    // What cannot be confirmed counts as changed: the update then says what is wrong.
    return { changes: hasUnknowns(inputs) || !(await isCurrent(inputs, state.records).catch(() => false)) };
  },

  create: async (inputs) => ({ id: "addresses", outs: await record(inputs, []) }),

  update: async (_id, state, inputs) => ({ outs: await record(inputs, state.records) }),
};

/** Whether the records are exactly the expected VMs, each still running at its address. It asks the cluster. */
async function isCurrent(
  { connection, identity, expected }: Omit<AddressesInputs, "limits">,
  records: VmRecord[],
): Promise<boolean> {
  const tracker = new AddressTracker(expected, records);
  const summary = (vms: VmRecord[]): string =>
    vms
      .map((vm) => [vm.host, vm.uid, vm.instanceUid, vm.runStrategy, vm.network, vm.ipFamily, vm.address].join())
      .join("\n");
  const client = KubeClient.connect(connection);
  const list = async <T>(path: string): Promise<T[]> => (await client.list<T>(path, fleetSelector(identity))).items;
  tracker.observeAll(await list(vmisPath(identity.namespace)));
  if (tracker.hasLongLived) tracker.observeAllMachines(await list(vmsPath(identity.namespace)));
  return summary(tracker.vms) === summary(records) && tracker.vms.every((vm) => tracker.diagnose(vm).state === "ready");
}

async function record(inputs: AddressesInputs, earlier: VmRecord[]): Promise<AddressesState> {
  const tracker = new AddressTracker(inputs.expected, earlier);
  const state = (): AddressesState => storable({ ...inputs, records: tracker.vms });
  try {
    await waitForHosts(KubeClient.connect(inputs.connection), inputs.identity, tracker, {
      limits: inputs.limits,
      onProgress: (host, text) => console.log(progressLine(host, text)),
    });
    return state();
  } catch (error) {
    // With these fields the engine stores the addresses seen so far, and the next run starts from them.
    const message = messageOf(error);
    throw Object.assign(new MusterError(message), { id: "addresses", properties: state(), reasons: [message] });
  }
}
