import type { PlatformDefinition } from "./definition";

/** Each is loaded only for a spec that names it. */
export const PLATFORMS: Record<string, () => PlatformDefinition> = {
  azure: () => (require("./azure") as typeof import("./azure")).azure,
  azurestack: () => (require("./azurestack") as typeof import("./azurestack")).azureStack,
  kubevirt: () => (require("./kubevirt") as typeof import("./kubevirt")).kubeVirt,
};
