import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import type { IpFamily } from "../machine/schema";
import type { LiveVmi } from "../live-objects";

export interface AddressWanted {
  network: string;
  ipFamily?: IpFamily;
  /** The last good address. */
  address?: string;
  /** The families of which it must have an address too. */
  families?: IpFamily[];
  /** The last good address of each of those. */
  byFamily?: Partial<Record<IpFamily, string>>;
}

/** As `chooseAddress`, for each of `families`. */
export function chooseByFamily(vmi: LiveVmi, wanted: AddressWanted): AddressWanted["byFamily"] {
  const { network, families = [], byFamily } = wanted;
  const chosen = families.map((ipFamily) => {
    const address = isIP(wanted.address ?? "") === Number(ipFamily.at(-1)) ? wanted.address : byFamily?.[ipFamily];
    return [ipFamily, chooseAddress(vmi, { network, ipFamily, address })] as const;
  });
  return Object.fromEntries(chosen.filter(([, address]) => address));
}

/** The address to use, given a VMI's status: a new usable one, else the last good one. One that is shared comes last. */
export function chooseAddress(
  vmi: LiveVmi,
  wanted: AddressWanted,
  isShared: (address: string) => boolean = () => false,
): string | undefined {
  if (vmi.status?.phase !== "Running") return wanted.address;
  const usable = reportedAddresses(vmi, wanted.network).filter((address) => !whyUnusable(address, vmi, wanted));
  // The last good address comes first, since a cluster's virtual IP may join it on the same device.
  const candidates = [...usable.filter((address) => address === wanted.address), ...usable, wanted.address];
  const best = candidates.find((address) => isIP(address ?? "") === 4) ?? candidates[0];
  if (!best || !isShared(best)) return best;
  return usable.find((address) => isIP(address) === isIP(best) && !isShared(address)) ?? best;
}

/** Entries are picked by name. Their order is not stable, and guest-only devices have none. */
export function reportedAddresses(vmi: LiveVmi, network: string): string[] {
  const entries = (vmi.status?.interfaces ?? []).filter(({ name }) => name === network);
  const texts = entries.flatMap(({ ipAddress, ipAddresses }) => [ipAddress ?? "", ...(ipAddresses ?? [])]);
  return [...new Set(texts.map((text) => text.replace(/[/%].*/, "")))].filter((text) => isIP(text));
}

export function whyUnusable(address: string, vmi: LiveVmi, { network, ipFamily }: AddressWanted): string | undefined {
  const ip = ipaddr.parse(address);
  if (ip.range() === "linkLocal") return "link-local";
  // The rest of 127.0.0.0/8 is usable, since the sandbox's VMs are there.
  if (address === "127.0.0.1" || (ip.kind() === "ipv6" && ip.range() === "loopback")) return "loopback";
  if (["unspecified", "multicast", "broadcast"].includes(ip.range())) return "not a host's address";
  if (masqueradeRanges(vmi, network).some(([base, bits]) => base.kind() === ip.kind() && ip.match(base, bits))) {
    return "the guest's side of masquerade";
  }
  return ipFamily && ip.kind() !== ipFamily ? `not ${ipFamily}` : undefined;
}

/** The guest's private ranges under masquerade. A bridge has none, and there 10.0.2.0/24 is a common pod range. */
function masqueradeRanges({ spec }: LiveVmi, network: string): ReturnType<typeof ipaddr.parseCIDR>[] {
  if (!spec?.domain?.devices?.interfaces?.some(({ name, masquerade }) => name === network && masquerade)) return [];
  const pod = spec.networks?.find(({ name }) => name === network)?.pod;
  return [pod?.vmNetworkCIDR ?? "10.0.2.0/24", pod?.vmIPv6NetworkCIDR ?? "fd10:0:2::/120"]
    .filter((range) => ipaddr.isValidCIDR(range))
    .map((range) => ipaddr.parseCIDR(range));
}
