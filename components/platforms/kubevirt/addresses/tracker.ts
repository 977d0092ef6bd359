import { chooseAddress, type AddressWanted } from "./choose";
import { diagnose } from "./diagnose";
import type { Diagnosis } from "../../../fleet/readiness";
import { diagnoseLongLived } from "./diagnose-long-lived";
import type { RunStrategy } from "../machine/schema";
import type { LiveVm, LiveVmi } from "../live-objects";

/** A VM that the fleet expects, with its last good address once it has had one. Stored in state. */
export interface VmRecord extends AddressWanted {
  host: string;
  name: string;
  /** The uid of the VMI, or of the VirtualMachine when there is a `runStrategy`. */
  uid: string;
  runStrategy?: RunStrategy;
  /** The VMI that the address belongs to. A VirtualMachine has a new one after each restart. */
  instanceUid?: string;
  /** The version that Pulumi last saw, from which missed statuses can be replayed. */
  resourceVersion?: string;
}

/** Holds the last good address of each VMI uid while statuses come and go. */
export class AddressTracker {
  private readonly records: Map<string, VmRecord>;
  private instances = new Map<string, LiveVmi>();
  private machines = new Map<string, LiveVm>();

  /** An earlier address counts only for the same VM, network and family. */
  constructor(expected: VmRecord[], earlier: VmRecord[] = []) {
    const key = ({ uid, network, ipFamily }: VmRecord): string => [uid, network, ipFamily].join();
    const known = new Map(earlier.map((record) => [key(record), record]));
    this.records = new Map(
      expected.map((vm) => {
        const { address, instanceUid } = known.get(key(vm)) ?? vm;
        return [vm.uid, { ...vm, address, instanceUid }];
      }),
    );
  }

  get vms(): VmRecord[] {
    return [...this.records.values()];
  }

  get hasLongLived(): boolean {
    return this.vms.some(({ runStrategy }) => runStrategy);
  }

  current(vm: VmRecord): LiveVmi | undefined {
    return this.instances.get(vm.uid);
  }

  /** Takes a complete list, so a VMI that is not in it is gone. */
  observeAll(vmis: LiveVmi[]): void {
    this.instances = new Map();
    for (const vmi of vmis) this.observe(vmi, false);
  }

  observe(vmi: LiveVmi, deleted: boolean): void {
    const record = this.recordOf(vmi);
    if (!record) return;
    if (deleted) this.instances.delete(record.uid);
    else this.instances.set(record.uid, vmi);
    const { uid } = vmi.metadata;
    if ((record.instanceUid ?? uid) !== uid) record.address = undefined;
    record.instanceUid = uid;
    this.noteAddress(vmi);
  }

  /** Takes only the address from this status, which may be an old one. */
  noteAddress(vmi: LiveVmi): void {
    const record = this.recordOf(vmi);
    if (record?.instanceUid === vmi.metadata.uid) record.address = chooseAddress(vmi, record);
  }

  observeAllMachines(vms: LiveVm[]): void {
    this.machines = new Map(vms.map((vm) => [vm.metadata.uid, vm]));
  }

  observeMachine(vm: LiveVm, deleted: boolean): void {
    if (deleted) this.machines.delete(vm.metadata.uid);
    else this.machines.set(vm.metadata.uid, vm);
  }

  diagnose(vm: VmRecord): Diagnosis {
    const instance = this.current(vm);
    return vm.runStrategy ? diagnoseLongLived(this.machines.get(vm.uid), instance, vm) : diagnose(instance, vm);
  }

  private recordOf({ metadata }: LiveVmi): VmRecord | undefined {
    const machine = metadata.ownerReferences?.find(({ kind }) => kind === "VirtualMachine");
    return this.records.get(machine?.uid ?? metadata.uid);
  }
}
