import { z } from "zod";
import { setting, strictMap, text } from "../../../../lib/schema";
import { viaKey } from "../../../fleet/reach/via";
import {
  fleetKeys,
  machineFileKeys,
  machineKeys,
  machinesOf,
  specKeys,
  sshFileKeys,
  sshKeys,
} from "../../../fleet/schema";
import { installSchema } from "../install/schema";
import { machineOptions } from "../machine/schema";
import { playbookSchema, playbookSpecSchema } from "../playbook/schema";

export const ROUTES = ["apiserver", "nodePort"] as const;

const via = viaKey(
  ROUTES,
  "How this machine reaches the hosts. --via wins over it. Default: direct, or apiserver where only that lets a login through.",
);

export const kubeVirtKeys = {
  namespace: text.optional().describe("Default: POD_NAMESPACE, else the kubeconfig's."),
  owner: z
    .union([z.literal(false), strictMap({ name: text, uid: text })], "must be false, or a map of a pod's name and uid")
    .optional()
    .describe("The pod whose deletion removes the fleet, or false. Default: the pod in POD_NAME and POD_UID."),
  addressBy: setting(
    z.enum(["ip", "service"]),
    "ip",
    "service gives each host a Service and puts its DNS name into the inventory.",
  ),
  clusterDomain: setting(text, "cluster.local"),
  inventoryConfigMap: text
    .optional()
    .describe("The name of a ConfigMap to publish the inventory and the host keys in."),
  waitForKubeVirt: text
    .optional()
    .describe("How long to wait for a KubeVirt that others install. Default: not at all."),
};

/** The arguments of `VmFleet`. */
export const fleetSchema = strictMap({
  ...fleetKeys,
  ssh: strictMap({ ...sshKeys, via }).optional(),
  ...kubeVirtKeys,
  playbook: playbookSchema.optional(),
  ...machinesOf(machineOptions),
});

const ownSpecKeys = {
  ...kubeVirtKeys,
  playbook: playbookSpecSchema.optional().describe("Runs as a Job in the cluster once the hosts have their addresses."),
  install: installSchema.optional().describe("Installs KubeVirt first, and removes it last."),
};

const ownMachineKeys = Object.fromEntries(
  Object.entries(machineOptions).filter(([key]) => key === "cpu" || !(key in machineKeys || key === "image")),
);

const SECTION_HELP = "The keys that only KubeVirt has. They are also valid beside it, in a spec for no other platform.";

export const fleetSpecSchema = strictMap({
  ...specKeys,
  ssh: strictMap({ ...sshKeys, ...sshFileKeys, via }).optional(),
  platform: setting(z.literal("kubevirt"), "kubevirt"),
  ...ownSpecKeys,
  kubevirt: strictMap({ ...ownSpecKeys, ssh: strictMap({ via }).optional() })
    .optional()
    .describe(SECTION_HELP),
  ...machinesOf({
    ...machineOptions,
    ...machineFileKeys,
    kubevirt: strictMap(ownMachineKeys).optional().describe(SECTION_HELP),
  }),
});

export type FleetSettings = z.output<typeof fleetSchema>;
export type FleetSpecSettings = z.output<typeof fleetSpecSchema>;
