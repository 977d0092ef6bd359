import { parseDuration } from "../lib/duration";
import { badInput } from "../lib/errors";

export const CLOUDS = ["aws", "openstack", "azure"] as const;
export type Cloud = (typeof CLOUDS)[number];

const CLOUD_STEPS = [
  "boot",
  "stall",
  "unschedulable",
  "over-quota",
  "power-off",
  "vanish",
  "refuse-login",
  "accept-login",
  "wrong-host-key",
] as const;

/** A number is a pause, in seconds. */
export type CloudStep = (typeof CLOUD_STEPS)[number] | number;

export function parseCloudScript(text: string): CloudStep[] {
  return text.split(/\s*,\s*/).map((word) => {
    const step = CLOUD_STEPS.find((name) => name === word) ?? parseDuration(word);
    if (step !== undefined) return step;
    throw badInput(`"${word}" is not a step of a cloud's VM. Use pauses such as 2s, and: ${CLOUD_STEPS.join(", ")}`);
  });
}

/** Splits the scripts of `--vm` into KubeVirt's, and the clouds' under `CLOUD:HOST`. It throws for an unknown cloud. */
export function splitScripts(scripts: Record<string, string>): Record<"kubevirt" | "clouds", Record<string, string>> {
  const entries = Object.entries(scripts);
  const clouds = entries.filter(([key]) => key.includes(":"));
  for (const [key, steps] of clouds) {
    if (!CLOUDS.some((cloud) => key.startsWith(`${cloud}:`)))
      throw badInput(`--vm ${key}=${steps} names no cloud; before the colon, use one of ${CLOUDS.join(", ")}.`);
    parseCloudScript(steps);
  }
  return {
    kubevirt: Object.fromEntries(entries.filter((entry) => !clouds.includes(entry))),
    clouds: Object.fromEntries(clouds),
  };
}
