import { KUBERNETES_NEEDS } from "../../kubernetes/needs";
import type { Platform } from "../platform";

export const kubeVirt: Platform = {
  ...KUBERNETES_NEEDS,
  fleet: () => (require("./fleet/definition") as typeof import("./fleet/definition")).kubeVirtFleet,
  cluster: () => (require("./cluster/definition") as typeof import("./cluster/definition")).kubeVirt,
  resources: {
    FleetClaim: () => (require("./claim/provider") as typeof import("./claim/provider")).claimProvider,
    FleetAddresses: () => (require("./addresses/provider") as typeof import("./addresses/provider")).addressesProvider,
    FleetReady: () => (require("./ready/provider") as typeof import("./ready/provider")).readyProvider,
    RangesCheck: () =>
      (require("./cluster/ranges-provider") as typeof import("./cluster/ranges-provider")).rangesProvider,
    PlaybookRun: () => (require("./playbook/run") as typeof import("./playbook/run")).playbookRunProvider,
    InstallClaim: () => (require("./install/claim") as typeof import("./install/claim")).installClaimProvider,
  },
  runsInline: true,
  review: () => (require("./review") as typeof import("./review")).kubeVirtReviewer,
  packages: [],
};
