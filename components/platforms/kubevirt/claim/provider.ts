import { randomBytes } from "node:crypto";
import type { dynamic } from "@pulumi/pulumi";
import { messageOf } from "../../../../lib/errors";
import { KubeClient } from "../../../../lib/kube/client";
import { identifyCluster, requireSameCluster, type ClusterId } from "../../../../lib/kube/cluster-id";
import { removeAll } from "../../../../lib/marked";
import { holderOf, isSameOrigin, isSameState, newHolder } from "../../../kubernetes/holder";
import { digest } from "../../../../lib/names";
import { LATEST_BOOT_DATA } from "../../../fleet/boot/version";
import { host } from "../../../pulumi/host";
import { isReviewed, reportIfUnreachable } from "../../../pulumi/reviewed";
import { hasUnknowns, storable } from "../../../pulumi/stored";
import { isSurveyed } from "../../../pulumi/surveyed";
import { wasCompleted } from "../addresses/provider";
import { guardDisks } from "./keep-disks";
import { asMarked, findObjects, isLongLived, lastingMachines, type FleetObject } from "../objects";
import { requireFreeName, requireFreeObjectNames, requireStillHeld } from "./ownership";
import { ownerProblem, requireKubeVirt, requireNamespace, requireRights } from "../preflight";
import type { ClaimInputs, ClaimState } from "./state";

/**
 * The first resource of a fleet, and the last to go. It is created only if the name is free, so from then on whatever
 * has its holder is this stack's. Each refresh and update checks that the cluster and the holder are still the same.
 */
export const claimProvider: dynamic.ResourceProvider<ClaimInputs, ClaimState> = {
  // Unlike create, this runs on every update: the pod may have gone, or the fleet may need further rights.
  async check(earlier, given) {
    const inputs = keepingName(earlier, given);
    const reason = hasUnknowns(inputs) ? undefined : await findNewProblem(earlier, inputs);
    return reason ? { failures: [{ property: "", reason }] } : { inputs };
  },

  // Only here are both the stored holder and the new inputs known, and no object has been written yet.
  async diff(_id, state, inputs) {
    if (!hasUnknowns(inputs)) {
      const client = KubeClient.connect(inputs.connection);
      const { own } = await inspect(client, state, inputs.adoptsUnmarked);
      guardDisks(lastingMachines(own), state, inputs);
      await requireFreeObjectNames(client, inputs.identity, inputs.names ?? {}, own);
    }
    return { changes: !sameFleet(state, inputs) || !sameConnection(state, inputs) };
  },

  create: async (inputs) => ({ id: "claim", outs: await claim(inputs) }),

  update: async (_id, state, inputs) => ({
    outs: sameFleet(state, inputs) ? storable({ ...inputs, ...keptOf(state) }) : await claim(inputs, state.holder),
  }),

  async read(id, state) {
    const { cluster } = await inspect(KubeClient.connect(state!.connection), state!);
    return { id, props: storable({ ...state!, cluster }) };
  },

  async delete(_id, state) {
    if (isSurveyed()) return;
    const client = KubeClient.connect(state.connection);
    const { own } = await inspect(client, state);
    // What is still there was retained on purpose, or made by an update that was killed before it could record it. A
    // resource cannot see which, so only what a fleet that was never complete has left is deleted.
    const strays = wasCompleted(state.identity) ? [] : own.filter((object) => !isLongLived(object));
    await removeAll(strays.map((object) => asMarked(client, object)));
    for (const object of own.filter((it) => !strays.includes(it) && !it.metadata.deletionTimestamp))
      host().print(`${asMarked(client, object).description} was left in place. muster sweep can remove it.`);
  },
};

/** A program cannot read its own state, so it offers both names, and reads the one that counts from the outputs. */
function keepingName(earlier: Partial<ClaimInputs>, { former, ...inputs }: ClaimInputs): ClaimInputs {
  if (!former || earlier.identity?.fleet !== former.fleet) return inputs;
  return { ...inputs, identity: { ...inputs.identity, fleet: former.fleet }, names: former.names };
}

