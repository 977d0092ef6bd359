import { randomBytes } from "node:crypto";
import type { dynamic } from "@pulumi/pulumi";
import { messageOf } from "../../lib/errors";
import { KubeClient } from "../../lib/kube/client";
import { digest } from "../names";
import { hasUnknowns } from "../stored";
import type { Plural } from "./kinds";
import { removeLeftovers, requireFreeName } from "./leftovers";
import { ownerProblem, requireKubeVirt, requireNamespace, requireRights } from "./preflight";
import type { FleetTarget } from "./target";

export interface ClaimInputs extends FleetTarget {
  holder: string;
  uses?: Plural[];
}

export interface ClaimState extends ClaimInputs {
  /** What every key of the fleet is derived from. */
  keySeed: string;
}

/**
 * The first resource of a fleet, and the last to go. It makes sure that the cluster can take the fleet and that the
 * name is free, clears what a run that lost its state left behind, and holds the fleet's one secret.
 */
export const claimProvider: dynamic.ResourceProvider<ClaimInputs, ClaimState> = {
  // Unlike create, this runs on every update: the pod may have gone, or the fleet may need further rights.
  async check(earlier, inputs) {
    const reason = hasUnknowns(inputs) ? undefined : await findNewProblem(earlier, inputs);
    return reason ? { failures: [{ property: "", reason }] } : {};
  },

  diff: (_id, state, inputs) =>
    Promise.resolve({ changes: !sameFleet(state, inputs) || !sameConnection(state, inputs) }),

  create: async (inputs) => ({ id: "claim", outs: await claim(inputs) }),

  update: async (_id, state, inputs) => ({
    outs: sameFleet(state, inputs) ? { ...inputs, holder: state.holder, keySeed: state.keySeed } : await claim(inputs),
  }),

  async delete(_id, { connection, identity, holder }) {
    await removeLeftovers(KubeClient.connect(connection), identity, holder);
  },
};

async function findNewProblem(
  earlier: Partial<ClaimInputs>,
  { connection, identity, uses = [] }: ClaimInputs,
): Promise<string | undefined> {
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

async function claim(inputs: ClaimInputs): Promise<ClaimState> {
  const { connection, identity, holder } = inputs;
  const client = KubeClient.connect(connection);
  // Asked side by side, and heard in this order, since each failure would explain the later ones.
  const checks = await Promise.allSettled([
    requireKubeVirt(client),
    requireNamespace(client, identity.namespace),
    requireRights(client, identity.namespace, inputs.uses),
    requireFreeName(client, identity, holder),
  ]);
  for (const check of checks) if (check.status === "rejected") throw check.reason;
  // Their keys went with the state, so nobody can log in to them.
  await removeLeftovers(client, identity, holder);
  return { ...inputs, keySeed: randomBytes(32).toString("base64") };
}
