import type { dynamic } from "@pulumi/pulumi";

// Stored state calls `provider` with these names, so they may never change.
const PROVIDERS = {
  FleetClaim: () => (require("./kubevirt/claim") as typeof import("./kubevirt/claim")).claimProvider,
  FleetAddresses: () => (require("./kubevirt/addresses") as typeof import("./kubevirt/addresses")).addressesProvider,
  PlaybookRun: () => (require("./playbook/run") as typeof import("./playbook/run")).playbookRunProvider,
};

export type ProviderName = keyof typeof PROVIDERS;

export function provider(name: ProviderName): dynamic.ResourceProvider {
  return PROVIDERS[name]();
}
