import { Instance } from "@pulumi/openstack/compute/instance";
import { FloatingIp } from "@pulumi/openstack/networking/floatingIp";
import { Port } from "@pulumi/openstack/networking/port";
import { all, mergeOptions, output, type Output } from "@pulumi/pulumi";
import type { CreatedVm, HostToCreate } from "../../../fleet/cloud/adapter";
import { Throttle, whenDone } from "../../../pulumi/throttle";
import { createProvider } from "../connection/provider";
import { disksOf } from "./disks";
import type { FoundNetwork } from "./find-network";
import { createFirewall, createNetwork, type Firewall, type Fleet, type HostNetwork, type Shared } from "./network";
import { choiceOf } from "./place";
import { hasFloatingIps, machineKeys, type MachineSettings } from "./schema";
import { descriptionOf, FLOATING, neutronTags, novaTags } from "./tags";

// Nova asks Neutron a dozen times for each server, and would wait behind a burst of ports and floating IPs. So those come a
// few at a time, and the first servers are built meanwhile. Each has a deadline, for a cloud that is slow over every request.
const PORTS_AT_ONCE = 5;
const PORTS_DEADLINE_SECONDS = 5;
const FLOATING_IPS_AT_ONCE = 1;

type Throttles = Record<"ports" | "floatingIps", Throttle>;

export function create(fleet: Fleet): CreatedVm[] {
  const provider = createProvider(fleet.resourceName, choiceOf(fleet.place), fleet.env, { parent: fleet.parent });
  const shared: Shared = {
    fleet,
    found: foundOrNamed(fleet),
    marks: { tags: fleet.tags.apply(neutronTags), description: fleet.tags.apply(descriptionOf) },
    options: { ...fleet.options, provider },
  };
  const [network, firewall] = [createNetwork(shared), createFirewall(shared)];
  const throttles = { ports: new Throttle(PORTS_AT_ONCE), floatingIps: new Throttle(FLOATING_IPS_AT_ONCE) };
  return fleet.hosts.map((host) => createHost(host, shared, network, firewall, throttles));
}

/** A preview that asks no cloud shows the spec's names in the place of ids. */
function foundOrNamed({ network: found, settings }: Fleet): Output<FoundNetwork> {
  const { network, subnet, externalNetwork, securityGroups } = settings;
  const named = {
    networkId: network,
    subnetId: subnet,
    externalName: externalNetwork,
    securityGroupIds: securityGroups,
  };
  return all([output(named), found]).apply(([given, known]) => ({ ...given, ...known }));
}

/** The port is made apart from the server, so that a host keeps its addresses when its server is replaced. */
function createHost(
  host: HostToCreate<MachineSettings>,
  { fleet, found, marks, options }: Shared,
  { networkId, networkName, subnetId, uplink }: HostNetwork,
  { groupIds, rules }: Firewall,
  { ports, floatingIps }: Throttles,
): CreatedVm {
  const { resourceName, name, settings } = host;
  const portArgs = {
    name,
    networkId,
    fixedIps: subnetId === undefined ? undefined : [{ subnetId }],
    // With an empty list Neutron would add the project's default group. The provider refuses both keys together.
    securityGroupIds: groupIds.apply((ids) => (ids.length > 0 ? ids : undefined!)),
    noSecurityGroups: fleet.settings.securityGroups && groupIds.apply((ids) => ids.length === 0 || undefined!),
    ...marks,
  };
  const port = ports.add(
    (turn) =>
      new Port(resourceName, portArgs, mergeOptions(options, { dependsOn: turn, replaceOnChanges: ["fixedIps"] })),
    ports.afterFirst(PORTS_DEADLINE_SECONDS),
  );
  const isFloating = hasFloatingIps(fleet.settings);
  const disks = all([host.image, host.size]).apply(([image, size]) => disksOf(host, image, size));
  const { configDrive = machineKeys.configDrive.fallback } = settings;
  // A server with its boot data on a disk is built while the router still is.
  const dependsOn = uplink && !configDrive ? [uplink] : [];
  const server = new Instance(
    resourceName,
    {
      name: host.vmName,
      flavorId: host.size.apply(({ id, name: flavor }) => id ?? flavor),
      imageId: disks.apply((it) => it.imageId!),
      blockDevices: disks.apply((it) => it.blockDevices!),
      // With the network's name and id, the provider need not look them up, twice for each server.
      networks: [{ port: port.id, ...(networkName !== undefined && { uuid: networkId, name: networkName }) }],
      availabilityZoneHints: settings.availabilityZone,
      configDrive,
      userData: host.userData,
      metadata: host.tags.apply((tags) => ({ ...tags, ...(isFloating && { [FLOATING]: "true" }) })),
      tags: host.tags.apply(novaTags),
    },
    mergeOptions(options, { dependsOn, replaceOnChanges: ["name"], deleteBeforeReplace: true }),
  );
  if (!isFloating) return { id: server.id, after: rules };

  // The pool follows from the uplink, so that a floating IP is deleted before an uplink that is replaced.
  const pool = all([found, uplink?.id]).apply(([it]) => it.externalName!);
  const floatingIp = floatingIps.add(
    (turn) =>
      new FloatingIp(resourceName, { pool, portId: port.id, ...marks }, mergeOptions(options, { dependsOn: turn })),
    whenDone(server),
  );
  return { id: server.id, after: [floatingIp, ...rules] };
}
