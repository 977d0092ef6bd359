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
  private: setting(z.boolean(), false, "Whether the api Service is a ClusterIP, not a LoadBalancer."),
  ...{ imagePullSecret, labels, nodeSelector, tolerations, networks, addressNetwork },
};

export const masterKeys = {
  cpu: setting(cpu.unwrap(), 4, "A number of cores, or a topology."),
  memory: setting(memory.unwrap(), "16Gi"),
  diskSizeGB: setting(number, 120),
  storageClass: storage.storageClass,
  accessMode: storage.accessMode,
};

const bootstrapMachine = strictMap({
  cpu: cpu.describe("Default: the control plane's."),
  memory: memory.describe("Default: the control plane's."),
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
  bootstrapMachine,
  ...libraryKeys,
});

export const specSchema = strictMap({
  ...clusterKeys,
  platform: z.literal("kubevirt"),
  namespace: text.optional().describe("Default: POD_NAMESPACE, else the kubeconfig's."),
  ...sharedKeys,
  controlPlane: strictMap({ ...controlPlaneKeys, ...masterKeys }).optional(),
  bootstrapMachine,
});

export type KubeVirtClusterSettings = z.output<typeof settingsSchema>;
