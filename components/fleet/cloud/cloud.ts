import type { Data } from "../../../lib/merge";
import type { CloudAdapter } from "./adapter";

/** An adapter as the shared code sees it: its schemas have checked the sections, which are only passed on. */
export interface Cloud extends CloudAdapter<Data, Data, string> {
  /** What the types of its own resources start with, such as "Aws". Stored state has them, so it may never change. */
  typePrefix: string;
}

export function asCloud<Fleet, Machine, Late extends keyof Fleet>(
  typePrefix: string,
  adapter: CloudAdapter<Fleet, Machine, Late>,
): Cloud {
  return { ...adapter, typePrefix } as unknown as Cloud;
}

export const OWN_KINDS = ["FleetClaim", "FleetChoices", "FleetAddresses", "FleetReady"] as const;
export type OwnKind = (typeof OWN_KINDS)[number];
