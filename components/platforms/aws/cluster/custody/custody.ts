import type { Custody, Leftover, Survey } from "../../../../../lib/custody";
import { MusterError } from "../../../../../lib/errors";
import type { Marked } from "../../../../../lib/marked";
import type { Env } from "../../../../../lib/process";
import { outputsOf, type StoredResource, type StoredState } from "../../../../../lib/stored-state";
import type { ClusterIdentity } from "../../../../cluster/identity";
import { AwsConnection } from "../../connection/connection";
import { connect } from "../connect";
import type { ClaimState } from "../resources/claim";
import type { SharedTagsInputs } from "../resources/shared-tags";
import { HOLDER_TAG } from "../tags";
import type { Found, Search } from "./found";
import { iamTags } from "./iam";
import { adoptMasters, findDebris, findUnrecordedParts, type Held } from "./interrupted";
import { findCluster, isOfRunningCluster, removeRunningCluster, rivalAmong, rivalError } from "./search";
import { SHARED_TAG, type Borrowed } from "./shared";

/** What the spec says of its cluster. */
export interface Whereabouts {
  identity: ClusterIdentity;
  region: string;
  borrowed: Borrowed[];
  env: Env;
}

export interface AwsCustody extends Custody {
  findMarked(): Promise<Marked[]>;
}

export function awsCustody({ identity, region, borrowed, env }: Whereabouts): AwsCustody {
  const bySpec = (): Search => ({ ...identity, aws: new AwsConnection(env, region) });

  /** Undefined if the state has no cluster. `all` also has what is the running cluster's, or another state's. */
  async function inspect(state: StoredState): Promise<(Held & { all: Found[] }) | undefined> {
    const owner = outputsOf<ClaimState>(state, "AwsClusterClaim")?.owner;
    if (!owner) return undefined;
    if (owner.region !== region) {
      throw new MusterError(
        `The cluster ${owner.infraId} is in ${owner.region}, and the spec says ${region}. ` +
          "Nothing was changed. Switch back, or use another --stack.",
      );
    }
    const search = { ...owner, aws: await connect(owner, env) };
    const recorded = outputsOf<SharedTagsInputs>(state, "AwsSharedTags")?.borrowed;
    // A program may have made the list a secret.
    const all = await findCluster(search, Array.isArray(recorded) ? recorded : borrowed);
    return { search, state, holder: owner.holder, all, found: all.filter(({ holder }) => holder === owner.holder) };
  }

  return {
    async survey(state, purpose) {
      const held = await inspect(state);
      if (!held) return { adopted: [], changedHands: [], debris: [] };
      const [adopted, changedHands] = [adoptMasters(held), await findChangedHands(held)];
      if (purpose === "down") return { adopted, changedHands, debris: [] };
      const rival = rivalAmong(held.all, held.holder);
      if (rival) throw rivalError(rival, held.search.infraId);
      const debris = await findDebris({ ...held, state: { ...state, resources: [...state.resources, ...adopted] } });
      return { adopted, changedHands, debris };
    },

    async findLasting(state) {
      const held = await inspect(state);
      const found = held?.all ?? (await findCluster(bySpec()));
      return found.some(({ kind }) => kind !== SHARED_TAG) ? [`the cluster ${(held?.search ?? identity).infraId}`] : [];
    },

    async findLeftovers(state) {
      const held = await inspect(state);
      if (!held) return (await findCluster(bySpec(), borrowed)).map((it) => ({ ...it, ownership: "foreign" }));
      const hasRival = rivalAmong(held.all, held.holder) !== undefined;
      const found = [...(await findUnrecordedParts(held)), ...held.all];
      return found.map((it) => ({ ...it, ownership: ownershipOf(it, held, hasRival) }));
    },

    async findMarked() {
      const search = bySpec();
      const found = await findCluster(search, borrowed);
      if (!found.some(({ kind }) => kind === "instance")) return found;
      // The cluster runs until its instances have gone, and what it creates meanwhile would keep the VPC from going.
      let emptied: Promise<void> | undefined;
      const removeLater = async (item: Found): Promise<void> => {
        await (emptied ??= removeRunningCluster(search));
        if (!isOfRunningCluster(item)) await item.remove();
      };
      return found.map((it) => (it.kind === "instance" ? it : { ...it, remove: () => removeLater(it) }));
    },
  };
}

function ownershipOf({ kind, id, holder }: Found, held: Held, hasRival: boolean): Leftover["ownership"] {
  const entryOf = (type: string): StoredResource | undefined =>
    held.state.resources.find((it) => it.type.endsWith(`/muster:${type}`));
  const asRecorded = (entry: StoredResource | undefined): Leftover["ownership"] =>
    !entry ? "unrecorded" : entry.retainOnDelete ? "retained" : "recorded";
  if (holder === undefined ? hasRival && kind !== "route" : holder !== held.holder) return "foreign";
  if (kind === SHARED_TAG) return asRecorded(entryOf("AwsSharedTags"));
  if (kind === "record" && holder) return asRecorded(entryOf("AwsRecords"));
  const entry = held.state.resources.find((it) => it.id === id && kind !== "record");
  if (entry || holder || kind === "route") return asRecorded(entry);
  // The engine removes what the cluster has made, once the control plane that would make it again has gone. A record
  // goes before that too, since its only proof may be in the private zone.
  const ownership = asRecorded(entryOf("AwsTeardown"));
  return kind === "record" && ownership === "recorded" ? "unrecorded" : ownership;
}

/** Only IAM knows things by their name. Any other id that the state has is never given out again. */
async function findChangedHands({ search, state, holder }: Held): Promise<Survey["changedHands"]> {
  const kinds = { "aws:iam/role:Role": "role", "aws:iam/instanceProfile:InstanceProfile": "instance profile" } as const;
  const lists = state.resources.map(async ({ urn, type, id = "" }) => {
    const kind = kinds[type as keyof typeof kinds] as (typeof kinds)[keyof typeof kinds] | undefined;
    const tags = kind && (await iamTags(search, kind, id));
    if (!tags || tags[HOLDER_TAG] === holder) return [];
    const policies = state.resources.filter((it) => it.type.endsWith(":RolePolicy") && it.id?.startsWith(`${id}:`));
    return [
      { urn, description: `${kind} ${id}` },
      ...policies.map((policy) => ({ urn: policy.urn, description: `policy ${policy.id}` })),
    ];
  });
  return (await Promise.all(lists)).flat();
}
