import { z } from "zod";
import { number, setting, strictMap, text } from "../../../../lib/schema";
import type { WithInputs } from "../../../cluster/arguments";
import { clusterKeys } from "../../../cluster/schema";

// The keys that the topology reads. Azure has all of them, and Azure Stack Hub has some.

const texts = z.array(text);

export const marketplaceKeys = {
  publisher: text,
  offer: text,
  sku: text,
  version: text,
  plan: setting(z.boolean(), true, "Whether the image is sold with a purchase plan."),
};

export const imageKeys = {
  id: text.optional().describe("The resource id of an image."),
  marketplace: strictMap(marketplaceKeys).optional(),
  vhd: text.optional().describe("The URL of a VHD, which the storage service copies."),
  name: text.optional().describe("The name of the image made from vhd. Default: the infraID."),
};

export const galleryKeys = {
  gallery: setting(z.boolean(), true, "Whether vhd becomes gallery images or managed ones."),
  generation: setting(z.enum(["V1", "V2"]), "V2", "Which image made from vhd the machines boot."),
};

export const IMAGE_SOURCES = "One of id, marketplace and vhd. Default: the one that the assets name.";
export const ARM64_SIZE = "Standard_D8ps_v5";

export const machineKeys = {
  size: setting(text, "Standard_D8s_v3"),
  availabilitySet: text.optional().describe("Its name, where there are no zones. Default: <infraID>-cluster."),
  diskSizeGB: setting(number, 1024),
  zones: setting(texts, ["1", "2", "3"], "Taken in turn. [] gives an availability set."),
  diskType: setting(
    z.enum(["Premium_LRS", "StandardSSD_LRS", "Standard_LRS", "Premium_ZRS", "StandardSSD_ZRS"]),
    "Premium_LRS",
  ),
  diskEncryptionSet: text.optional().describe("The resource id of a disk encryption set."),
  encryptionAtHost: setting(z.boolean(), false, "Encrypts temporary disks and caches too."),
  ultraSsd: setting(z.boolean(), false, "Lets ultra disks be attached."),
  acceleratedNetworking: setting(z.boolean(), false, "Uses SR-IOV."),
  architecture: setting(z.enum(["amd64", "arm64"]), "amd64", `With arm64 the default size is ${ARM64_SIZE}.`),
  trustedLaunch: setting(z.boolean(), false, "Boots with Trusted Launch."),
  secureBoot: setting(z.boolean(), true, "Goes with trustedLaunch."),
  vtpm: setting(z.boolean(), true, "A virtual TPM. Goes with trustedLaunch."),
  identity: setting(
    text,
    "cluster",
    "cluster for <infraID>-identity, none, or the resource id of an identity of yours.",
  ),
};

export const networkKeys = {
  machineCidrs: setting(texts, ["10.0.0.0/16"], "The two subnets are the halves of the first."),
  podCidrs: setting(texts, ["10.128.0.0/14"], "Only checked for overlaps."),
  serviceCidrs: setting(texts, ["172.30.0.0/16"], "Only checked for overlaps."),
};

const outboundType = setting(
  z.enum(["Loadbalancer", "NatGateway", "UserDefinedRouting"]),
  "Loadbalancer",
  "How machines reach the internet.",
);

export const bootstrapKeys = {
  size: text.optional().describe("Default: the control plane's."),
  sshSourceRanges: texts.optional().describe("Where SSH may come from. Default: nowhere."),
  sasLifetime: setting(text, "24h", "How long the link to bootstrap.ign works."),
};

export const sharedKeys = {
  resourceGroup: text
    .optional()
    .describe("An existing group, which is never deleted. Default: that of the assets, else a new <infraID>-rg."),
  baseDomainResourceGroup: text.optional().describe("The base zone's group. Default: the one in the assets."),
  network: strictMap(networkKeys).optional(),
  existingNetwork: strictMap({ resourceGroup: text, name: text, controlPlaneSubnet: text, computeSubnet: text })
    .optional()
    .describe("A virtual network that is used and never changed."),
  private: setting(z.boolean(), false, "Whether the API is reachable only inside the network."),
  tags: z.record(z.string(), text).optional().describe("Put on every resource and DNS record."),
  bootstrapMachine: strictMap(bootstrapKeys).optional(),
};

const proxy = strictMap({ httpProxy: text.optional(), httpsProxy: text.optional(), noProxy: texts.optional() })
  .optional()
  .describe("How the bootstrap machine reaches its Ignition.");

/** A spec may leave to the assets and the environment what a program must give, and it names a file of CAs. */
export const specKeys = {
  ...clusterKeys,
  subscriptionId: text.optional().describe("Default: ARM_SUBSCRIPTION_ID."),
  region: text.optional().describe("Default: the one in the assets."),
  ...sharedKeys,
  trustBundleFile: text
    .optional()
    .describe("A PEM file, relative to the spec, of CAs that muster and the bootstrap machine trust."),
  proxy,
};

export const libraryKeys = {
  subscriptionId: text,
  region: text,
  ...sharedKeys,
  /** Further CAs, as PEM, that muster and the bootstrap machine trust. */
  trustBundle: text.optional(),
  proxy,
};

export const azureKeys = {
  outboundType,
  allowSharedKeyAccess: setting(z.boolean(), true, "false makes the storage account take only logins, and no keys."),
  image: strictMap({ ...imageKeys, ...galleryKeys }).describe(IMAGE_SOURCES),
  controlPlane: strictMap(machineKeys).optional(),
};

/** A program may give `diskType` as any string, such as a config value. The schema checks it when the program runs. */
export type AnyDiskType<Settings extends { controlPlane?: object }> = Omit<Settings, "controlPlane"> & {
  controlPlane?: Omit<NonNullable<Settings["controlPlane"]>, "diskType"> & { diskType?: string };
};

export type ArmSettings = AnyDiskType<z.output<z.ZodObject<typeof libraryKeys & typeof azureKeys>>>;

/** The keys whose values decide which resources exist, and the maps that hold such keys. */
export const PLAIN_KEYS = [
  "cloud",
  "private",
  "outboundType",
  "existingNetwork",
  "image",
  "gallery",
  "generation",
  "controlPlane",
  "zones",
  "architecture",
  "trustedLaunch",
  "secureBoot",
  "vtpm",
  "allowSharedKeyAccess",
  "bootstrapMachine",
  "sshSourceRanges",
] as const;

export type ArmArgs<Settings = ArmSettings> = WithInputs<Settings, (typeof PLAIN_KEYS)[number]>;

/** The assets know everything but the subscription. */
export type ArgsBesideAssets<Args extends { subscriptionId: unknown }> = Partial<Args> & Pick<Args, "subscriptionId">;
