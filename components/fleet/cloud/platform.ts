import type { dynamic } from "@pulumi/pulumi";
import type { Reviewer } from "../../review";
import type { FleetDefinition } from "../definition";
import type { CloudAdapter } from "./adapter";
import { asCloud, type Cloud, type OwnKind } from "./cloud";

type Resources = Record<string, () => dynamic.ResourceProvider>;

/** The parts of a platform that an adapter gives. */
export interface CloudPlatform {
  fleet: () => FleetDefinition;
  resources: Resources;
  review: () => Reviewer;
}

/**
 * Turns an adapter into a platform's parts, and loads nothing until one is used. `typePrefix` starts the types of its
 * own resources, so it may never change. `clusters` has what the platform's clusters add.
 */
export function cloudPlatform<Fleet, Machine, Late extends keyof Fleet>(
  typePrefix: string,
  load: () => CloudAdapter<Fleet, Machine, Late>,
  clusters: Partial<Omit<CloudPlatform, "fleet">> = {},
): CloudPlatform {
  const cloud = (): Cloud => asCloud(typePrefix, load());
  const providers: Record<OwnKind, Resources[string]> = {
    FleetClaim: () => (require("./claim") as typeof import("./claim")).claimProvider(cloud()),
    FleetChoices: () => (require("./choices") as typeof import("./choices")).choicesProvider(cloud()),
    FleetAddresses: () => (require("./addresses") as typeof import("./addresses")).addressesProvider(cloud()),
    FleetReady: () => (require("./ready") as typeof import("./ready")).readyProvider(cloud()),
  };
  const own = Object.entries(providers).map(([kind, provider]) => [typePrefix + kind, provider] as const);
  let definition: FleetDefinition | undefined;
  return {
    fleet: () => (definition ??= (require("./definition") as typeof import("./definition")).fleetDefinition(cloud())),
    resources: { ...clusters.resources, ...Object.fromEntries(own) },
    review: () => (require("./review") as typeof import("./review")).fleetReviewer(cloud(), clusters.review?.()),
  };
}
