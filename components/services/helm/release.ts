import type { dynamic } from "@pulumi/pulumi";
import { messageOf, MusterError } from "../../../lib/errors";
import { findOnPath } from "../../../lib/files";
import { KubeClient } from "../../../lib/kube/client";
import { identifyCluster, type ClusterId } from "../../../lib/kube/cluster-id";
import { progressLine } from "../../../lib/progress-line";
import { newHolder } from "../../kubernetes/holder";
import { hasUnknowns, storable } from "../../pulumi/stored";
import { digest } from "../../../lib/names";
import { findFluxRelease } from "./flux";
import { NO_HELM } from "./helm";
import { idOf, installedAt, latestOf, readHistory, recordOf, type Revision } from "./history";
import { parseManifest, type Manifest } from "./manifest";
import { describeChangedHands, inspect, type Inspection, type RecordedRelease } from "./ownership";
import { findServiceFaults, waitForServices } from "./services";
import { uninstall } from "./uninstall";
import { upgrade, type ReleaseInputs } from "./upgrade";

export type ReleaseState = Omit<ReleaseInputs, "holder"> & RecordedRelease;

/**
 * A Helm release, through `helm upgrade --install`. The provider's own Release cannot take one over without importing
 * its values into plain state, misses edits to a local chart, and in some versions drops nulls.
 */
export const releaseProvider: dynamic.ResourceProvider<ReleaseInputs, ReleaseState> = {
  check: () => Promise.resolve(findOnPath("helm") ? {} : { failures: [{ property: "", reason: NO_HELM }] }),

  async read(id, state) {
    const { cluster, holder, history } = await requireOwn(KubeClient.connect(state!.connection), state!);
    const latest = latestOf(history);
    return { id, props: storable({ cluster, holder, installedAt: latest && installedAt(latest), ...state! }) };
  },

  async diff(_id, state, inputs) {
    const replaces = (["name", "namespace"] as const).filter((key) => state[key] !== inputs[key]);
    const change = { changes: true, replaces, deleteBeforeReplace: replaces.length > 0 };
    if (hasUnknowns(inputs.connection ?? {})) return change;
    const client = KubeClient.connect(inputs.connection);
    const { history } = await requireOwn(client, state);
    if (replaces.length > 0 || hasUnknowns(inputs) || !sameConnection(state, inputs)) return change;
    const manifest = await currentManifest(client, history, state, inputs);
    return { changes: !manifest || (await findServiceFaults(client, manifest)).length > 0 };
  },

  async create(given) {
    const inputs = { ...given, holder: newHolder(given.holder) };
    const client = KubeClient.connect(inputs.connection);
    return { id: idOf(inputs), outs: await apply(client, inputs, await identifyCluster(client)) };
  },

  async update(_id, state, given) {
    const client = KubeClient.connect(given.connection);
    const { cluster, holder, history } = await requireOwn(client, state);
    // The recorded holder stays, because the one in the inputs differs from one CI job to the next.
    const inputs = { ...given, holder };
    const manifest = await currentManifest(client, history, state, inputs);
    if (!manifest || (await findServiceFaults(client, manifest)).some(({ cause }) => cause === "missing")) {
      return { outs: await apply(client, inputs, cluster, state.revision) };
    }
    await waitForServices(client, manifest, inputs.timeoutSeconds);
    return { outs: stateOf(inputs, cluster, history[0]!) };
  },

  async delete(_id, state) {
    const client = KubeClient.connect(state.connection);
    const { holder, hasChangedHands } = await inspect(client, state);
    if (!hasChangedHands) await uninstall(client, { ...state, holder });
    console.log(progressLine(state.name, hasChangedHands ? "is someone else's now, and stays" : "was uninstalled"));
  },
};

async function requireOwn(client: KubeClient, state: ReleaseState): Promise<Inspection> {
  const inspection = await inspect(client, state);
  if (!inspection.hasChangedHands) return inspection;
  throw new MusterError(
    `This stack records ${describeChangedHands(state)}. Nothing was changed.\n` +
      "Drop it from the state with muster down --forget, or pulumi state delete --target-dependents. The next up then takes it over.",
  );
}

function sameConnection(a: ReleaseState, b: ReleaseInputs): boolean {
  return digest(a.connection ?? {}, 64) === digest(b.connection ?? {}, 64);
}

/** The manifest, if the cluster runs the revision that was made from these very inputs and Flux has not come back. */
async function currentManifest(
  client: KubeClient,
  [latest]: Revision[],
  state: ReleaseState,
  inputs: ReleaseInputs,
): Promise<Manifest | undefined> {
  const content = ({ chart, values }: ReleaseState | ReleaseInputs): string =>
    digest([chart.digest, JSON.parse(values)], 64);
  if (content(state) !== content(inputs)) return undefined;
  if (latest?.number !== state.revision || latest.status !== "deployed") return undefined;
  if (state.installedAt && state.installedAt !== installedAt(latest)) return undefined;
  if (inputs.fluxRelease && (await findFluxRelease(client, inputs.fluxRelease, inputs))) return undefined;
  return parseManifest(recordOf(latest).manifest, inputs.namespace);
}

function stateOf(inputs: ReleaseInputs, cluster: ClusterId, revision: Revision): ReleaseState {
  return storable({ ...inputs, cluster, revision: revision.number, installedAt: installedAt(revision) });
}

async function apply(
  client: KubeClient,
  inputs: ReleaseInputs,
  cluster: ClusterId,
  recordedRevision?: number,
): Promise<ReleaseState> {
  const { isNew, failure } = await upgrade(client, inputs, recordedRevision);
  const after = latestOf(await readHistory(client, inputs));
  if (!after || (failure !== undefined && !(isNew && after.author === inputs.holder))) {
    throw new MusterError(failure ?? `The release ${idOf(inputs)} was uninstalled by someone else. Run up again.`);
  }
  const state = stateOf(inputs, cluster, after);
  // With these fields the engine records the release all the same, so that a destroy removes it.
  const recorded = (message: string): Error =>
    Object.assign(new MusterError(message), { id: idOf(inputs), properties: state, reasons: [message] });
  if (failure !== undefined) throw recorded(failure);
  console.log(progressLine(inputs.name, `is at revision ${state.revision}`));
  const manifest = parseManifest(recordOf(after).manifest, inputs.namespace);
  await waitForServices(client, manifest, inputs.timeoutSeconds).catch((error) => {
    throw recorded(messageOf(error));
  });
  return state;
}
