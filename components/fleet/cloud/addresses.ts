import type { dynamic } from "@pulumi/pulumi";
import { removeAll } from "../../../lib/marked";
import { digest } from "../../../lib/names";
import { progressLine } from "../../../lib/progress-line";
import { outputsOf, type StoredState } from "../../../lib/stored-state";
import { host } from "../../pulumi/host";
import { hasUnknowns, storable } from "../../pulumi/stored";
import { isSurveyed } from "../../pulumi/surveyed";
import { waitForHosts, type WaitLimits } from "../readiness";
import type { Account, Place } from "./adapter";
import type { Cloud } from "./cloud";
import { connect, idOf, type Connection } from "./connection";
import { TAG, VM_TAG } from "./tags";
import { asMarked } from "./things";
import { VmWatch, type VmRecord } from "./watch";

export interface AddressesInputs {
  place: Place;
  account: Account;
  holder: string;
  expected: Pick<VmRecord, "host" | "id">[];
  limits: WaitLimits;
}

export interface AddressesState extends AddressesInputs {
  /** The expected VMs with their addresses. The inventory is built from these alone. */
  records: VmRecord[];
}

export function addressesIn(cloud: Cloud, state: StoredState): AddressesState | undefined {
  return outputsOf<AddressesState>(state, `${cloud.typePrefix}FleetAddresses`);
}

/**
 * The one resource that waits for a fleet's addresses. It is deleted before any VM, which lets it stop a `pulumi destroy`
 * that would run in another account and forget them all.
 */
export function addressesProvider(cloud: Cloud): dynamic.ResourceProvider<AddressesInputs, AddressesState> {
  const open = ({ place }: AddressesInputs): Connection => connect(cloud, place, host().env);
  return {
    async diff(_id, state, inputs) {
      // Records that cannot be confirmed count as changed, and the update then says what is wrong.
      return { changes: hasUnknowns(inputs) || !(await isCurrent(open(inputs), inputs, state).catch(() => false)) };
    },
    create: async (inputs) => ({ id: "addresses", outs: await record(open(inputs), inputs) }),
    update: async (_id, _state, inputs) => ({ outs: await record(open(inputs), inputs) }),
    delete: async (_id, state) => (isSurveyed() ? undefined : open(state).requireAccount(state.account)),
  };
}

async function isCurrent(connection: Connection, inputs: AddressesInputs, state: AddressesState): Promise<boolean> {
  const watch = new VmWatch(connection, inputs.holder, inputs.expected);
  await watch.look();
  const areReady = watch.statuses()!.every((status) => status.state === "ready");
  return areReady && digest(watch.records(), 32) === digest(state.records, 32);
}

async function record(connection: Connection, inputs: AddressesInputs): Promise<AddressesState> {
  const { print, signal } = host();
  const watch = new VmWatch(connection, inputs.holder, inputs.expected);
  await waitForHosts(watch, {
    // A cloud does not try again for a VM that it had no room for.
    limits: { ...inputs.limits, noRoomGraceSeconds: 0 },
    onProgress: (name, text) => print(progressLine(name, text)),
    signal,
  });
  await removeDoubles(connection, inputs, watch);
  return storable({ ...inputs, records: watch.records() });
}

/** Plain Pulumi makes a VM again whose creation was killed before it was recorded. The first would run on unseen. */
async function removeDoubles(connection: Connection, inputs: AddressesInputs, { listed }: VmWatch): Promise<void> {
  const ids = new Map(inputs.expected.map((vm) => [vm.host, idOf(vm)]));
  const doubles = [...listed!.values()]
    .filter((vm) => vm.state !== "ending" && (ids.get(vm.tags[VM_TAG.host]!) ?? idOf(vm)) !== idOf(vm))
    .map(idOf);
  if (doubles.length === 0) return;
  const things = await connection.things({ [TAG.holder]: inputs.holder });
  await removeAll(things.filter((it) => doubles.includes(idOf(it))).map((it) => asMarked(it, inputs.place)));
}
