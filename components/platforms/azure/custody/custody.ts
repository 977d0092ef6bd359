import type { ArmClient } from "../connection/client";
import { groupId, requireSameCloud, resourceId, type ArmCloud } from "../connection/cloud";
import { existingSubnets, type PlainArmPlan } from "../cluster/plan";
import { usersIdentity } from "../cluster/plan-machines";
import { findCluster, type Found } from "./search";
import type { StoredState } from "../../../../lib/stored-state";
import type { Custody } from "../../../../lib/custody";
import { adoptCreates } from "./adoption";
import { findChangedHands, inspect } from "./changed-hands";
import { findDebris } from "./debris";
import { asLeftover, findLeftovers } from "./leftovers";
import { recordedCluster, recordedIn, type RecordedCluster } from "./recorded";

interface Context {
  plan: PlainArmPlan;
  connect: (cloud: ArmCloud) => ArmClient;
  identityOnly: boolean;
}

export interface ArmCustody extends Custody {
  findMarked(): Promise<Found[]>;
}

export function armCustody({ plan, connect, identityOnly }: Context): ArmCustody {
  const open = (state: StoredState): RecordedCluster | undefined =>
    recordedCluster(state, ({ cloud }) => {
      requireSameCloud(cloud, plan.cloud);
      // The spec's file may be gone by the time of `down`.
      const bundles = new Set([plan.cloud.trustBundle, identityOnly ? cloud.trustBundle : undefined]);
      return connect({ ...plan.cloud, trustBundle: [...bundles].join("") || undefined });
    });
  const findMarked = (): Promise<Found[]> => findBySpec(connect(plan.cloud), plan);
  return {
    findMarked,

    async survey(state, purpose) {
      const isForDown = purpose === "down";
      const before = open(state);
      if (!before) return { adopted: [], changedHands: [], debris: [] };
      const adopted = await adoptCreates(before);
      const cluster = { ...before, recorded: [...before.recorded, ...recordedIn(adopted)] };
      const inspection = await inspect(cluster);
      const changedHands = findChangedHands(cluster, inspection, isForDown);
      // On a stamp, a create adopts what it finds.
      const mayHaveDebris = plan.profile.name === "azure" && !isForDown && !inspection.hasRival;
      return { adopted, changedHands, debris: mayHaveDebris ? await findDebris(cluster, inspection, plan) : [] };
    },

    async findLasting(state) {
      const cluster = open(state);
      const found = cluster ? await findCluster(cluster.client, cluster.search) : await findMarked();
      return found.length > 0 ? [`the cluster ${(cluster?.owner ?? plan.identity).infraId}`] : [];
    },

    async findLeftovers(state) {
      const cluster = open(state);
      return cluster ? findLeftovers(cluster) : (await findMarked()).map((found) => asLeftover(found, "foreign"));
    },
  };
}

async function findBySpec(client: ArmClient, plan: PlainArmPlan): Promise<Found[]> {
  const { cloud, identity, group, dns, image, controlPlane } = plan;
  const home = groupId(cloud, group.name);
  const borrowed = [
    group.exists ? home : undefined,
    existingSubnets(plan)?.masterSubnet,
    image.id,
    controlPlane.diskEncryptionSet,
    usersIdentity(controlPlane),
  ];
  return findCluster(client, {
    infraId: identity.infraId,
    groupIds: [home],
    existingIds: borrowed.filter((id) => typeof id === "string"),
    zoneIds: dns.group ? await findZones(client, plan, dns.group) : [],
  });
}

/** Without master.ign the base domain is not known, and every zone in its group is searched. */
async function findZones(client: ArmClient, { cloud, identity, dns }: PlainArmPlan, group: string): Promise<string[]> {
  if (identity.baseDomain) return [dns.baseZoneId!];
  return (await client.list(resourceId(cloud, group, "Microsoft.Network/dnszones"))).map(({ id }) => id);
}
