import { chooseAddress, type AddressWanted } from "./address";
import { diagnose, type Diagnosis } from "./diagnose";
import type { LiveVmi } from "./vmi";

/** A VM that the fleet expects, with its last good address once it has had one. Stored in state. */
export interface VmRecord extends AddressWanted {
  host: string;
  name: string;
  uid: string;
  /** The version that Pulumi last saw, from which missed statuses can be replayed. */
  resourceVersion?: string;
}

/** Holds the last good address of each VMI uid while statuses come and go. */
export class AddressTracker {
  private readonly records: Map<string, VmRecord>;
  private live = new Map<string, LiveVmi>();

  /** An earlier address counts only for the same VMI, network and family. */
  constructor(expected: VmRecord[], earlier: VmRecord[] = []) {
    const key = ({ uid, network, ipFamily }: VmRecord): string => [uid, network, ipFamily].join();
    const known = new Map(earlier.map((record) => [key(record), record.address]));
    this.records = new Map(expected.map((vm) => [vm.uid, { ...vm, address: known.get(key(vm)) ?? vm.address }]));
  }

  get vms(): VmRecord[] {
    return [...this.records.values()];
  }

  current(vm: VmRecord): LiveVmi | undefined {
    return this.live.get(vm.uid);
  }

  /** Takes the whole truth: whatever is not listed is gone. */
  observeAll(vmis: LiveVmi[]): void {
    this.live = new Map();
    for (const vmi of vmis) this.observe(vmi, false);
  }

  observe(vmi: LiveVmi, deleted: boolean): void {
    if (deleted) this.live.delete(vmi.metadata.uid);
    else this.live.set(vmi.metadata.uid, vmi);
    this.noteAddress(vmi);
  }

  /** Takes only the address, as from a status that is already past. */
  noteAddress(vmi: LiveVmi): void {
    const record = this.records.get(vmi.metadata.uid);
    if (record) record.address = chooseAddress(vmi, record);
  }

  diagnose(vm: VmRecord): Diagnosis {
    return diagnose(this.current(vm), vm);
  }
}
