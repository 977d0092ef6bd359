import type { Platform } from "./platform";

/** Every platform, by the name that a spec's `platform` gives. The first that has fleets is their default. */
const PLATFORMS = new Map<string, () => Platform>([
  ["kubevirt", () => (require("./kubevirt") as typeof import("./kubevirt")).kubeVirt],
  ["azure", () => (require("./azure") as typeof import("./azure")).azure],
  ["azurestack", () => (require("./azure") as typeof import("./azure")).azureStack],
]);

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
