import { randomBytes } from "node:crypto";
import type { LiveObject } from "../../lib/kube/objects";

// An object's holder is `<origin>-<state id>`. The origin says which job and stack made it (see `holderId`), and is the
// same after the state was lost. The state id is random, so no other state has it. 0.1.0 wrote the origin alone.

export const HOLDER_ANNOTATION = "muster/holder";

export function holderOf({ metadata }: { metadata: Partial<LiveObject["metadata"]> }): string | undefined {
  return metadata.annotations?.[HOLDER_ANNOTATION];
}

/** The holder for a new claim. It keeps the state id of the claim before it, so that a rerun finds what it began. */
export function newHolder(origin: string, earlier?: string): string {
  return `${origin}-${earlier?.split("-")[1] ?? randomBytes(6).toString("hex")}`;
}

export function isSameOrigin(holder: string | undefined, other: string): boolean {
  return holder?.split("-")[0] === other.split("-")[0];
}

export function isSameState(holder: string | undefined, other: string): boolean {
  return holder?.split("-").at(-1) === other.split("-").at(-1);
}
