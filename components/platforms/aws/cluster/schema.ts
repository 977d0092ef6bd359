import { z } from "zod";
import { number, setting, strictMap, text } from "../../../../lib/schema";
import type { WithInputs } from "../../../cluster/arguments";
import { clusterKeys, controlPlaneKeys } from "../../../cluster/schema";
import { regionName } from "../connection/region";

const texts = z.array(text);

export const SUBNET_ROLES = [
  "ClusterNode",
  "EdgeNode",
  "BootstrapNode",
  "IngressControllerLB",
  "ControlPlaneExternalLB",
  "ControlPlaneInternalLB",
] as const;

const subnet = z.union([z.string(), strictMap({ id: text, roles: z.array(z.enum(SUBNET_ROLES)).optional() })], {
  error: "must be a subnet's id, or a map of id and roles",
});

const identityKeys = {
  iamRole: text.optional().describe("The name of a role of your own. Default: the assets', else a new one."),
  iamProfile: text.optional().describe("The name of an instance profile of your own, in place of iamRole."),
};

export const machineKeys = {
  size: setting(text, "m6i.xlarge", "The instance type, unless the assets name one."),
  zones: texts.optional().describe("Taken in turn. Default: the assets', else network.zones."),
  diskSizeGB: setting(number, 120),
  diskType: setting(z.enum(["gp3", "gp2", "io1", "io2"]), "gp3"),
  diskIops: number.optional().describe("Required for io1 and io2."),
  diskThroughput: number.optional().describe("In MiB/s, for gp3."),
  kmsKey: text.optional().describe("The ARN of the key that encrypts the disks. Default: the account's."),
  securityGroups: texts.optional().describe("The ids of further security groups, in existingSubnets' VPC."),
  requireImdsV2: setting(z.boolean(), false, "Whether the instance metadata needs a token."),
  ...identityKeys,
};

export const networkKeys = {
  machineCidrs: setting(texts, ["10.0.0.0/16"], "The VPC is the first, and its subnets are equal parts of that."),
  zones: texts.optional().describe("Each gets a public and a private subnet. Default: those of the assets' machines."),
};

export const awsKeys = {
  region: regionName.optional().describe("Default: the one in metadata.json."),
  image: strictMap({
    id: text.describe("An RHCOS image, such as ami-0123456789abcdef0."),
    region: regionName.optional().describe("Where id is, if not in the cluster's region. It is then copied."),
  })
    .optional()
    .describe("Default: the image of the assets' control plane."),
  naming: setting(
    z.enum(["newer", "older"]),
    "newer",
    "The names of subnets and security groups that the cluster looks up, unless the assets say. Releases through 4.15 have the older.",
  ),
  private: setting(z.boolean(), false, "Whether the API is reachable only inside the VPC."),
  network: strictMap(networkKeys).optional(),
  existingSubnets: z
    .array(subnet)
    .optional()
    .describe("Subnets of your own, in place of a new VPC. They are only tagged."),
  existingZone: text.optional().describe("The id of a private zone of your own, in place of a new one."),
  baseZone: text.optional().describe("The id of the public zone. Default: the assets', else that of baseDomain."),
  controlPlane: strictMap(machineKeys).optional(),
  compute: strictMap(identityKeys).optional().describe("The workers, which the cluster creates."),
  bootstrapMachine: strictMap({
    size: text.optional().describe("Default: the control plane's."),
    sshSourceRanges: texts.optional().describe("Where SSH may come from, beside the machine ranges. Default: nowhere."),
  }).optional(),
  tags: z.record(z.string(), text).optional().describe("Put on every resource, beside the install-config's userTags."),
};

/** The settings of `aws()`. */
export const settingsSchema = strictMap(awsKeys);

export const specSchema = strictMap({
  ...clusterKeys,
  platform: z.literal("aws"),
  ...awsKeys,
  controlPlane: strictMap({ ...controlPlaneKeys, ...machineKeys }).optional(),
});

export type AwsSettings = z.output<typeof settingsSchema>;
export type ExistingSubnet = Exclude<z.output<typeof subnet>, string>;

/** The keys whose values decide which resources exist, and the maps that hold such keys. */
export const PLAIN_KEYS = [
  "region",
  "image",
  "naming",
  "private",
  "network",
  "machineCidrs",
  "zones",
  "controlPlane",
  "compute",
  "bootstrapMachine",
  "sshSourceRanges",
] as const;

export type AwsArgs = WithInputs<AwsSettings, (typeof PLAIN_KEYS)[number]>;
