import { parseDuration } from "../../lib/duration";
import { badInput } from "../../lib/errors";

/** How late a stand-in operator is, in seconds. */
export interface Delays {
  /** From being asked until its kinds are served. */
  crds: number;
  /** From then until its webhook answers. */
  webhook: number;
}

/** Reads `90s,10s`. */
export function parseDelays(text: string): Delays {
  const [crds, webhook, ...rest] = text.split(",").map(parseDuration);
  // The stand-in for KubeVirt gives its own webhooks two minutes.
  if (crds !== undefined && webhook !== undefined && webhook <= 90 && rest.length === 0) return { crds, webhook };
  throw badInput(
    `--operators ${text} must be how late the CRDs come, and how much later the webhook (at most 90s), such as 90s,10s.`,
  );
}

/** How far an install has come, by the time since its object was first seen. */
export class Clock {
  private readonly seen = new Map<string, number>();

  constructor(private readonly delays: Delays) {}

  stage(uid: string): "nothing" | "crds" | "webhook" {
    if (!this.seen.has(uid)) this.seen.set(uid, performance.now());
    const seconds = (performance.now() - this.seen.get(uid)!) / 1000 - this.delays.crds;
    return seconds < 0 ? "nothing" : seconds < this.delays.webhook ? "crds" : "webhook";
  }
}
