import { IPv4, IPv6 } from "ipaddr.js";
import { quote } from "../../lib/faults";

/** Why the text is not an IPv4 range, if it is not. */
export function cidrProblem(text: string): string | undefined {
  if (IPv6.isValidCIDR(text)) return `${quote(text)} is IPv6, and muster builds no dual-stack cluster; remove it`;
  if (!IPv4.isValidCIDRFourPartDecimal(text)) return `${quote(text)} is not a range, such as 10.0.0.0/16`;
  const range = `${IPv4.networkAddressFromCIDR(text).toString()}/${prefixLength(text)}`;
  return range === text ? undefined : `${quote(text)} does not start at its range's first address; write ${range}`;
}

function prefixLength(cidr: string): number {
  return IPv4.parseCIDR(cidr)[1];
}

export function overlap(a: string, b: string): boolean {
  return IPv4.parseCIDR(a)[0].match(IPv4.parseCIDR(b)[0], Math.min(prefixLength(a), prefixLength(b)));
}

/** Azure keeps five addresses of each subnet, so half of a smaller range could not hold the control plane. */
export const LONGEST_PREFIX = 27;

export function canHalve(text: string): boolean {
  return !cidrProblem(text) && prefixLength(text) <= LONGEST_PREFIX;
}

export function halves(cidr: string): [string, string] {
  const length = prefixLength(cidr) + 1;
  const last = IPv4.broadcastAddressFromCIDR(cidr).toString();
  const half = (member: string): string => `${IPv4.networkAddressFromCIDR(`${member}/${length}`).toString()}/${length}`;
  return [half(cidr.split("/")[0]!), half(last)];
}
