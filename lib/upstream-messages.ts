import type { Failure } from "./errors";
import { exceedsWholeQuota, shortfallsIn } from "./quota";

// Every message of Pulumi's, its Kubernetes provider's or Helm's that the CLI acts on. They give no code, only text.

export const PULUMI_SAYS = {
  noSuchStack: /no stack named/,
  stackExists: /already exists/,
  badPassphrase: /incorrect passphrase|passphrase must be set/,
  locked: /currently locked/,
  diskFull: /no space left on device|disk quota exceeded/,
};

/** What `muster toolchain` has said once, and what only repeats that the run failed. */
const NOISE = [
  /^using pulumi-\S+ from \$PATH/,
  /^resource plugin kubernetes is expected to have version/,
  /^(update|preview|destroy) (failed|canceled)/,
];

/** The provider and Helm give up at once with these while an API server or a webhook is briefly down. */
const TRANSIENT =
  /failed calling webhook|connection (refused|reset|lost)|\bEOF\b|i\/o timeout|handshake timeout|cluster is unreachable|too many requests|currently unable to handle|shutting down|GOAWAY|etcdserver:|request did not complete within|in the time allotted|an error on the server|bad gateway|service unavailable|gateway time-?out/i;

/** Refusals that another try would only repeat. */
const PERMANENT =
  /is invalid|forbidden|denied the request|already exists|conflict|unauthorized|not found|protected|timed out/i;

export function isNoise(text: string): boolean {
  return NOISE.some((noise) => noise.test(text));
}

/** An error's text without what each layer between the resource and the CLI has put round it. */
export function unwrapped(text: string): string {
  return text
    .replace(/^error: /, "")
    .replace(/^1 error occurred:\s+\* /, "")
    .replace(/^2 errors occurred:\s+1\) (.*)\s+2\) Unknown$/, "$1")
    .replace(/^pulumi-nodejs:dynamic\/muster:\w+ resource '[^']+' has a problem: /, "")
    .replace(/resource "urn:\S+" was not successfully created by the Kubernetes API server: /, "")
    .trim();
}

/** The failure that the error of a resource of this type stands for. */
export function failureIn(type: string, text: string): Failure | undefined {
  if (/is forbidden: exceeded quota/.test(text)) {
    return shortfallsIn(text).some(exceedsWholeQuota) ? undefined : { code: "noRoom" };
  }
  const isFromProvider = type.startsWith("kubernetes:");
  // muster's other resources may quote such words, but have retried already.
  if ((isFromProvider || type.endsWith(":HelmRelease")) && TRANSIENT.test(text)) return { code: "unreachable" };
  // The provider prints a refusal's text without its status, and a proxy's 503 may have any text.
  return isFromProvider && !PERMANENT.test(text) ? { code: "unrecognized" } : undefined;
}
