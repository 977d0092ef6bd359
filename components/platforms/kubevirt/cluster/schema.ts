import { z } from "zod";
import { parseDuration } from "../../../../lib/duration";
import { number, setting, strictMap, text } from "../../../../lib/schema";
import { clusterKeys, controlPlaneKeys } from "../../../cluster/schema";
import { machineKeys } from "../../../fleet/schema";
import { machineOptions, networkKeys, storage } from "../machine/schema";

const { imagePullSecret, labels, nodeSelector, tolerations, addressNetwork } = machineOptions;
const { cpu, memory } = machineKeys;
const networks = z.array(strictMap(networkKeys)).optional().describe(machineOptions.networks.description!);

export const sharedKeys = {
  image: text.describe("RHCOS as a containerDisk image."),
  private: setting(z.boolean(), false, "Whether the api and ingress Services are ClusterIPs, not LoadBalancers."),
  ingress: z
    .boolean()
    .optional()
    .describe(
      "Whether there is a Service for *.apps. Default: true for a cluster that is built from its install-config.",
    ),
  ...{ imagePullSecret, labels, nodeSelector, tolerations, networks, addressNetwork },
};

export const masterKeys = {
  cpu: setting(cpu.unwrap(), 4, "A number of cores, or a topology."),
  memory: setting(memory.unwrap(), "16Gi"),
  diskSizeGB: setting(number, 120),
  storageClass: storage.storageClass,
  accessMode: storage.accessMode,
};

export const workerKeys = {
  count: setting(number, 0, "The install-config's compute.replicas is the least."),
  ...masterKeys,
  cpu: setting(cpu.unwrap(), 2, "A number of cores, or a topology."),
  memory: setting(memory.unwrap(), "8Gi"),
  storageClass: text.optional().describe("Default: the control plane's."),
  accessMode: storage.accessMode.describe("Default: the control plane's."),
};

const workers = strictMap(workerKeys).optional().describe("VMs that boot from worker.ign.");

/** The installer's size on Azure. A containerDisk has 16 GiB, which the release's images can fill. */
export const BOOTSTRAP_DISK_GB = 100;

const bootstrapMachine = strictMap({
  cpu: cpu.describe("Default: the control plane's."),
  memory: memory.describe("Default: the control plane's."),
  diskSizeGB: number
    .optional()
    .describe(
      `Default: ${BOOTSTRAP_DISK_GB} for a cluster that is built from its install-config, else a containerDisk.`,
    ),
  sshSourceRanges: z.array(text).optional().describe("Where SSH may come from. Default: nowhere."),
}).optional();

/** The keys that a spec has in another form: as `timeout`, and as the variable MUSTER_SSH_PORT. */
export const libraryKeys = {
  /** How long a stage's machines may take to get their addresses. */
  timeoutSeconds: setting(number, parseDuration(clusterKeys.timeout.fallback)!),
  /** The port that the inventory gives each machine. */
  sshPort: number.optional(),
};

/** The settings of `kubeVirt()`. */
export const settingsSchema = strictMap({
  namespace: text,
  ...sharedKeys,
  controlPlane: strictMap(masterKeys).optional(),
  workers,
  bootstrapMachine,
  ...libraryKeys,
});

export const specSchema = strictMap({
  ...clusterKeys,
  platform: z.literal("kubevirt"),
  namespace: text.optional().describe("Default: POD_NAMESPACE, else the kubeconfig's."),
  ...sharedKeys,
  controlPlane: strictMap({ ...controlPlaneKeys, ...masterKeys }).optional(),
  workers,
  bootstrapMachine,
});

export type KubeVirtClusterSettings = z.output<typeof settingsSchema>;
