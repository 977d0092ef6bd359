import { cloudPlatform } from "../../fleet/cloud/platform";
import type { Platform } from "../platform";

const shared = {
  resources: {
    ArmClaim: () => (require("./resources/claim") as typeof import("./resources/claim")).claimProvider,
    ArmResource: () =>
      (require("./stack-hub/arm-resource") as typeof import("./stack-hub/arm-resource")).armResourceProvider,
    IgnitionAccess: () =>
      (require("./resources/ignition-access") as typeof import("./resources/ignition-access")).accessProvider,
    OwnedRecords: () => (require("./resources/records") as typeof import("./resources/records")).ownedRecordsProvider,
    StorageObject: () =>
      (require("./resources/storage-object") as typeof import("./resources/storage-object")).storageObjectProvider,
  },
  review: () => (require("./review") as typeof import("./review")).azureReviewer,
  tools: [],
} satisfies Partial<Platform>;

/** The packages of muster's own client for Resource Manager. */
const CLIENT_PACKAGES = ["@azure/core-rest-pipeline", "@azure/identity"];

export const azure: Platform = {
  ...shared,
  ...cloudPlatform(
    "Azure",
    () => (require("./fleet/adapter") as typeof import("./fleet/adapter")).azureAdapter,
    shared,
  ),
  cluster: () => (require("./public/definition") as typeof import("./public/definition")).azure,
  packages: ["@pulumi/azure-native", ...CLIENT_PACKAGES],
  get engineEnv() {
    return (require("./connection/credentials") as typeof import("./connection/credentials")).providerEnv(process.env);
  },
};

export const azureStack: Platform = {
  ...shared,
  cluster: () => (require("./stack-hub/definition") as typeof import("./stack-hub/definition")).azureStack,
  packages: CLIENT_PACKAGES,
};