function keptOf({ holder, keySeed, cluster, bootDataVersion, firstJob }: ClaimState): Omit<ClaimState, "identity"> {
  return { holder, keySeed, cluster, bootDataVersion, firstJob };
}

/** Returns this claim's objects, or throws if it is for another cluster or its name has changed hands. */
async function inspect(
  client: KubeClient,
  { identity, holder, cluster: recorded }: ClaimState,
  adoptsUnmarked?: boolean,
): Promise<{ own: FleetObject[]; cluster?: ClusterId }> {
  const objects = await findObjects(client, identity);
  const own = objects.filter((object) =>
    isSameState(holderOf(object) ?? (adoptsUnmarked ? holder : undefined), holder),
  );
  const hasRecordedObject = (): Promise<boolean> => Promise.resolve(own.length > 0);
  const cluster = await requireSameCluster(client, { recorded, hasRecordedObject, isDisposable: true });
  requireStillHeld(objects, identity, holder);
  // A claim of 0.1.0 learns its cluster only where its objects are.
  return { own, cluster: recorded || own.length > 0 ? cluster : undefined };
}

async function findNewProblem(
  earlier: Partial<ClaimInputs>,
  { connection, identity, uses = [] }: ClaimInputs,
): Promise<string | undefined> {
  // A new claim asks nothing before it is created, and the provider previews an unreachable cluster without a word.
  if (!earlier.identity && isReviewed())
    await reportIfUnreachable(() => KubeClient.connect(connection).get("/version"));
  if (earlier.identity && uses.some((plural) => !earlier.uses?.includes(plural))) {
    try {
      await requireRights(KubeClient.connect(connection), identity.namespace, uses);
    } catch (error) {
      return messageOf(error);
    }
  }
  try {
    return identity.owner && (await ownerProblem(KubeClient.connect(connection), identity));
  } catch {
    // A cluster that cannot be asked stops an update soon enough, and need not stop a preview.
    return undefined;
  }
}

function sameFleet(a: ClaimInputs, b: ClaimInputs): boolean {
  return digest(a.identity, 64) === digest(b.identity, 64);
}

function sameConnection(a: ClaimInputs, b: ClaimInputs): boolean {
  return digest(a.connection ?? {}, 64) === digest(b.connection ?? {}, 64);
}

async function claim(inputs: ClaimInputs, earlierHolder?: string): Promise<ClaimState> {
  const { connection, identity, holder: origin, names = {}, adoptsUnmarked } = inputs;
  const client = KubeClient.connect(connection);
  const [cluster, found] = [identifyCluster(client), findObjects(client, identity)];
  // Asked side by side, and heard in this order, since each failure would explain the later ones.
  const checks = await Promise.allSettled([
    requireKubeVirt(client),
    requireNamespace(client, identity.namespace),
    requireRights(client, identity.namespace, inputs.uses),
    cluster,
    found,
  ]);
  for (const check of checks) if (check.status === "rejected") throw check.reason;

  const isOwn = (holder: string | undefined): boolean => isSameOrigin(holder, origin);
  const adopted = (await found).filter((object) => adoptsUnmarked && !holderOf(object));
  const others = (await found).filter((object) => !adopted.includes(object));
  const leftovers = others.filter((object) => isOwn(holderOf(object)));
  requireFreeName(others, identity, isOwn);
  await requireFreeObjectNames(client, identity, names, [...adopted, ...leftovers]);
  // Their keys went with the state, so nobody can log in to them.
  await removeAll(leftovers.map((object) => asMarked(client, object)));
  const holder = newHolder(origin, earlierHolder);
  const keySeed = randomBytes(32).toString("base64");
  const chosen = { holder, keySeed, bootDataVersion: LATEST_BOOT_DATA, firstJob: inputs.job };
  return storable({ ...inputs, ...chosen, cluster: await cluster });
}
