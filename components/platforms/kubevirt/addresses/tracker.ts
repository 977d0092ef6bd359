import { amountOf } from "../../../../lib/quota";
import type { KubeEvent, LiveDataVolume, LiveVm, LiveVmi } from "../live-objects";
import type { RunStrategy } from "../machine/schema";
import { chooseAddress, chooseByFamily, reportedAddresses, type AddressWanted } from "./choose";
import { diagnose } from "./diagnose";
import { diagnoseLongLived } from "./diagnose-long-lived";
import { EventLog } from "./events";
import { diagnoseShared, type Holder } from "./shared-address";
import type { Evidence, Verdict } from "./verdict";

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
  private readonly lastFailed = new Map<string, LiveVmi>();
  private readonly earlierFailures = new Map<string, number>();
  private readonly events = new EventLog();
  private readonly disks = new Map<string, LiveDataVolume>();
  /** By uid. They are asked for far more often than anything changes. */
  private verdicts?: Map<string, Verdict>;

  /** An earlier address counts only for the same VM, network and family. */
  constructor(expected: VmRecord[], earlier: VmRecord[] = []) {
    const key = ({ uid, network, ipFamily }: VmRecord): string => [uid, network, ipFamily].join();
    const known = new Map(earlier.map((record) => [key(record), record]));
    this.records = new Map(
      expected.map((vm) => {
        const { address, instanceUid, byFamily } = known.get(key(vm)) ?? vm;
        return [vm.uid, { ...vm, address, instanceUid, ...(vm.families && { byFamily }) }];
      }),
    );
  }

  get vms(): VmRecord[] {
    return [...this.records.values()];
  }

  get hasLongLived(): boolean {
    return this.vms.some(({ runStrategy }) => runStrategy);
  }

  get knowsEvents(): boolean {
    return this.events.isKnown;
  }

  /** When its instance was created, or its VirtualMachine if it has none. */
  createdAt(vm: VmRecord): number {
    return Date.parse((this.current(vm) ?? this.machines.get(vm.uid))?.metadata.creationTimestamp ?? "");
  }

  current(vm: VmRecord): LiveVmi | undefined {
    return this.instances.get(vm.uid);
  }

  /** Takes a complete list, so a VMI that is not in it is gone. */
  observeAll(vmis: LiveVmi[]): void {
    [this.instances, this.verdicts] = [new Map<string, LiveVmi>(), undefined];
    for (const vmi of vmis) this.observe(vmi, false);
  }

  observe(vmi: LiveVmi, deleted: boolean): void {
    const record = this.recordOf(vmi);
    if (!record) return;
    if (deleted) this.instances.delete(record.uid);
    else this.instances.set(record.uid, vmi);
    if (vmi.status?.phase === "Failed") this.lastFailed.set(record.uid, vmi);
    const { uid } = vmi.metadata;
    if ((record.instanceUid ?? uid) !== uid) {
      record.address = undefined;
      delete record.byFamily;
    }
    record.instanceUid = uid;
    this.noteAddress(vmi);
  }

  /** Takes only the address from this status, which may be an old one. */
  noteAddress(vmi: LiveVmi): void {
    const record = this.recordOf(vmi);
    if (record?.instanceUid !== vmi.metadata.uid) return;
    this.verdicts = undefined;
    record.address = chooseAddress(vmi, record, (address) => this.othersAt(address, record).length > 0);
    if (record.families) record.byFamily = chooseByFamily(vmi, record);
    // A virtual IP on several hosts may have been taken for the first one's own, before the second showed it too.
    const reported = reportedAddresses(vmi, record.network);
    for (const other of this.vms.filter((it) => it !== record && reported.includes(it.address ?? ""))) {
      const instance = this.current(other);
      if (instance) other.address = chooseAddress(instance, other, (address) => reported.includes(address));
    }
  }

  observeAllMachines(vms: LiveVm[]): void {
    [this.machines, this.verdicts] = [new Map<string, LiveVm>(), undefined];
    for (const vm of vms) this.observeMachine(vm, false);
  }

  observeMachine(vm: LiveVm, deleted: boolean): void {
    const { uid } = vm.metadata;
    if (deleted) this.machines.delete(uid);
    else this.machines.set(uid, vm);
    const failures = vm.status?.startFailure?.consecutiveFailCount ?? 0;
    this.earlierFailures.set(uid, Math.min(failures, this.earlierFailures.get(uid) ?? failures));
    this.verdicts = undefined;
  }

  observeAllEvents(events: KubeEvent[]): void {
    this.events.addAll(events);
    this.verdicts = undefined;
  }

  observeEvent(event: KubeEvent): void {
    this.events.add(event);
    this.verdicts = undefined;
  }

  /** The names of the DataVolumes that a machine may be waiting for. */
  awaitedDisks(): string[] {
    return this.vms
      .flatMap(({ uid }) => this.machines.get(uid) ?? [])
      .filter(({ status }) => status?.printableStatus !== "Running")
      .flatMap(({ spec }) => spec?.dataVolumeTemplates ?? [])
      .map(({ metadata }) => metadata.name)
      .filter((name) => this.disks.get(name)?.status?.phase !== "Succeeded");
  }

  observeDisk(name: string, disk: LiveDataVolume | undefined): void {
    if (disk) this.disks.set(name, disk);
    else this.disks.delete(name);
    this.verdicts = undefined;
  }

  diagnose(vm: VmRecord): Verdict {
    return (this.verdicts ??= this.diagnoseAll()).get(vm.uid)!;
  }

  private diagnoseAll(): Map<string, Verdict> {
    const needs = new Map<string, number>();
    const fleetNeeds = (resource: string): number =>
      needs.get(resource) ?? needs.set(resource, leastUse([...this.instances.values()], resource)).get(resource)!;
    const evidence: Evidence = { events: this.events, disks: this.disks, fleetNeeds };
    const verdicts = new Map(this.vms.map((vm) => [vm.uid, this.diagnoseAlone(vm, evidence)]));

    const holders = new Map<string, Holder[]>();
    const ready = this.vms.filter(({ uid }) => verdicts.get(uid)!.state === "ready");
    for (const vm of ready) holders.set(vm.address!, [...(holders.get(vm.address!) ?? []), this.asHolder(vm)]);
    for (const vm of ready) {
      const shared = diagnoseShared(vm.host, holders.get(vm.address!)!);
      if (shared) verdicts.set(vm.uid, shared);
    }
    return verdicts;
  }

  private diagnoseAlone(record: VmRecord, evidence: Evidence): Verdict {
    const [vmi, { uid }] = [this.current(record), record];
    if (!record.runStrategy) return diagnose(vmi, record, evidence);
    const past = { lastFailed: this.lastFailed.get(uid), earlierFailures: this.earlierFailures.get(uid) ?? 0 };
    return diagnoseLongLived({ vm: this.machines.get(uid), vmi, ...past }, record, evidence);
  }

  private asHolder(vm: VmRecord): Holder {
    const [host, address] = [vm.host, vm.address!];
    return { host, address, isReported: reportedAddresses(this.current(vm)!, vm.network).includes(address) };
  }

  private othersAt(address: string, own: VmRecord): VmRecord[] {
    return this.vms.filter((other) => other !== own && other.address === address);
  }

  private recordOf({ metadata }: LiveVmi): VmRecord | undefined {
    const machine = metadata.ownerReferences?.find(({ kind }) => kind === "VirtualMachine");
    return this.records.get(machine?.uid ?? metadata.uid);
  }
}

/** What these instances' pods count against a quota on the resource, leaving out what KubeVirt adds to each. */
function leastUse(vmis: LiveVmi[], resource: string): number {
  if (resource === "pods" || resource === "count/pods") return vmis.length;
  const [, kind = "requests", name = ""] = /^(?:(requests|limits)\.)?(cpu|memory)$/.exec(resource) ?? [];
  const amounts = vmis.map(({ spec }) => spec?.domain?.resources?.[kind as "requests" | "limits"]?.[name] ?? "0");
  // Rounded down, so that the error in a sum of thousandths cannot put it over a limit that it meets.
  return Math.floor(amounts.reduce((sum, amount) => sum + amountOf(amount), 0) * 1000) / 1000;
}
