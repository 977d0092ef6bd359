import { setTimeout as sleep } from "node:timers/promises";
import type { ConnectedFleet } from "../definition";
import type { InventoryHost } from "../inventory/inventory";
import type { Diagnosis, HostStatus, HostWatch } from "../readiness";
import type { CloudVm } from "./adapter";
import { describePlace, idOf, type Connection } from "./connection";
import { TAG } from "./tags";

const FIRST_PAUSE_MS = 500;
/** A command may run for hours, and clouds limit how often they are asked. */
const LONGEST_PAUSE_MS = 5000;
/** A cloud may leave a VM that it has just made out of its listings for a moment. */
const LISTING_LAG_MS = 30_000;
const FAILURES_IN_A_ROW = 5;

/** A host's VM, as the stack has it. */
export interface VmRecord {
  host: string;
  id: string;
  uid?: string;
  name?: string;
  address?: string;
  privateAddress?: string;
}

export interface CloudHost extends InventoryHost {
  vm: VmRecord & { holder: string };
}

export function diagnose(vm: CloudVm | undefined, host: string): Diagnosis {
  const again = "muster up, or pulumi up --refresh, makes it again.";
  if (!vm || vm.state === "ending") return { state: "gone", cause: "was deleted", next: again };
  const why = vm.reason ? ` (${vm.reason})` : "";
  switch (vm.state) {
    case "running":
      return vm.address
        ? { state: "ready", cause: `has ${vm.address}` }
        : { state: "waiting", cause: "has no address" };
    case "starting":
      return { state: "waiting", cause: `is starting${why}` };
    case "stopped":
      return { state: "failed", cause: `is stopped${why}`, next: `muster restart ${host} starts it.` };
    case "noRoom":
      return { state: "noRoom", cause: `has no room${why}`, next: "Try again later, or ask for another size." };
    case "failed":
      return { state: "failed", cause: `has failed${why}`, next: "muster up makes it again." };
  }
}

/** Follows the VMs of one holder by asking again and again. */
export class VmWatch implements HostWatch {
  readonly source: string;
  readonly place: string;
  /** The latest listing, by `idOf`. */
  listed?: Map<string, CloudVm>;
  private readonly seen = new Set<string>();
  private readonly began = performance.now();

  constructor(
    private readonly connection: Connection,
    private readonly holder: string,
    private readonly expected: VmRecord[],
  ) {
    this.source = connection.cloud.title;
    this.place = describePlace(connection.cloud, connection.place);
  }

  async look(): Promise<void> {
    const vms = await this.connection.vms({ [TAG.holder]: this.holder });
    this.listed = new Map(vms.map((vm) => [idOf(vm), vm]));
    for (const id of this.listed.keys()) this.seen.add(id);
  }

  async follow(signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted;) {
      try {
        await this.look();
        failures = 0;
      } catch (error) {
        if (++failures >= FAILURES_IN_A_ROW) throw error;
      }
      const pause = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS + (performance.now() - this.began) / 20);
      await sleep(pause, undefined, { signal }).catch(() => undefined);
    }
  }

  statuses(): HostStatus[] | undefined {
    const { listed } = this;
    return (
      listed &&
      this.expected.map((record): HostStatus => {
        const [{ host }, vm] = [record, listed.get(idOf(record))];
        const isNew = !record.address && !this.seen.has(idOf(record));
        if (isNew && performance.now() - this.began < LISTING_LAG_MS)
          return { host, state: "waiting", cause: "is not listed yet" };
        const hasMoved = Boolean(record.address && vm?.address && vm.address !== record.address);
        return { host, ...diagnose(vm, host), address: vm?.address, hasMoved };
      })
    );
  }

  /** The expected VMs as they were last seen. */
  records(): VmRecord[] {
    return this.expected.map(({ host, id }) => {
      const { uid, name, address, privateAddress } = this.listed?.get(idOf({ id })) ?? {};
      return { host, id, uid, name, address, privateAddress };
    });
  }
}

export function connectedFleet(connection: Connection): ConnectedFleet {
  return {
    watch(hosts) {
      const vms = (hosts as CloudHost[]).map(({ vm }) => vm);
      return new VmWatch(connection, vms[0]!.holder, vms);
    },
    hostVars(host) {
      const { name, id } = (host as CloudHost).vm;
      return { muster_vm_name: name, muster_vm_id: id };
    },
  };
}
