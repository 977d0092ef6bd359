import type { Verdict } from "./verdict";

/** Clones may start with their image's address, and take their own a moment later. */
const GRACE_SECONDS = 5;

/** A running host, and the address that it would have in the inventory. */
export interface Holder {
  host: string;
  address: string;
  /** False if it is only the last good one. */
  isReported: boolean;
}

/** The verdict on a host that is ready but for the others that have its address. Undefined if none has. */
export function diagnoseShared(name: string, holders: Holder[]): Verdict | undefined {
  const [own, others] = [holders.find(({ host }) => host === name)!, holders.filter(({ host }) => host !== name)];
  if (others.length === 0) return undefined;
  const names = others.slice(0, 3).map(({ host }) => host);
  const rest = others.length - names.length;
  const cause = `has the same address as ${names.join(", ")}${rest > 0 ? ` and ${rest} more` : ""}, ${own.address}`;
  const next =
    "Give each its own. Look for a static address in networkData, the image or the network's IPAM, and for an image\n" +
    "with a fixed /etc/machine-id, whose clones all get one DHCP lease.";
  // An address that is only remembered may have gone to another host since, and this one may yet report its new one.
  const isCertain = own.isReported && others.some(({ isReported }) => isReported);
  return isCertain ? { state: "failed", cause, next, graceSeconds: GRACE_SECONDS } : { state: "waiting", cause, next };
}
