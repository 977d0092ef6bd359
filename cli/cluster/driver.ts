import { join } from "node:path";
import { clusterInventory } from "../../components/cluster/inventory";
import type { ClusterOutputs } from "../../components/cluster/outputs";
import { messageOf, MusterError } from "../../lib/errors";
import type { ClusterSpec } from "../../stacks/cluster/spec";
import type { Driver, UpRun } from "../driver-interface";
import { Progress, say } from "../progress";
import { connectToCluster, oneLine } from "./api";
import { findConsoleUrl } from "./console-url";
import { gatherBootstrapLogs } from "./gather";
import { BOOTSTRAP, INSTALL, type Milestone } from "./milestones";
import { showStages } from "./show";
import { MilestoneMissed, waitFor } from "./wait";

const BUNDLE = "log-bundle-bootstrap.tar.gz";

export const clusterDriver: Driver<ClusterSpec> = {
  waits: ["address", "bootstrap", "install"],
  login: () => ({ isUnpinned: true }),
  showEvents: showStages,
  stages: { vnet: / openshift-vnet-/, bootstrap: / openshift-bootstrap-/, cluster: / openshift-cluster-/ },
  removedBy: ({ plan }, _name, stage) =>
    stage === "bootstrap" && !plan.wantsBootstrap ? { path: "bootstrap", after: false } : undefined,

  async up(run) {
    const { spec, files, wait, interrupt } = run;
    const { identity, platformName, masters, assetsFolder, wantsBootstrap, timeoutSeconds, backend } =
      spec.surveyedPlan();
    const waitsForCluster = wait === "install" || (wait === "bootstrap" && wantsBootstrap);
    const read = waitsForCluster ? connectToCluster(spec.plan, wait, interrupt) : undefined;
    say(`Cluster ${identity.infraId} on ${platformName}, with a control plane of ${masters}.`);
    const progress = new Progress();
    const update = async (wanted: ClusterSpec): Promise<ClusterOutputs> => {
      files.withdrawInventory();
      const outputs = await run.update<ClusterOutputs>(wanted, {
        onEvent: showStages(progress),
        note: (line) => progress.note(line),
      });
      // The inventory is written before the wait too, so that one can log in to a bootstrap that never completes.
      files.writeUnpinned(outputs.hosts, clusterInventory(outputs.hosts));
      return outputs;
    };
    const reach = (milestone: Milestone, advise: () => Promise<string>): Promise<void> =>
      waitFor(milestone, read!, {
        timeoutSeconds,
        onProgress: progress.update.bind(progress),
        signal: interrupt,
      }).catch(async (error: unknown) => {
        if (!(error instanceof MilestoneMissed)) throw error;
        throw new MusterError(`${error.message}\n${await advise()}`);
      });

    let outputs = await update(spec);
    for (const line of (await backend.notes?.(outputs)) ?? []) progress.note(line);
    if (read && !outputs.memory.bootstrapRemoved) {
      const stays = "The bootstrap machine is still there: run this again to wait on.";
      await reach(BOOTSTRAP, async () => `${await saveLogs(run, outputs, progress)}\n${stays}`);
      outputs = await update(spec.withoutBootstrap());
    }
    if (wait === "install")
      await reach(INSTALL, () => Promise.resolve("The install goes on: run this again to wait on."));

    const stage = outputs.memory.bootstrapRemoved ? "has been removed" : "stays until muster up --wait bootstrap";
    const consoleUrl = wait === "install" && (await findConsoleUrl(read!, identity));
    say(`Ready: ${outputs.apiUrl}. The bootstrap stage ${stage}.`);
    if (consoleUrl)
      say(
        `Console: ${consoleUrl}\nThe password of kubeadmin is in ${join(assetsFolder, "auth", "kubeadmin-password")}.`,
      );
  },
};

/** Returns the sentence that says where the bootstrap machine's logs are, or why there are none. */
async function saveLogs(
  { spec, files, interrupt }: UpRun<ClusterSpec>,
  outputs: ClusterOutputs,
  progress: Progress,
): Promise<string> {
  const target = spec.surveyedPlan().backend.bootstrapSsh?.(outputs);
  if (!target) return "Its logs were not gathered, since SSH is closed. bootstrapMachine.sshSourceRanges opens it.";
  progress.update("bootstrap", "is asked for its logs");
  try {
    files.saveDiagnostic(BUNDLE, await gatherBootstrapLogs(target, spec.plan.env, interrupt));
    return `The bootstrap machine's logs are in ${join(files.diagnostics, BUNDLE)}. They may hold secrets.`;
  } catch (error) {
    const fix = "Give ssh-agent the install-config's key, or see openshift-install gather bootstrap";
    return `The logs of ${target.address} could not be gathered (${oneLine(messageOf(error))}). ${fix}.`;
  }
}
