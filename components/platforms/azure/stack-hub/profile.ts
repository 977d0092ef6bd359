import type { Input } from "@pulumi/pulumi";
import { quote, type Report } from "../../../../lib/faults";
import type { ClusterIdentity } from "../../../cluster/identity";
import { lift } from "../../../pulumi/lift";
import { checkArm } from "../cluster/checks";
import type { ClusterNeeds } from "../cluster/needs";
import type { ArmTarget, PlainArmPlan } from "../cluster/plan";
import type { Profile } from "../cluster/profile";
import { stampMachineKeys, type AzureStackSettings } from "./schema";

export const STAMP: Profile = {
  name: "azurestack",
  apiProfile: "2020-09-01-hybrid",
  standardLoadBalancers: false,
  privateZones: false,
  managedIdentities: false,
  galleries: false,
  modernStorage: false,
  faultDomains: 3,
  maxDiskSizeGB: 1023,
  defaults: { size: stampMachineKeys.size.fallback, zones: [], diskSizeGB: stampMachineKeys.diskSizeGB.fallback },
};

export function stampTarget(identity: ClusterIdentity, armEndpoint: Input<string>, needs?: ClusterNeeds): ArmTarget {
  return { identity, profile: STAMP, needs, endpoint: lift(armEndpoint, (url) => url.replace(/\/$/, "")) };
}

export function checkAzureStack(
  settings: AzureStackSettings,
  { identity, needs }: Pick<ArmTarget, "identity" | "needs">,
  report: Report,
): PlainArmPlan {
  const { armEndpoint, image } = settings;
  const example = "such as https://management.local.azurestack.external";
  if (!armEndpoint) report(["armEndpoint"], `is missing; give the stamp's Resource Manager, ${example}`, "missing");
  else if (!/^https:\/\/[^\s/?#@]+\/?$/.test(armEndpoint) || !URL.canParse(armEndpoint))
    report(["armEndpoint"], `${quote(armEndpoint)} must be an https URL with no path, ${example}`);
  if (image?.id && /\/galleries\//i.test(image.id))
    report(["image", "id"], "names a gallery, which is not available on azurestack; use a managed image or a vhd");
  return checkArm(settings, stampTarget(identity, armEndpoint, needs), report);
}
