import { MusterError } from "../../../../../lib/errors";
import { removeAll } from "../../../../../lib/marked";
import { HOLDER_TAG } from "../tags";
import { findBalancers, findTargetGroups } from "./balancers";
import { findImages, findInstances, findSnapshots, findVolumes } from "./compute";
import { findRecords, findZonesAround, ownedZones } from "./dns";
import type { Found, Search } from "./found";
import { findProfiles, findRoles, findUsers } from "./iam";
import * as network from "./network";
import { findShared, SHARED_TAG, sharedTagOf, type Borrowed } from "./shared";
import { findBuckets, findFileSystems } from "./storage";

/** Each comes before what it uses. */
const BEHIND_BALANCERS = [
  findTargetGroups,
  findFileSystems,
  findBuckets,
  findVolumes,
  findImages,
  findSnapshots,
  network.findNatGateways,
  network.findEndpoints,
  network.findInterfaces,
  network.findAddresses,
  network.findSecurityGroups,
  network.findSubnets,
  network.findRouteTables,
  network.findInternetGateways,
  network.findVpcs,
  network.findDhcpOptions,
  findUsers,
  findProfiles,
  findRoles,
];

const MAX_ROUNDS = 5;

/**
 * All that exists of a cluster, in an order in which it can be removed. Instances come first, so that the cluster creates
 * nothing more. Records come before the balancers, which are the proof of whose they are.
 */
export async function findCluster(search: Search, borrowed: Borrowed[] = []): Promise<Found[]> {
  const [instances, balancers, zones, ...rest] = await Promise.all([
    findInstances(search),
    findBalancers(search),
    findZonesAround(search),
    ...BEHIND_BALANCERS.map((find) => find(search)),
  ]);
  const [records, shared] = await Promise.all([
    findRecords(search, zones, balancers),
    findShared(search, zones, borrowed),
  ]);
  return [
    ...instances,
    ...records,
    ...ownedZones(search, zones),
    ...balancers,
    ...rest.flat(),
    ...shared.map((it) => sharedTagOf(search, it)),
  ];
}

/** Something that another state has made under this cluster's names. Every cluster begins with one of these kinds. */
export async function findRival(search: Search, holder: string): Promise<Found | undefined> {
  const lists = await Promise.all(
    [network.findVpcs, network.findSecurityGroups, findRoles].map((find) => find(search)),
  );
  return rivalAmong(lists.flat(), holder);
}

export function rivalAmong(found: Found[], holder: string): Found | undefined {
  return found.find((it) => it.holder !== undefined && it.holder !== holder);
}

export function rivalError({ description }: Found, infraId: string): MusterError {
  return new MusterError(
    `Another stack has made the cluster ${infraId} again: the ${description} has its ${HOLDER_TAG} tag. ` +
      "Use that stack's state, and drop this one: muster down, or pulumi stack rm --force.",
  );
}

/** What must go before anything of the first stage can. The balancers there are the only proof of whose a record is. */
export function isOfRunningCluster({ kind, holder }: Found): boolean {
  return kind === "record" || (holder === undefined && kind !== SHARED_TAG);
}

/** Looks again after each round, since a machine may have created something in its last moments. */
export async function removeRunningCluster(search: Search): Promise<void> {
  // AWS may go on listing for a moment what it has deleted.
  const removed = new Set<string>();
  for (let round = 1; ; round++) {
    const found = (await findCluster(search)).filter((it) => isOfRunningCluster(it) && !removed.has(it.description));
    if (found.length === 0) return;
    if (round > MAX_ROUNDS) {
      throw new MusterError(
        `Something goes on creating things with the tag of ${search.infraId}, such as the ${found[0]!.description}. ` +
          "Stop it, and run this again.",
      );
    }
    const instances = found.filter(({ kind }) => kind === "instance");
    await removeAll(instances.length > 0 ? instances : found, ({ description }) => removed.add(description));
  }
}
