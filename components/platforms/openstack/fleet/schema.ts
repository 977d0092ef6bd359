import { z } from "zod";
import { setting, text } from "../../../../lib/schema";

export const fleetKeys = {
  cloud: text
    .optional()
    .describe("The entry of clouds.yaml. Default: OS_CLOUD, the OS_* variables, or the only entry."),
  region: text.optional().describe("Default: OS_REGION_NAME, or the entry's."),
  network: text.optional().describe("The name or id of a network of yours. Default: a new one, with a router."),
  subnet: text.optional().describe("The name or id of one of that network's subnets. Default: Neutron's choice."),
  floatingIps: z
    .boolean()
    .optional()
    .describe(
      "Whether each host is reached at a floating IP. Default: in a new network, or if externalNetwork is set.",
    ),
  externalNetwork: text
    .optional()
    .describe(
      "The name or id of the network of the router and the floating IPs. Default: the cloud's only or default one.",
    ),
  cidr: setting(text, "192.168.208.0/20", "The range of a new network."),
  dnsServers: z.array(text).optional().describe("The name servers of a new network. Default: the cloud's."),
  securityGroups: z
    .array(text)
    .optional()
    .describe("The names or ids of groups of yours. Default: a new one that opens SSH to ssh.allow."),
};

export const machineKeys = {
  availabilityZone: text.optional().describe("Default: Nova's choice."),
  volumeType: text.optional().describe("For the scratch disks, and a root disk that is a volume. Default: Cinder's."),
  spot: z
    .literal(false)
    .optional()
    .describe("OpenStack has no spot capacity. With this, a machine that has spot: true gets ordinary servers here."),
  configDrive: setting(
    z.boolean(),
    true,
    "Gives the boot data as a disk. With false it comes from the metadata service.",
  ),
};

/** The keys that a program may give as outputs. */
export const LATE_KEYS = ["network", "subnet", "externalNetwork", "securityGroups"] as const;

export type FleetSettings = z.output<z.ZodObject<typeof fleetKeys>>;
export type MachineSettings = z.output<z.ZodObject<typeof machineKeys>>;
export type LateKey = (typeof LATE_KEYS)[number];

export function hasFloatingIps(settings: {
  network?: unknown;
  floatingIps?: boolean;
  externalNetwork?: unknown;
}): boolean {
  return settings.floatingIps ?? (settings.network === undefined || settings.externalNetwork !== undefined);
}
