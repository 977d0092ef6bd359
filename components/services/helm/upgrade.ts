import { messageOf, MusterError } from "../../../lib/errors";
import { Refused, type KubeClient } from "../../../lib/kube/client";
import type { KubeSource } from "../../../lib/kube/kubeconfig";
import { collectionPath } from "../../../lib/kube/objects";
import { progressLine } from "../../../lib/progress-line";
import { isSameOrigin } from "../../kubernetes/holder";
import type { Data } from "../../../lib/merge";
import type { Chart } from "./chart";
import { combine } from "../../../lib/combine";
import { findFluxRelease, retireFluxRelease, type Named } from "./flux";
import { helm } from "./helm";
import { authorFlag, idOf, isPending, latestOf, markInterrupted, readHistory } from "./history";
import { recordOf, runningOf, wasInterrupted, type ReleaseRecord, type Revision } from "./history";
import { deleteHookJobs, deleteJob, unfinishedHooks } from "./jobs";
import { parseManifest } from "./manifest";
import { lastAuthored } from "./ownership";
import { findSelectorConflicts } from "./selectors";
import { busyError, uninstall, type ReleaseTarget } from "./uninstall";

export interface ReleaseInputs extends ReleaseTarget {
  connection?: KubeSource;
  chart: Chart;
  /** JSON text, because the engine drops the nulls of a map. */
  values: string;
  /** Each is JSON text. See `helmKeys.presets`. */
  presets?: string[];
  immutableJobs: string[];
  fluxRelease?: Named;
}

export interface Outcome {
  /** Whether there was no release before. */
  isNew: boolean;
  /** Why Helm failed, if it did. */
  failure?: string;
}

type RunHelm = (values: string, ...flags: string[]) => Promise<string>;

/** Installs or upgrades the release. `recordedRevision` is the state's. It throws only before Helm has begun. */
export async function upgrade(client: KubeClient, inputs: ReleaseInputs, recordedRevision?: number): Promise<Outcome> {
  const { name, namespace, holder, fluxRelease, timeoutSeconds } = inputs;
  const say = (text: string): void => console.log(progressLine(name, text));

  // All checks run before the Flux HelmRelease or a Job is deleted, so that a refusal changes nothing.
  const flux = fluxRelease && (await findFluxRelease(client, fluxRelease, inputs));
  let history = await recover(client, inputs, recordedRevision !== undefined, say);
  const run = await prepareHelm(client, inputs, history);
  const running = runningOf(history);
  const isTakeover = !isSameOrigin(running?.author, holder) && running?.number !== recordedRevision;
  const values = await chooseValues(client, inputs, run, running, isTakeover);
  if (flux) {
    await retireFluxRelease(client, flux, timeoutSeconds);
    say(`retired the Flux HelmRelease ${idOf(fluxRelease)}`);
    history = await readHistory(client, inputs);
  }
  const before = latestOf(history);
  if (before && wasInterrupted(before)) await deleteHookJobs(client, [before], inputs);
  for (const job of before ? inputs.immutableJobs : []) {
    if (await deleteJob(client, namespace, job, timeoutSeconds)) say(`deleted the Job ${job}`);
  }

  say(before && !isInterruptedInstall(history) ? `upgrading from revision ${before.number}` : "installing");
  const failure = await run(values, authorFlag(holder, history)).then(() => undefined, messageOf);
  if (failure === undefined) return { isNew: !before };
  const lines = [`The release ${idOf(inputs)} failed:`, failure, ...(await advice(client, namespace, failure))];
  return { isNew: !before || isInterruptedInstall(history), failure: lines.join("\n") };
}

/** Closes a revision that a killed run of this stack left unfinished, and refuses anyone else's. Returns the history. */
async function recover(
  client: KubeClient,
  inputs: ReleaseInputs,
  isRecorded: boolean,
  say: (text: string) => void,
): Promise<Revision[]> {
  const history = await readHistory(client, inputs);
  const [latest] = history;
  if (latest && isPending(latest)) {
    if (!isSameOrigin(latest.author, inputs.holder)) throw busyError(inputs, latest);
    await markInterrupted(client, latest);
    say(`goes on from revision ${latest.number}, which was interrupted`);
  } else if (latest?.status === "uninstalling") {
    if (!isRecorded && !isSameOrigin(lastAuthored(history)?.author, inputs.holder)) throw busyError(inputs, latest);
    await uninstall(client, inputs);
    say("finished an uninstall that was interrupted");
  } else {
    return history;
  }
  return readHistory(client, inputs);
}

