import type { KubeClient } from "../../../../lib/kube/client";
import { collectionPath, type OwnerReference } from "../../../../lib/kube/objects";
import { removeObject } from "../../../../lib/kube/removal";
import { outputsOf, type StoredState } from "../../../../lib/stored-state";
import type { Keeper } from "../../../fleet/directory";
import { HOLDER_ANNOTATION, holderOf, isSameState } from "../../../kubernetes/holder";
import type { AddressesState } from "../addresses/provider";
import type { ClaimState } from "../claim/state";
import { fleetId } from "../directory/group";
import { objectMetadata, stableName } from "../manifests";
import { FORMER_OWNER_ANNOTATION, HOST_ANNOTATION, KEPT_ANNOTATION, LOGIN_ANNOTATION } from "../marks";
import { findObjects, isKeptLogin, isLongLived, pluralOf, type FleetObject } from "../objects";
import { ownerProblem } from "../preflight";
import { loginData } from "./kept-login";
import type { KubeVirtPlan } from "./plan";
import { stayingHosts } from "./throwaway";

/** Each patch passes KubeVirt's webhooks, and a job that is being ended has little time. */
const AT_ONCE = 32;

interface Change {
  /** null takes them away. */
  ownerReferences?: OwnerReference[] | null;
  annotations: Record<string, string | null>;
}

/** Keeps a fleet by patching its objects, and leaves the state alone, so that `up` and `down` still know them. */
export function fleetKeeper(client: KubeClient, plan: KubeVirtPlan): Keeper {
  const { identity } = plan;
  const { fleet, namespace, owner } = identity;

  const findOwn = async (state: StoredState): Promise<FleetObject[]> => {
    const holder = outputsOf<ClaimState>(state, "FleetClaim")?.holder;
    const objects = holder ? await findObjects(client, identity) : [];
    return objects.filter((object) => isSameState(holderOf(object), holder!) && !object.metadata.deletionTimestamp);
  };
  const patchAll = async (objects: FleetObject[], change: Change): Promise<void> => {
    // With the uid, a patch cannot land on a successor of the same name.
    const patch = ({ path, metadata: { uid } }: FleetObject): Promise<unknown> =>
      client.request("PATCH", path, { body: { metadata: { ...change, uid } }, tolerate: [404, 409] });
    for (let i = 0; i < objects.length; i += AT_ONCE) await Promise.all(objects.slice(i, i + AT_ONCE).map(patch));
  };
  const removeLogins = (objects: FleetObject[]): Promise<unknown> =>
    Promise.all(objects.filter(isKeptLogin).map((object) => removeObject(client, object)));

  return {
    async keep({ until, state, before, lasting, mayStoreOwnKey }) {
      const [own, staying] = [await findOwn(state), stayingHosts(before, state.resources, lasting)];
      const objects = own.filter((it) => !isKeptLogin(it) && (!staying || (hostOf(it) && !staying.has(hostOf(it)!))));
      if (!objects.some((object) => pluralOf(object).startsWith("virtualmachine"))) return undefined;

      const { holder, keySeed: seed, bootDataVersion: version = 1 } = outputsOf<ClaimState>(state, "FleetClaim")!;
      const annotations = {
        [KEPT_ANNOTATION]: until.toISOString(),
        ...(owner && { [FORMER_OWNER_ANNOTATION]: `${owner.name}/${owner.uid}` }),
      };
      const records = outputsOf<AddressesState>(state, "FleetAddresses")?.records ?? [];
      const id = fleetId(holder, owner);
      const hasKey = !plan.ssh.ownKey || mayStoreOwnKey;
      const metadata = {
        ...objectMetadata({ fleet, namespace }, stableName({ fleet, namespace }, `login-${id}`)),
        annotations: { ...annotations, [HOLDER_ANNOTATION]: holder, [LOGIN_ANNOTATION]: "true" },
      };
      await removeLogins(own);
      // The login comes first: it has an expiry, so it is swept even if nothing else gets to be kept.
      await client.request("POST", collectionPath("v1", "secrets", namespace), {
        body: { metadata, stringData: loginData(plan, { seed, version }, records, hasKey) },
        // The answer to an earlier try may have been lost.
        tolerate: [409],
      });
      await patchAll(objects, { ownerReferences: null, annotations });
      const hosts = plan.hosts.map(({ name }) => name).filter((name) => objects.some((it) => hostOf(it) === name));
      return { name: fleet, namespace, id, hosts, isWhole: !staying, hasLongLived: objects.some(isLongLived), hasKey };
    },

    async reclaim(state) {
      const kept = (await findOwn(state)).filter(({ metadata }) => metadata.annotations?.[KEPT_ANNOTATION]);
      // Under a pod that is gone, Kubernetes would delete them at once. The update is about to be refused for that.
      if (kept.length === 0 || (await ownerProblem(client, identity))) return false;
      await patchAll(
        kept.filter((object) => !isKeptLogin(object)),
        {
          ownerReferences: objectMetadata(identity, "").ownerReferences,
          annotations: { [KEPT_ANNOTATION]: null, [FORMER_OWNER_ANNOTATION]: null },
        },
      );
      await removeLogins(kept);
      return true;
    },
  };
}

function hostOf({ metadata }: FleetObject): string | undefined {
  return metadata.annotations?.[HOST_ANNOTATION];
}
