import { delimiter } from "node:path";
import type { StoredState } from "../../../../lib/stored-state";
import { AzureSandbox } from "../../../../sandbox/azure/azure";
import { scratchFolder } from "../../../support/files";
import { TestCluster } from "../../cluster/cluster";
import { bicepFindings } from "../../support/bicep";
import { Job, useSandbox } from "../../support/job";
import { inCloud } from "./fixture";

export const NO_STATE: StoredState = { resources: [], pendingCreates: [] };
export const SMALL = {
  controlPlane: { count: 1 },
  image: { vhd: null, marketplace: { publisher: "redhat", offer: "rh-ocp", sku: "rh-ocp", version: "1.0.0" } },
};

export const names = (list: { name: string }[]) => list.map(({ name }) => name).sort();
export const descriptions = (list: { description: string }[]) => list.map(({ description }) => description);
export const plainUp = ({ job }: TestCluster, ...args: string[]) =>
  job.pulumi("up", "--yes", "--skip-preview", ...args);

/**
 * Makes clusters in two Azures of the calling file's own, beside the shared sandbox, so that the file starts no API
 * server. At the end Bicep checks all that they were sent.
 */
export function useAzure() {
  const newJob = useSandbox();
  const azure = new AzureSandbox(scratchFolder());
  const bin = scratchFolder();
  let started: ReturnType<AzureSandbox["start"]> | undefined;
  afterAll(async () => {
    await azure.stop();
    expect(await bicepFindings([...azure.public.writes, ...azure.stamp.writes])).toEqual([]);
  });

  return async (example: string, name: string, changes?: object) => {
    const { sandbox, namespace, folder, env } = await newJob({ pod: false });
    const own = await (started ??= azure.start(sandbox.controlPlane.tls(), bin, env));
    const job = new Job({ ...sandbox, azure }, namespace, folder, { ...env, ...own, PATH: bin + delimiter + env.PATH });
    return new TestCluster(job, example, name, changes);
  };
}

/** Does what the cloud provider does for a Service, and returns a check that it is all still there. */
export function addIngress(cluster: TestCluster, which: "public" | "stamp") {
  const { cloud, id, get } = inCloud(cluster, which);
  const [balancer, group] = [`loadBalancers/${cluster.infraId}`, `networkSecurityGroups/${cluster.infraId}-nsg`];
  const { properties } = get(`Network/${balancer}`);
  properties.loadBalancingRules.push({ name: "ingress", properties: { protocol: "Tcp", frontendPort: 443 } });
  properties.probes.push({ name: "ingress", properties: { protocol: "Tcp", port: 30000 } });
  cloud.seed(id(`Network/${balancer}`), properties);
  cloud.seed(id(`Network/${group}/securityRules/ingress`), {
    priority: 500,
    protocol: "Tcp",
    access: "Allow",
    direction: "Inbound",
  });
  return () => {
    const { loadBalancingRules, probes } = get(`Network/${balancer}`).properties;
    expect(names(loadBalancingRules)).toEqual(["api-internal-v4", "ingress"]);
    expect(names(probes)).toEqual(["api-internal-probe", "ingress"]);
    expect(names(get(`Network/${group}`).properties.securityRules)).toEqual(
      expect.arrayContaining(["apiserver_in", "ingress"]),
    );
  };
}
