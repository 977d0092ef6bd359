import { dnsLabel } from "../lib/names";
import type { FleetSpec } from "../stacks/fleet/spec";
import type { Spec } from "../stacks/spec";
import { DamagedState } from "./engine/file-backend";
import type { Stack } from "./engine/stack";
import { stateOf } from "./engine/state";

/** The name that plain Pulumi gave this unnamed spec's fleet in this stack, if it did. The CLI must go on with it. */
export async function findPlainName(spec: Spec, stack: Stack): Promise<string | undefined> {
  const { plainName, nameIn } = spec as Partial<FleetSpec>;
  if (plainName === undefined || !nameIn) return undefined;
  try {
    return nameIn(stateOf(await stack.read())) === dnsLabel(plainName) ? plainName : undefined;
  } catch (error) {
    // Each verb has its own way with that.
    if (error instanceof DamagedState) return undefined;
    throw error;
  }
}
