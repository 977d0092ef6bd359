import { join } from "node:path";
import ipaddr from "ipaddr.js";
import { listVms, readRecord, writeRecord } from "./store";

/** The addresses before this one are left to the router, which has the second, and its name server, the third. */
const FIRST_HOST = 10;
/** QEMU's DHCP server counts this many addresses from a host's own as its pool. */
const DHCP_POOL = 16;

/** What is wrong with the range of a private network for this many hosts, if anything. */
export function networkProblem(range: string, hosts: number): string | undefined {
  if (!ipaddr.IPv4.isValidCIDRFourPartDecimal(range)) return "is not an IPv4 range; write one such as 10.77.0.0/24";
  const [[address, bits], start] = [ipaddr.IPv4.parseCIDR(range), ipaddr.IPv4.networkAddressFromCIDR(range)];
  if (start.toString() !== address.toString()) return `is not the start of a range; write ${start.toString()}/${bits}`;
  if (bits < 8 || !["private", "carrierGradeNat"].includes(address.range()))
    return "is not a private range; take one from 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16";
  const room = capacityOf(range);
  return hosts > room ? `has room for ${room} hosts, and the fleet has ${hosts}; take a larger range` : undefined;
}

function capacityOf(range: string): number {
  return Math.max(0, 2 ** (32 - ipaddr.IPv4.parseCIDR(range)[1]) - FIRST_HOST - DHCP_POOL);
}

function addressAt(range: string, slot: number): string {
  const bytes = Buffer.from(ipaddr.IPv4.parseCIDR(range)[0].octets);
  bytes.writeUInt32BE(bytes.readUInt32BE() + FIRST_HOST + slot);
  return bytes.join(".");
}

/** What a host keeps when its VM is replaced, so that an inventory and the other guests' settings stay true. */
export interface Lease {
  host: string;
  address: string;
  port?: number;
}

function readLeases(fleetFolder: string): Lease[] {
  return readRecord<{ leases: Lease[] }>(join(fleetFolder, "leases.json"))?.leases ?? [];
}

export function saveLease(fleetFolder: string, lease: Lease): void {
  const others = readLeases(fleetFolder).filter(
    ({ host, address }) => host !== lease.host && address !== lease.address,
  );
  writeRecord(join(fleetFolder, "leases.json"), { format: 1, leases: [...others, lease] });
}

/**
 * A host keeps its address. A new one gets that of its position if no other host has had it, else the next such one,
 * and at last one whose host is gone. Undefined if the running VMs have them all.
 */
export function leaseFor(fleetFolder: string, range: string, host: string, position: number): Lease | undefined {
  const leases = readLeases(fleetFolder);
  const own = leases.find((lease) => lease.host === host);
  if (own && ipaddr.IPv4.parse(own.address).match(ipaddr.IPv4.parseCIDR(range))) return own;
  const capacity = capacityOf(range);
  const firstFree = (taken: string[]): string | undefined => {
    const slots = Array.from({ length: Math.min(capacity, taken.length + 1) }, (_, i) => (position + i) % capacity);
    return slots.map((slot) => addressAt(range, slot)).find((address) => !taken.includes(address));
  };
  const address =
    firstFree(leases.map((lease) => lease.address)) ?? firstFree(listVms(fleetFolder).map((vm) => vm.privateAddress));
  return address === undefined ? undefined : { ...own, host, address };
}

export function macOf(address: string): string {
  const octets = address.split(".").map((octet) => Number(octet).toString(16).padStart(2, "0"));
  return ["52", "54", "00", ...octets.slice(1)].join(":");
}
