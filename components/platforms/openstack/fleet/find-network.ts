import { badInput } from "../../../../lib/errors";
import { quote } from "../../../../lib/faults";
import type { OpenStackClient } from "../../../../lib/openstack/client";
import { suggest } from "../../../../lib/schema";
import { projectOf } from "../connection/login";
import { hasFloatingIps, type FleetSettings } from "./schema";

/** The ids behind the names in a fleet's section. */
export interface FoundNetwork {
  networkId?: string;
  subnetId?: string;
  externalId?: string;
  /** The provider takes the network of a floating IP only by its name. */
  externalName?: string;
  securityGroupIds?: string[];
}

interface Named {
  id: string;
  name: string;
  project_id?: string;
}

interface Network extends Named {
  subnets: string[];
  shared?: boolean;
  is_default?: boolean;
  port_security_enabled?: boolean;
  "router:external"?: boolean;
}

export async function findNetwork(client: OpenStackClient, settings: FleetSettings): Promise<FoundNetwork> {
  const list = <T>(path: string, query?: Record<string, string>): Promise<T[]> =>
    client.list<T>("network", `/${path}`, path.replace("-", "_"), query);
  const { id: project } = await projectOf(client);
  const networks = await list<Network>("networks");
  const found: FoundNetwork = {};
  if (settings.network !== undefined) {
    // An administrator also sees the networks of every other project, which count only where nothing else fits.
    const isOurs = (it: Network): boolean => it.project_id === project || Boolean(it.shared || it["router:external"]);
    const network = choose("network", "network", settings.network, networks, isOurs);
    if (network.subnets.length === 0) throw badInput(`The network ${quote(settings.network)} has no subnet. Add one.`);
    if (network.port_security_enabled === false && settings.securityGroups?.length !== 0) {
      throw badInput(
        `The network ${quote(settings.network)} has port security off, so no security group can guard its hosts. To accept that, set openstack.securityGroups: []`,
      );
    }
    found.networkId = network.id;
  }
  if (settings.subnet !== undefined) {
    const subnets = await list<Named>("subnets", { network_id: found.networkId! });
    found.subnetId = choose("subnet", "subnet of that network", settings.subnet, subnets).id;
  }
  if (hasFloatingIps(settings)) {
    const { id, name } = chooseExternal(settings.externalNetwork, networks);
    Object.assign(found, { externalId: id, externalName: name });
  }
  if (settings.securityGroups) {
    const groups = await list<Named>("security-groups");
    const isOurs = (it: Named): boolean => it.project_id === project;
    const ids = settings.securityGroups.map((it) => choose("securityGroups", "security group", it, groups, isOurs).id);
    found.securityGroupIds = [...new Set(ids)];
  }
  return found;
}

/** Names are not unique in Neutron, so one that several have is refused. */
function choose<T extends Named>(key: string, noun: string, given: string, all: T[], isOurs?: (it: T) => boolean): T {
  const byId = all.find(({ id }) => id === given);
  if (byId) return byId;
  const named = all.filter(({ name }) => name === given);
  const fitting = isOurs && named.some(isOurs) ? named.filter(isOurs) : named;
  if (fitting.length === 1) return fitting[0]!;
  const subject = `openstack.${key}: ${quote(given)}`;
  if (fitting.length > 1) {
    const ids = fitting.map(({ id }) => id).join(", ");
    throw badInput(`${subject} is the name of more than one ${noun}. Give the id of one: ${ids}`);
  }
  const names = [...new Set(all.filter((it) => isOurs?.(it) ?? true).map(({ id, name }) => name || id))];
  throw badInput(`${subject} is no ${noun}; ${names.length > 0 ? suggest(given, names) : "there is none"}`);
}

function chooseExternal(given: string | undefined, networks: Network[]): Network {
  const all = networks.filter((it) => it["router:external"]);
  const network =
    given === undefined
      ? (all.find((it) => it.is_default) ?? (all.length === 1 ? all[0] : undefined))
      : choose("externalNetwork", "external network", given, all);
  if (!network) {
    throw badInput(
      all.length === 0
        ? "This cloud has no external network for floating IPs. Set openstack.network to a network that you can reach."
        : `This cloud has several external networks. Set openstack.externalNetwork to one of: ${all.map(({ name }) => name).join(", ")}`,
    );
  }
  const twin = networks.find(({ id, name }) => name === network.name && id !== network.id);
  if (!twin) return network;
  throw badInput(
    `The network ${twin.id} has the name of the external network ${quote(network.name)}, and the provider asks for floating IPs by that name. Rename it.`,
  );
}
