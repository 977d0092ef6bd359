import type { StoredState } from "../../lib/stored-state";
import type { Platform } from "./platform";

/** Every platform, by the name that a spec's `platform` gives. Loading one loads its index.ts, and none of its code. */
const PLATFORMS = new Map<string, () => Platform>([
  ["kubevirt", () => (require("./kubevirt") as typeof import("./kubevirt")).kubeVirt],
  ["qemu", () => (require("./qemu") as typeof import("./qemu")).qemu],
  ["aws", () => (require("./aws") as typeof import("./aws")).aws],
  ["openstack", () => (require("./openstack") as typeof import("./openstack")).openStack],
  ["azure", () => (require("./azure") as typeof import("./azure")).azure],
  ["azurestack", () => (require("./azure") as typeof import("./azure")).azureStack],
]);

/** That of a fleet which names none. */
export const DEFAULT_PLATFORM = "kubevirt";

/** Adds a platform from outside this package. The host of muster's resources is a process of its own, and needs it too. */
export function registerPlatform(name: string, load: () => Platform): void {
  PLATFORMS.set(name, load);
}

export function platformNamed(name: string): Platform | undefined {
  return PLATFORMS.get(name)?.();
}

/** The first platform that fits. Those after it are not loaded. */
export function findPlatform(fits: (platform: Platform) => boolean): Platform | undefined {
  for (const load of PLATFORMS.values()) if (fits(load())) return load();
  return undefined;
}

export function namesOfPlatforms(fits: (platform: Platform) => boolean): string[] {
  return [...PLATFORMS].flatMap(([name, load]) => (fits(load()) ? [name] : [])).sort();
}

/** The names that a section of a fleet's spec may have. It loads no platform. */
export function fleetPlatformNames(): string[] {
  return [...PLATFORMS.keys()].filter((name) => name !== "azurestack");
}

/** The name of the platform whose resources a state has. Each platform's types are its own. */
export function platformOfState({ resources, pendingCreates }: StoredState): string | undefined {
  const types = [...resources, ...pendingCreates].flatMap(({ type }) => /\/muster:(\w+)$/.exec(type)?.[1] ?? []);
  if (types.length === 0) return undefined;
  return [...PLATFORMS].find(([, load]) => types.some((type) => type in load().resources))?.[0];
}
