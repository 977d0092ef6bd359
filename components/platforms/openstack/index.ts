import { cloudPlatform } from "../../fleet/cloud/platform";
import type { Platform } from "../platform";

export const openStack: Platform = {
  ...cloudPlatform(
    "OpenStack",
    () => (require("./fleet/adapter") as typeof import("./fleet/adapter")).openStackAdapter,
  ),
  runsInline: true,
  packages: ["@pulumi/openstack"],
  tools: [],
};
