import type { Named } from "../../components/services/helm/flux";
import { idOf, installedAt, latestOf, readHistory } from "../../components/services/helm/history";
import { describeChangedHands, inspect, isOwnRelease, lastAuthored } from "../../components/services/helm/ownership";
import type { RecordedRelease } from "../../components/services/helm/ownership";
import { uninstall, uninstallCommand } from "../../components/services/helm/uninstall";
import { isSameOrigin } from "../../components/kubernetes/holder";
import type { KubeClient } from "../../lib/kube/client";
import { identifyCluster } from "../../lib/kube/cluster-id";
import type { Env } from "../../lib/process";
import { outputsOf, type StoredResource, type StoredState } from "../../lib/stored-state";
import type { Custody, Leftover } from "../../lib/custody";
import { surveyKubernetes } from "../../components/kubernetes/survey";

type SpecRelease = Named & { timeoutSeconds: number };

export function novaCustody(connect: () => KubeClient, release: SpecRelease, env: Env): Custody {
  return {
    async survey(state) {
      const client = connect();
      const survey = await surveyKubernetes(client, state);
      const recorded = outputsOf<RecordedRelease>(state, "HelmRelease");
      if (recorded && (await inspect(client, recorded)).hasChangedHands) {
        return { adopted: [], debris: [], changedHands: goneWithRelease(state, recorded) };
      }
      const adopted = await Promise.all(state.pendingCreates.map((pending) => adopt(client, pending)));
      return { ...survey, adopted: [...adopted.flatMap((it) => it ?? []), ...survey.adopted] };
    },

    findLasting: async () => (latestOf(await readHistory(connect(), release)) ? [describe(release)] : []),

    async findLeftovers(state) {
      const stored = state.resources.find((resource) => isOfType(resource, "HelmRelease"));
      const recorded = stored?.outputs as RecordedRelease | undefined;
      const leftovers = [
        recorded && (await findLeftover(connect(), { ...release, ...namesOf(recorded) }, env, stored)),
        recorded && idOf(recorded) === idOf(release) ? undefined : await findLeftover(connect(), release, env),
      ];
      return leftovers.flatMap((it) => it ?? []);
    },
  };
}

function isOfType({ type }: StoredResource, name: string): boolean {
  return type.endsWith(`/muster:${name}`);
}

function namesOf({ name, namespace }: Named): Named {
  return { name, namespace };
}

function describe(release: Named): string {
  return `the Helm release ${idOf(release)}`;
}

/** Lists the release with its Ingresses and flavors. Their uids are unchanged, but the new owner relies on them. */
function goneWithRelease(state: StoredState, release: Named): { urn: string; description: string }[] {
  return state.resources.flatMap((resource) => {
    const { urn, type, id } = resource;
    if (isOfType(resource, "HelmRelease")) return [{ urn, description: describeChangedHands(release) }];
    if (isOfType(resource, "FlavorList")) return [{ urn, description: `the flavors of ${describe(release)}` }];
    if (!type.startsWith("kubernetes:")) return [];
    return [{ urn, description: `the ${type.split(":").at(-1)} ${id} of ${describe(release)}` }];
  });
}

/** Completes a create that was cut off, if it may have made something. */
async function adopt(client: KubeClient, pending: StoredResource): Promise<StoredResource | undefined> {
  if (isOfType(pending, "FlavorList")) {
    // The list finds its flavors by their marks, and only it has the credentials to look.
    return { ...pending, id: "flavors", outputs: { ...pending.inputs, site: "", ids: [], created: [] } };
  }
  const inputs = pending.inputs as (Named & { holder?: string }) | undefined;
  if (!isOfType(pending, "HelmRelease") || !inputs?.holder) return undefined;
  const authored = lastAuthored(await readHistory(client, inputs));
  if (!authored || !isSameOrigin(authored.author, inputs.holder)) return undefined;
  // Recording revision 0 forces an upgrade, since the live revision may come from a run with other values.
  const found = {
    cluster: await identifyCluster(client),
    installedAt: installedAt(authored),
    revision: 0,
    holder: authored.author,
  };
  return { ...pending, id: idOf(inputs), outputs: { ...inputs, ...found } };
}

async function findLeftover(
  client: KubeClient,
  release: SpecRelease,
  env: Env,
  stored?: StoredResource,
): Promise<Leftover | undefined> {
  const history = await readHistory(client, release);
  if (!latestOf(history)) return undefined;
  const recorded = stored?.outputs as RecordedRelease | undefined;
  // A state with no holder can be matched to a release only by its values, and those are encrypted here.
  const holder = recorded?.holder && isOwnRelease(history, recorded) ? recorded.holder : undefined;
  const remove = (): Promise<void> => uninstall(client, { ...release, holder: holder ?? "" }, env);
  if (holder && !stored?.retainOnDelete) return { description: describe(release), ownership: "recorded", remove };
  const description = `${describe(release)} (to remove it: ${uninstallCommand(release)})`;
  return { description, ownership: stored?.retainOnDelete ? "retained" : "foreign", remove };
}
