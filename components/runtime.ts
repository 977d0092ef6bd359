import type { dynamic } from "@pulumi/pulumi";

// Stored state calls `provider` with these names, so they may never change.
const PROVIDERS = {
  FleetClaim: () => (require("./kubevirt/claim") as typeof import("./kubevirt/claim")).claimProvider,
  FleetAddresses: () => (require("./kubevirt/addresses") as typeof import("./kubevirt/addresses")).addressesProvider,
  PlaybookRun: () => (require("./playbook/run") as typeof import("./playbook/run")).playbookRunProvider,
  ArmClaim: () => (require("./arm/claim") as typeof import("./arm/claim")).claimProvider,
  ArmResource: () =>
    (require("./azurestack/arm-resource") as typeof import("./azurestack/arm-resource")).armResourceProvider,
  IgnitionAccess: () => (require("./arm/ignition-access") as typeof import("./arm/ignition-access")).accessProvider,
  OwnedRecords: () => (require("./arm/records") as typeof import("./arm/records")).ownedRecordsProvider,
  StorageObject: () => (require("./arm/storage-object") as typeof import("./arm/storage-object")).storageObjectProvider,
  FlavorList: () =>
    (require("./openstack/flavors-provider") as typeof import("./openstack/flavors-provider")).flavorsProvider,
  HelmRelease: () => (require("./helm/release") as typeof import("./helm/release")).releaseProvider,
  InstallClaim: () => (require("./operators/claim") as typeof import("./operators/claim")).installClaimProvider,
  Readiness: () => (require("./readiness/provider") as typeof import("./readiness/provider")).readinessProvider,
};

export type ProviderName = keyof typeof PROVIDERS;

export function provider(name: ProviderName): dynamic.ResourceProvider {
  return PROVIDERS[name]();
}
