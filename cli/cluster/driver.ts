import { clusterInventory } from "../../components/cluster/inventory";
import type { ClusterOutputs } from "../../components/cluster/outputs";
import type { ClusterSpec } from "../../stacks/cluster/spec";
import type { Driver } from "../driver-interface";
import { Progress, say } from "../progress";
import { connectToCluster, waitForBootstrap } from "./bootstrap-complete";
import { showStages } from "./show";

export const clusterDriver: Driver<ClusterSpec> = {
  waits: ["address", "bootstrap"],
  login: () => ({ isUnpinned: true }),
  showEvents: showStages,
  stages: { vnet: / openshift-vnet-/, bootstrap: / openshift-bootstrap-/, cluster: / openshift-cluster-/ },
  removedBy: ({ plan }, _name, stage) =>
    stage === "bootstrap" && !plan.wantsBootstrap ? { path: "bootstrap", after: false } : undefined,

  async up(run) {
    const { spec, files, wait, interrupt } = run;
    const { identity, platformName, masters, wantsBootstrap, timeoutSeconds } = spec.plan;
    const api = wait === "bootstrap" && wantsBootstrap ? connectToCluster(spec.plan) : undefined;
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

    let outputs = await update(spec);
    if (api && !outputs.memory.bootstrapRemoved) {
      const onProgress = (text: string): void => progress.update("api", text);
      await waitForBootstrap(api, { timeoutSeconds, onProgress, signal: interrupt });
      outputs = await update(spec.withoutBootstrap());
    }
    const stage = outputs.memory.bootstrapRemoved ? "has been removed" : "stays until muster up --wait bootstrap";
    say(`Ready: ${outputs.apiUrl}. The bootstrap stage ${stage}.`);
  },
};
