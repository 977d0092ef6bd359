import { quote, type Report } from "../../../../lib/faults";
import { planArm, type ArmPlan } from "../cluster/plan";
import type { Profile } from "../cluster/profile";
import type { ArmSettings, ControlPlaneSettings, ImageSettings } from "../cluster/settings";
import type { ClusterIdentity } from "../../../cluster/identity";

export interface AzureStackSettings extends Omit<ArmSettings, "outboundType" | "image" | "controlPlane"> {
  /** The stamp's Resource Manager, such as `https://management.local.azurestack.external`. */
  armEndpoint: string;
  image: Omit<ImageSettings, "gallery" | "generation">;
  controlPlane?: Pick<ControlPlaneSettings, "size" | "availabilitySet" | "diskType" | "diskSizeGB">;
}

const PROFILE: Profile = {
  name: "azurestack",
  apiProfile: "2020-09-01-hybrid",
  standardLoadBalancers: false,
  privateZones: false,
  managedIdentities: false,
  galleries: false,
  modernStorage: false,
  faultDomains: 3,
  maxDiskSizeGB: 1023,
  defaults: { size: "Standard_DS4_v2", zones: [], diskSizeGB: 1023 },
};

export function planAzureStack(settings: AzureStackSettings, identity: ClusterIdentity, report: Report): ArmPlan {
  const { armEndpoint, image } = settings;
  const example = "such as https://management.local.azurestack.external";
  if (!armEndpoint) report(["armEndpoint"], `is missing; give the stamp's Resource Manager, ${example}`);
  else if (!/^https:\/\/[^\s/?#@]+\/?$/.test(armEndpoint) || !URL.canParse(armEndpoint))
    report(["armEndpoint"], `${quote(armEndpoint)} must be an https URL with no path, ${example}`);
  if (image.id && /\/galleries\//i.test(image.id))
    report(["image", "id"], "names a gallery, which is not available on azurestack; use a managed image or a vhd");
  return planArm(settings, { identity, profile: PROFILE, endpoint: armEndpoint.replace(/\/$/, "") }, report);
}
