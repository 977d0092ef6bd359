import { z } from "zod";
import type { Data } from "../../../lib/merge";
import { strictMap, text } from "../../../lib/schema";
import {
  fleetKeys,
  imageKeys,
  machineFileKeys,
  machineKeys,
  machinesOf,
  specKeys,
  type GuestOptions,
  type SharedSettings,
} from "../schema";
import type { Cloud } from "./cloud";

/** What a machine's section has on every cloud. */
export interface SizeSettings {
  size?: string;
  rootDisk?: string;
}

export type CloudOptions = GuestOptions & { image?: string };
export type CloudSettings = SharedSettings<CloudOptions>;

export function specSchema(cloud: Cloud): z.ZodType<CloudSettings> {
  return schemaWith(cloud, { ...specKeys, platform: z.literal(cloud.name) }, machineFileKeys);
}

export function argumentsSchema(cloud: Cloud): z.ZodType<CloudSettings> {
  return schemaWith(cloud, fleetKeys, {});
}

/** The cloud's section of a fleet, of `defaults` or of a machine. */
export function sectionOf({ name }: Cloud, level: object | undefined): Data {
  return ((level as Data | undefined)?.[name] ?? {}) as Data;
}

function schemaWith(cloud: Cloud, top: z.ZodRawShape, further: z.ZodRawShape): z.ZodType<CloudSettings> {
  const { name, title, sizeNoun } = cloud;
  const section = (keys: z.ZodRawShape, whose: string): z.ZodRawShape => ({
    [name]: strictMap(keys).optional().describe(`The ${whose} settings on ${title}.`),
  });
  const sizeKeys = {
    size: text.optional().describe(`The ${sizeNoun}. Default: the smallest that has the machine's cpu and memory.`),
    rootDisk: text.optional().describe("The root disk's size, such as 40Gi."),
  };
  const machine = section({ ...sizeKeys, ...cloud.machineKeys }, "machine's");
  const machines = machinesOf({ ...machineKeys, ...imageKeys, ...further, ...machine });
  return strictMap({ ...top, ...section(cloud.fleetKeys, "fleet's"), ...machines });
}
