import { z } from "zod";
import { setting, text } from "../../../../lib/schema";
import { cloud } from "../public/schema";

export const fleetKeys = {
  cloud,
  subscriptionId: text.optional().describe("Default: ARM_SUBSCRIPTION_ID."),
  region: text.optional().describe("Such as eastus. Default: ARM_LOCATION."),
  subnet: text.optional().describe("The resource id of a subnet of yours. Default: a new network."),
  cidr: setting(text, "10.224.0.0/20", "The range of a new network."),
  publicIps: z.boolean().optional().describe("Whether each host is reached at a public IP. Default: in a new network."),
  securityGroup: text
    .optional()
    .describe("The resource id of a network security group of yours. Default: a new one that opens SSH to ssh.allow."),
  tags: z.record(z.string(), text).optional().describe("Further tags, for the resource group and all that is in it."),
};

export const machineKeys = {
  zone: text.optional().describe("An availability zone, such as 1. Default: Azure's choice."),
  diskType: setting(
    z.enum(["Standard_LRS", "StandardSSD_LRS", "Premium_LRS"]),
    "StandardSSD_LRS",
    "For the root disk and the scratch disks.",
  ),
};

/** The keys that a program may give as outputs. */
export const LATE_KEYS = ["subnet", "securityGroup", "tags"] as const;

export type FleetSettings = z.output<z.ZodObject<typeof fleetKeys>>;
export type MachineSettings = z.output<z.ZodObject<typeof machineKeys>>;
export type LateKey = (typeof LATE_KEYS)[number];
