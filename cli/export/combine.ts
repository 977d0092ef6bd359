import { buildKnownHosts } from "../../components/fleet/inventory/inventory";
import type { RoutedHost } from "../../components/fleet/inventory/pinning";
import type { Access } from "../files";

export interface NamedFleet extends Access {
  name: string;
}

/** What a fleet and its hosts are called in an inventory of several. */
export interface Naming {
  /** Fit for a file's name and a host's, and no other fleet's. */
  label: string;
  hosts: Map<string, string>;
}

/** A host keeps its name unless another fleet has it too. Then each of them gets its fleet's name in front. */
export function nameFleets(fleets: Pick<NamedFleet, "name" | "hosts">[]): Naming[] {
  // ssh does not tell names apart by case.
  const wanted = fleets.map(({ hosts }) => new Set(hosts.map(({ name }) => name.toLowerCase())));
  const [labels, taken] = [new Set<string>(), new Set(wanted.flatMap((names) => [...names]))];
  return fleets.map(({ name: fleet, hosts }, index) => {
    const label = claimName(
      fleet
        .toLowerCase()
        .match(/[a-z0-9]+/g)
        ?.join("-") ?? "fleet",
      labels,
    );
    const clashes = (name: string): boolean => wanted.some((names, i) => i !== index && names.has(name.toLowerCase()));
    const nameOf = (name: string): string => (clashes(name) ? claimName(`${label}-${name}`, taken) : name);
    return { label, hosts: new Map(hosts.map(({ name }) => [name, nameOf(name)])) };
  });
}

/** Several fleets as one, each with its own key and a group of its own. One fleet stays as it is. */
export function combine(fleets: NamedFleet[]): Access {
  if (fleets.length === 1) return fleets[0]!;
  const namings = nameFleets(fleets);
  const endpoints = fleets.map(({ hosts }) => new Set(hosts.map(endpointOf)));
  const renamed = fleets.map(({ name: fleet, hosts }, index) => {
    const { label, hosts: names } = namings[index]!;
    return hosts.map((host): RoutedHost => {
      // Two clusters may give out the same address, and Ansible would then reuse one host's connection for the other.
      const isShared = endpoints.some((others, i) => i !== index && others.has(endpointOf(host)));
      return {
        ...host,
        name: names.get(host.name)!,
        groups: [...new Set([...host.groups, `fleet_${label.replaceAll("-", "_")}`])],
        vars: { muster_fleet: fleet, muster_host: host.name, ...host.vars },
        ...(isShared && { sshOptions: [...(host.sshOptions ?? []), ["ControlPath", "none"]] }),
      };
    });
  });
  const { sshPrivateKey } = fleets[0]!;
  const furtherKeys = fleets.flatMap(({ sshPrivateKey: privateKey }, i) =>
    privateKey === sshPrivateKey
      ? []
      : [{ label: namings[i]!.label, privateKey, hosts: renamed[i]!.map(({ name }) => name) }],
  );
  return { hosts: renamed.flat(), sshPrivateKey, furtherKeys, knownHosts: buildKnownHosts(renamed.flat()) };
}

function claimName(wish: string, taken: Set<string>): string {
  let name = wish;
  for (let count = 2; taken.has(name.toLowerCase()); count++) name = `${wish}-${count}`;
  taken.add(name.toLowerCase());
  return name;
}

function endpointOf({ address, port }: RoutedHost): string {
  return `${address} ${port}`;
}
