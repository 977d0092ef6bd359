import { z } from "zod";
import { setting, text } from "../../../../lib/schema";
import { regionName } from "../connection/region";

const id = (prefix: string, what: string): z.ZodString =>
  z
    .string()
    .regex(new RegExp(`^${prefix}-[\\da-f]+$`), `must be the id of ${what}, such as ${prefix}-0123456789abcdef0`);

export const fleetKeys = {
  region: regionName.optional().describe("Default: AWS_REGION, or the profile's."),
  subnet: id("subnet", "a subnet")
    .optional()
    .describe("A subnet of yours, by its id. Default: a new VPC for this fleet."),
  securityGroups: z
    .array(id("sg", "a security group"))
    .min(1, "must name a group; or leave it out, and muster makes one")
    .optional()
    .describe("Groups of yours in the subnet's VPC, by their ids. muster then makes none, and ssh.allow is not used."),
  cidr: setting(text, "10.77.0.0/20", "The range of a new VPC."),
  zone: text.optional().describe("The availability zone of a new VPC. Default: the one with the most instance types."),
  tags: z.record(z.string(), text).optional().describe("Further tags for everything that the fleet has."),
};

export const machineKeys = {
  arch: z.enum(["amd64", "arm64"]).optional().describe("Default: that of the named size, or else of the image."),
  publicAddress: z.boolean().optional().describe("Default: true in a new VPC, and in your subnet its own setting."),
  instanceProfile: text.optional().describe("The name of an IAM instance profile. Default: none."),
};

export type AwsFleetSettings = z.output<z.ZodObject<typeof fleetKeys>>;
export type AwsMachineSettings = z.output<z.ZodObject<typeof machineKeys>>;

/** A program may give these as outputs. */
export const LATE_KEYS = ["subnet", "securityGroups", "tags"] as const;
export type LateKey = (typeof LATE_KEYS)[number];
