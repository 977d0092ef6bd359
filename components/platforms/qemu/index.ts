import type { Platform } from "../platform";

export const qemu: Platform = {
  fleet: () => (require("./definition") as typeof import("./definition")).qemuFleet,
  resources: {
    QemuClaim: () => (require("./resources/claim") as typeof import("./resources/claim")).claimProvider,
    QemuImage: () => (require("./resources/image") as typeof import("./resources/image")).imageProvider,
    QemuVm: () => (require("./resources/vm") as typeof import("./resources/vm")).vmProvider,
    QemuMarks: () => (require("./resources/marks") as typeof import("./resources/marks")).marksProvider,
    QemuReady: () => (require("./resources/ready") as typeof import("./resources/ready")).readyProvider,
  },
  review: () => (require("./review") as typeof import("./review")).qemuReviewer,
  packages: [],
  tools: ["qemu"],
};