function isInterruptedInstall(history: Revision[]): boolean {
  return history.length > 0 && history.every(wasInterrupted);
}

/** Returns the upgrade command. It has no --wait, since Helm would wait for the pods before it runs the hooks that the pods are waiting for. */
async function prepareHelm(client: KubeClient, inputs: ReleaseInputs, history: Revision[]): Promise<RunHelm> {
  const { name, namespace, chart, timeoutSeconds } = inputs;
  const isHelm3 = (await helm(client.context, ["version", "--short"])).startsWith("v3.");
  // An account that may not read namespaces may not create one either, and Helm would try even if it is there.
  const lacksNamespace = await client.get(`${collectionPath("v1", "namespaces")}/${namespace}`).then(
    (found) => !found,
    (error: Error) => (error instanceof Refused && error.status === 403 ? false : Promise.reject(error)),
  );
  const args = [
    // An upgrade would skip the hooks that only an install runs.
    ...(isInterruptedInstall(history) ? ["install", "--replace"] : ["upgrade", "--install", "--reset-values"]),
    name,
    "--values=-",
    `--namespace=${namespace}`,
    `--timeout=${timeoutSeconds}s`,
    ...(lacksNamespace ? ["--create-namespace"] : []),
    // Helm 4's server-side apply would conflict with the fields that Flux owns.
    ...(isHelm3 ? [] : ["--server-side=false"]),
  ];
  return (values, ...flags) => helm(client.context, [...args, ...flags, ...chart.args], values);
}

/** The values over the first preset whose dry run keeps the live selectors. */
async function chooseValues(
  client: KubeClient,
  inputs: ReleaseInputs,
  run: RunHelm,
  revision: Revision | undefined,
  isTakeover: boolean,
): Promise<string> {
  const { namespace, presets = [] } = inputs;
  const over = (preset: string): string =>
    JSON.stringify(combine(JSON.parse(preset) as Data, JSON.parse(inputs.values) as Data));
  const running = parseManifest(revision && recordOf(revision).manifest, namespace);
  let fewest: string[] | undefined;
  for (const values of new Set(presets.length > 0 ? presets.map(over) : [inputs.values])) {
    const rendered = parseManifest(await render(inputs, run, values), namespace);
    const conflicts = await findSelectorConflicts(client, { running, rendered, isTakeover });
    if (conflicts.length === 0) return values;
    if (!fewest || conflicts.length < fewest.length) fewest = conflicts;
  }
  throw new MusterError(
    [
      `The selectors of the release ${idOf(inputs)} do not fit the live ones, and nothing was changed:`,
      ...fewest!.map((line) => `  ${line}`),
      `Set the values that give the live labels; see: helm get values -n ${namespace} ${inputs.name}. ` +
        "Or delete those objects first, which takes them out of service until the next up.",
    ].join("\n"),
  );
}

async function render(release: Named, run: RunHelm, values: string): Promise<string | undefined> {
  const refusal = (why: string): Error =>
    new MusterError(`Helm refused the release ${idOf(release)}, and nothing was changed:\n${why}`);
  const output = await run(values, "--dry-run=server", "--output=json").catch((error) => {
    throw refusal(messageOf(error));
  });
  try {
    // Pulling a chart from a registry prints lines before it.
    return (JSON.parse(output.slice(output.search(/^\{/m))) as ReleaseRecord).manifest;
  } catch {
    // The parser's own message would quote the output, which holds the values.
    throw refusal("Its dry run printed no JSON. Check that helm is Helm 3.13 or later.");
  }
}

async function advice(client: KubeClient, namespace: string, failure: string): Promise<string[]> {
  // Helm passes on the API server's refusal only as text.
  if (failure.includes("field is immutable")) return ["If that is a Job, list it under immutableJobs."];
  const hooks = await unfinishedHooks(client, namespace);
  return hooks.map((job) => `The hook Job ${job} has not succeeded. See: kubectl logs -n ${namespace} job/${job}`);
}
