import { z } from "zod";
import { number, strictMap, text } from "../../../../lib/schema";
import { clusterKeys, controlPlaneKeys } from "../../../cluster/schema";

// The keys that Azure and Azure Stack Hub share.

const texts = z.array(text);

export const imageKeys = {
  id: text.optional().describe("The resource id of an image."),
  marketplace: strictMap({
    publisher: text,
    offer: text,
    sku: text,
    version: text,
    plan: z.boolean().optional().describe("Whether the image is sold with a purchase plan. Default: true."),
  }).optional(),
  vhd: text.optional().describe("The URL of a VHD, which the storage service copies."),
  name: text.optional().describe("The name of the image made from vhd. Default: the infraID."),
};

export const machineKeys = {
  ...controlPlaneKeys,
  size: text.optional().describe("Default: Standard_D8s_v3 on Azure, Standard_DS4_v2 on a stamp."),
  availabilitySet: text.optional().describe("Its name, where there are no zones. Default: <infraID>-cluster."),
  diskSizeGB: number.optional().describe("Default: 1024 on Azure, 1023 on a stamp."),
};

export const armKeys = {
  ...clusterKeys,
  subscriptionId: text.optional().describe("Default: ARM_SUBSCRIPTION_ID."),
  region: text.optional().describe("Default: the one in metadata.json."),
  resourceGroup: text
    .optional()
    .describe("An existing group, which is never deleted. Default: that of metadata.json, else a new <infraID>-rg."),
  baseDomainResourceGroup: text.optional().describe("The base zone's group. Default: the one in metadata.json."),
  network: strictMap({
    machineCidrs: texts.optional().describe("The two subnets are the halves of the first. Default: [10.0.0.0/16]."),
    podCidrs: texts.optional().describe("Only checked for overlaps. Default: [10.128.0.0/14]."),
    serviceCidrs: texts.optional().describe("Only checked for overlaps. Default: [172.30.0.0/16]."),
  }).optional(),
  existingNetwork: strictMap({ resourceGroup: text, name: text, controlPlaneSubnet: text, computeSubnet: text })
    .optional()
    .describe("A virtual network that is used and never changed."),
  private: z.boolean().optional().describe("Whether the API is reachable only inside the network. Default: false."),
  tags: z.record(z.string(), text).optional().describe("Put on every resource and DNS record."),
  bootstrapMachine: strictMap({
    size: text.optional().describe("Default: the control plane's."),
    sshSourceRanges: texts.optional().describe("Where SSH may come from. Default: nowhere."),
    sasLifetime: text.optional().describe("How long the link to bootstrap.ign works. Default: 24h."),
  }).optional(),
  trustBundleFile: text
    .optional()
    .describe("A PEM file, relative to the spec, of CAs that muster and the bootstrap machine trust."),
  proxy: strictMap({ httpProxy: text.optional(), httpsProxy: text.optional(), noProxy: texts.optional() })
    .optional()
    .describe("How the bootstrap machine reaches its Ignition."),
};
