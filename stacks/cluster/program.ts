import * as pulumi from "@pulumi/pulumi";
import type { ClusterMemory } from "../../components/cluster/memory";
import { recallCluster, StagedCluster } from "../../components/cluster/staged-cluster";
import { faultsError, type Locate } from "../../lib/faults";
import type { Env } from "../../lib/process";
import type { ClusterPlan } from "./plan";

interface Run {
  /** Throws what is wrong with the spec, for a stack that remembers this. */
  plan(earlier: ClusterMemory | undefined): ClusterPlan;
  /** What the CLI has made of the state. A program by itself can read only the outputs of an update that succeeded. */
  surveyedMemory?: ClusterMemory;
  env: Env;
  /** Reads bootstrap.ign, if the spec wants that stage. */
  bootstrapIgnition(): string | undefined;
  locate: Locate;
}

/** The component's name in every stack. */
const RESOURCE = "openshift";

export async function clusterProgram(run: Run): Promise<Record<string, unknown>> {
  const { locate } = run;
  const earlier = (await recallCluster()) ?? run.surveyedMemory;
  const { identity, masterIgnition, masters, protect, backend, remembered, contradictions } = run.plan(earlier);
  const bootstrapIgnition = earlier?.bootstrapRemoved ? undefined : run.bootstrapIgnition();
  for (const fault of contradictions) void pulumi.log.warn(faultsError([fault], locate).message);
  const built = backend.build(run.env);
  const platform = { ...built.platform, assets: { memory: remembered, contradictions: () => [] } };
  const { apiUrl, internalApiUrl, ids, addresses, inventory, hosts, memory } = new StagedCluster(
    RESOURCE,
    { identity, platform, bootstrapIgnition, masterIgnition, masters, earlier, protect, locate },
    { providers: built.providers },
  );
  return { apiUrl, internalApiUrl, ids, ...(addresses && { addresses }), inventory, hosts, memory };
}
