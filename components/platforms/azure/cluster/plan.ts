import { quote, type Path, type Report } from "../../../../lib/faults";
import { clusterDomain, type ClusterIdentity } from "../../../cluster/identity";
import type { Data } from "../../../../lib/merge";
import { digest } from "../../../../lib/names";
import { resourceId, type ArmCloud } from "../connection/cloud";
import { planBootstrap, planControlPlane, planImage, type BootstrapPlan, type ControlPlanePlan } from "./plan-machines";
import { planNetwork, type NetworkPlan } from "./plan-network";
import { CUSTOM_DATA_BYTES, pointerConfig, readCertificates, type Reach } from "./pointer";
import type { Profile } from "./profile";
import type { ArmSettings, ImageSettings } from "./settings";
import { checkTags, ownedTag } from "./tags";

export interface ArmPlan {
  identity: ClusterIdentity;
  profile: Profile;
  cloud: ArmCloud;
  region: string;
  group: { name: string; exists: boolean };
  storageAccount: string;
  /** The user's, and the mark of ownership. */
  tags: Record<string, string>;
  /** `group` is undefined when the cluster has no record in the base zone. */
  dns: { group?: string; baseZoneId?: string; privateZoneId?: string };
  network: NetworkPlan;
  image: ImageSettings;
  controlPlane: ControlPlanePlan;
  bootstrap: BootstrapPlan;
  reach: Reach;
}

export interface ArmTarget {
  identity: ClusterIdentity;
  profile: Profile;
  endpoint: string;
}

/** Longer than any blob's URL with its token. */
const URL_ROOM = 512;

/** Decides everything that needs no cloud. The plan is sound only if nothing was reported. */
export function planArm(settings: ArmSettings, { identity, profile, endpoint }: ArmTarget, report: Report): ArmPlan {
  const { infraId, baseDomain } = identity;
  const { subscriptionId, region, resourceGroup, tags = {} } = settings;
  checkNames(settings, report);
  checkTags(tags, report);
  const reach = planReach(settings, report);
  const trustBundle = reach.certificates.join("") || undefined;
  const cloud = { endpoint, subscriptionId, apiProfile: profile.apiProfile, trustBundle };
  const group = { name: resourceGroup ?? `${infraId}-rg`, exists: resourceGroup !== undefined };
  const network = planNetwork(settings, report);
  const controlPlane = planControlPlane(settings, infraId, profile, report);

  const usesBaseZone = !network.isPrivate || !profile.privateZones;
  const zoneGroup = usesBaseZone ? settings.baseDomainResourceGroup : undefined;
  if (usesBaseZone && !zoneGroup)
    report(["baseDomainResourceGroup"], `is missing; name the resource group that holds the zone ${baseDomain}`);
  const privateZone = `Microsoft.Network/privateDnsZones/${clusterDomain(identity)}`;
  return {
    identity,
    profile,
    cloud,
    region,
    group,
    // It must be unique in the whole cloud, and an infraID is too long for it.
    storageAccount: `cluster${digest([subscriptionId, infraId], 12)}`,
    tags: { ...tags, ...ownedTag(infraId) },
    dns: {
      group: zoneGroup,
      baseZoneId: zoneGroup && resourceId(cloud, zoneGroup, `Microsoft.Network/dnszones/${baseDomain}`),
      privateZoneId: profile.privateZones ? resourceId(cloud, group.name, privateZone) : undefined,
    },
    network,
    image: planImage(settings.image, infraId, profile, report),
    controlPlane,
    bootstrap: planBootstrap(settings, controlPlane.size, report),
    reach,
  };
}

/** A VHD's URL can hold a token, which must stay out of outputs. */
export function shownImage(image: ImageSettings): ImageSettings {
  return { ...image, vhd: image.vhd?.split("?")[0] };
}

/** What the load balancers stand on, by its path in the spec. */
export function networkSettings({ cloud, region, group, network }: ArmPlan): Data {
  return {
    subscriptionId: cloud.subscriptionId,
    region,
    resourceGroup: group.exists ? group.name : undefined,
    "network.machineCidrs.0": network.existing ? undefined : network.machineCidrs[0],
    existingNetwork: network.existing,
    private: network.isPrivate,
    outboundType: network.outboundType,
  };
}

/** The same for the control plane. */
export function fixedSettings(plan: ArmPlan): Data {
  const machines = Object.entries(plan.controlPlane).map(([key, value]): [string, unknown] => [
    `controlPlane.${key}`,
    value,
  ]);
  return {
    ...networkSettings(plan),
    baseDomainResourceGroup: plan.dns.group,
    image: shownImage(plan.image),
    ...Object.fromEntries(machines),
  };
}

function checkNames(settings: ArmSettings, report: Report): void {
  const { subscriptionId, region, resourceGroup, baseDomainResourceGroup, existingNetwork, image } = settings;
  if (!subscriptionId) report(["subscriptionId"], "is missing; set it here or in ARM_SUBSCRIPTION_ID");
  else if (!/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(subscriptionId))
    report(["subscriptionId"], `${quote(subscriptionId)} is not a subscription's id; see: az account show`);
  if (!region) report(["region"], "is missing, and metadata.json does not name it");
  else if (!/^[\w-]+$/.test(region)) report(["region"], `${quote(region)} is not a region's name, such as eastus`);
  const check = (at: Path, names: object): void => {
    for (const [key, name] of Object.entries(names) as [string, string | undefined][]) {
      if (name !== undefined && !/^[\p{L}\d_.()-]{1,90}(?<!\.)$/u.test(name))
        report([...at, key], `${quote(name)} is not a name in Azure; use letters, digits, "_", "." and "-"`);
    }
  };
  check([], { resourceGroup, baseDomainResourceGroup });
  check(["existingNetwork"], existingNetwork ?? {});
  check(["image"], { name: image.name });
  check(["controlPlane"], { availabilitySet: settings.controlPlane?.availabilitySet });
}

function planReach({ trustBundle, proxy }: ArmSettings, report: Report): Reach {
  const read = trustBundle === undefined ? [] : readCertificates(trustBundle);
  if (typeof read === "string") report(["trustBundle"], read);
  const reach = { certificates: typeof read === "string" ? [] : read, proxy };
  for (const key of ["httpProxy", "httpsProxy"] as const) {
    // The URL is not quoted: it may hold a password.
    if (proxy?.[key] !== undefined && !/^https?:\/\/\S+$/.test(proxy[key]))
      report(["proxy", key], "must be a URL, such as http://proxy.example.com:3128");
  }
  const bytes = Buffer.byteLength(pointerConfig("u".repeat(URL_ROOM), "h".repeat(128), reach));
  if (bytes > CUSTOM_DATA_BYTES) {
    report(
      [trustBundle ? "trustBundle" : "proxy"],
      `makes the bootstrap machine's custom data ${bytes} bytes, and Azure takes ${CUSTOM_DATA_BYTES}; keep only what it needs to reach the storage account`,
    );
  }
  return reach;
}
