import type { dynamic } from "@pulumi/pulumi";
import { messageOf, MusterError } from "../../lib/errors";
import { findOnPath } from "../../lib/files";
import { KubeClient } from "../../lib/kube/client";
import type { KubeSource } from "../../lib/kube/kubeconfig";
import { collectionPath, type LiveObject } from "../../lib/kube/objects";
import { progressLine } from "../../lib/progress-line";
import { hasUnknowns, storable } from "../stored";
import { digest } from "../names";
import type { Chart } from "./chart";
import { findFluxRelease, retireFluxRelease, type Named } from "./flux";
import { helm, NO_HELM } from "./helm";
import { deleteJob, unfinishedHooks } from "./jobs";

export interface ReleaseInputs extends Named {
  connection?: KubeSource;
  chart: Chart;
  /** JSON text, because the engine drops the nulls of a map. */
  values: string;
  immutableJobs: string[];
  fluxRelease?: Named;
  timeoutSeconds: number;
}

export interface ReleaseState extends ReleaseInputs {
  revision: number;
}

interface Revision {
  number: number;
  status: string;
  secret: string;
}

/**
 * A Helm release, through `helm upgrade --install`. The provider's own Release cannot take one over without importing
 * its values into plain state, misses edits to a local chart, and in some versions drops nulls.
 */
export const releaseProvider: dynamic.ResourceProvider<ReleaseInputs, ReleaseState> = {
  check: () => Promise.resolve(findOnPath("helm") ? {} : { failures: [{ property: "", reason: NO_HELM }] }),

  async diff(_id, state, inputs) {
    const replaces = (["name", "namespace"] as const).filter((key) => state[key] !== inputs[key]);
    if (replaces.length > 0) return { changes: true, replaces, deleteBeforeReplace: true };
    if (hasUnknowns(inputs)) return { changes: true };
    return { changes: !sameConnection(state, inputs) || !(await isCurrent(state, inputs)) };
  },

  create: async (inputs) => ({ id: idOf(inputs), outs: await apply(inputs) }),

  update: async (_id, state, inputs) => ({
    outs: (await isCurrent(state, inputs)) ? storable({ ...inputs, revision: state.revision }) : await apply(inputs),
  }),

  async delete(_id, { connection, name, namespace, timeoutSeconds }) {
    const flags = [`--namespace=${namespace}`, `--timeout=${timeoutSeconds}s`, "--ignore-not-found"];
    await helm(connection, ["uninstall", name, ...flags]);
    console.log(progressLine(name, "was uninstalled"));
  },
};

function idOf({ name, namespace }: Named): string {
  return `${namespace}/${name}`;
}

function sameConnection(a: ReleaseInputs, b: ReleaseInputs): boolean {
  return digest(a.connection ?? {}, 64) === digest(b.connection ?? {}, 64);
}

/** Whether the cluster runs the revision that was made from these very inputs, and Flux has not come back for it. */
async function isCurrent(state: ReleaseState, inputs: ReleaseInputs): Promise<boolean> {
  const content = ({ chart, values }: ReleaseInputs): string => digest([chart.digest, JSON.parse(values)], 64);
  if (content(state) !== content(inputs)) return false;
  const client = KubeClient.connect(inputs.connection);
  const latest = await latestRevision(client, inputs);
  if (latest?.number !== state.revision || latest.status !== "deployed") return false;
  return !inputs.fluxRelease || !(await findFluxRelease(client, inputs.fluxRelease, inputs));
}

async function latestRevision(client: KubeClient, { name, namespace }: Named): Promise<Revision | undefined> {
  const { items } = await client.list<LiveObject>(collectionPath("v1", "secrets", namespace), {
    labelSelector: `owner=helm,name=${name},status!=superseded`,
  });
  const revisions = items.map(({ metadata: { labels = {}, name: secret } }) => ({
    number: Number(labels.version),
    status: labels.status ?? "",
    secret,
  }));
  return revisions.sort((a, b) => b.number - a.number)[0];
}

async function apply(inputs: ReleaseInputs): Promise<ReleaseState> {
  const { connection, name, namespace, values, fluxRelease, timeoutSeconds } = inputs;
  const client = KubeClient.connect(connection);
  const say = (text: string): void => console.log(progressLine(name, text));
  const flags = await upgradeFlags(client, inputs);
  const upgrade = (...extra: string[]): Promise<string> =>
    helm(connection, ["upgrade", name, ...flags, ...extra, ...inputs.chart.args], values);

  // Whatever can be found wrong is found before Flux lets go and before a Job is deleted.
  const flux = fluxRelease && (await findFluxRelease(client, fluxRelease, inputs));
  requireIdle(await latestRevision(client, inputs), inputs);
  await upgrade("--dry-run=server").catch((error) => {
    throw new MusterError(`Helm refused the release ${idOf(inputs)}, and nothing was changed:\n${messageOf(error)}`);
  });
  if (flux) {
    await retireFluxRelease(client, flux, timeoutSeconds);
    say(`retired the Flux HelmRelease ${idOf(fluxRelease)}`);
  }
  const before = await latestRevision(client, inputs);
  for (const job of before ? inputs.immutableJobs : []) {
    if (await deleteJob(client, namespace, job, timeoutSeconds)) say(`deleted the Job ${job}`);
  }

  say(before ? `upgrading from revision ${before.number}` : "installing");
  const failure = await upgrade().then(() => undefined, messageOf);
  const after = await latestRevision(client, inputs);
  const state = storable({ ...inputs, revision: after?.number ?? 0 });
  if (failure === undefined) return (say(`is at revision ${state.revision}`), state);
  const message = [`The release ${idOf(inputs)} failed:`, failure, ...(await advice(client, namespace, failure))];
  const error = new MusterError(message.join("\n"));
  // With these fields the engine records what a failed install has left, so that a destroy removes it.
  throw after && !before
    ? Object.assign(error, { id: idOf(inputs), properties: state, reasons: [error.message] })
    : error;
}

/** No --wait: Helm would wait for the pods before it runs the hooks that the pods are waiting for. */
async function upgradeFlags(client: KubeClient, inputs: ReleaseInputs): Promise<string[]> {
  const { connection, namespace, timeoutSeconds } = inputs;
  const isHelm3 = (await helm(connection, ["version", "--short"])).startsWith("v3.");
  // An account that may not read namespaces may not create one either, and Helm would try even if it is there.
  const lacksNamespace = await client.get(`${collectionPath("v1", "namespaces")}/${namespace}`).then(
    (found) => !found,
    () => false,
  );
  return [
    "--install",
    "--reset-values",
    "--values=-",
    `--namespace=${namespace}`,
    `--timeout=${timeoutSeconds}s`,
    ...(lacksNamespace ? ["--create-namespace"] : []),
    // Helm 4's server-side apply would conflict with the fields that Flux owns.
    ...(isHelm3 ? [] : ["--server-side=false"]),
  ];
}

function requireIdle(latest: Revision | undefined, release: Named): void {
  if (!latest?.status.startsWith("pending-")) return;
  throw new MusterError(
    `The release ${idOf(release)} is ${latest.status}: another run is at work on it, or was cut off. ` +
      `If none is running, drop the unfinished revision: kubectl delete secret -n ${release.namespace} ${latest.secret}`,
  );
}

async function advice(client: KubeClient, namespace: string, failure: string): Promise<string[]> {
  if (failure.includes("field is immutable")) return ["If that is a Job, list it under immutableJobs."];
  const hooks = await unfinishedHooks(client, namespace);
  return hooks.map((job) => `The hook Job ${job} has not succeeded. See: kubectl logs -n ${namespace} job/${job}`);
}
