import type { Path, Report } from "../../../lib/faults";
import type { Data } from "../../../lib/merge";
import type { BootFormat, GuestOptions } from "../schema";
import type { OwnHostKeys } from "./contents";
import { readUserData, type UserData } from "./forms";
import { ignitionHostKeys, readIgnition } from "./ignition";
import { planCloudInit, type CloudInitPlan } from "./layers";
import { cloudConfigHostKeys } from "./own-host-keys";

/** The boot data that the user gave a machine. */
export interface UserBootData {
  /** As data, the fleet's first. Ignition and version 1 are rendered from it, and logs are cleared of it. */
  bootConfigs: Data[];
  fitsVersion1: boolean;
  cloudInit: CloudInitPlan;
  ownHostKeys: OwnHostKeys;
}

type Layers = { at: Path; options: GuestOptions }[];

/** `defaults` is read once, however many machines there are. */
const readings = new WeakMap<GuestOptions, { given: unknown; result: UserData | string }>();

export function readBootData(layers: Layers, format: BootFormat, report: Report): UserBootData {
  const readEach = <T>(key: "cloudInit" | "ignition", read: (options: GuestOptions) => T | string): T[] =>
    layers.flatMap(({ at, options }) => {
      const result = options[key] === undefined ? undefined : read(options);
      if (typeof result === "string") report([...at, key], result);
      return result === undefined || typeof result === "string" ? [] : [result];
    });

  if (format === "ignition") {
    const bootConfigs = readEach("ignition", ({ ignition }) => readIgnition(ignition!));
    return {
      bootConfigs,
      fitsVersion1: true,
      cloudInit: planCloudInit([]),
      ownHostKeys: ignitionHostKeys(bootConfigs),
    };
  }
  const given = readEach("cloudInit", readOnce);
  const cloudInit = planCloudInit(given);
  return {
    bootConfigs: given.map(({ contents }) => contents),
    fitsVersion1: given.every(({ fitsVersion1 }) => fitsVersion1),
    cloudInit,
    ownHostKeys: cloudConfigHostKeys(cloudInit.config),
  };
}

function readOnce(options: GuestOptions): UserData | string {
  const given = options.cloudInit!;
  if (readings.get(options)?.given !== given) readings.set(options, { given, result: readPinnable(given) });
  return readings.get(options)!.result;
}

function readPinnable(given: string | Data): UserData | string {
  const data = readUserData(given);
  if (typeof data === "string" || cloudConfigHostKeys(planCloudInit([data]).config).ed25519 !== "") return data;
  return "ssh_keys.ed25519_private is not a private key; mend it, or remove the ed25519 entries, and muster generates and pins a key";
}
