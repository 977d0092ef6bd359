import type { Input, Unwrap } from "@pulumi/pulumi";
import type { Data } from "../../../../lib/merge";
import { digest } from "../../../../lib/names";
import { clusterDomain, type ClusterIdentity } from "../../../cluster/identity";
import { lift } from "../../../pulumi/lift";
import { groupId, resourceId, type CloudArgs } from "../connection/cloud";
import { NO_NEEDS, type ClusterNeeds } from "./needs";
import {
  planBootstrap,
  planControlPlane,
  planImage,
  type BootstrapPlan,
  type ControlPlanePlan,
  type ImagePlan,
} from "./plan-machines";
import { planNetwork, type NetworkPlan } from "./plan-network";
import { readCertificates, type FetchOptions } from "../../../cluster/pointer";
import type { Profile } from "./profile";
import { azureKeys, type ArmArgs } from "./schema";
import { ownedTag } from "./tags";

/** A value here is an Output only if a setting that it is made from is an input, and is secret only if that one is. */
export interface ArmPlan {
  identity: ClusterIdentity;
  profile: Profile;
  cloud: CloudArgs;
  region: Input<string>;
  group: { name: Input<string>; exists: boolean };
  storageAccount: Input<string>;
  allowSharedKeyAccess: boolean;
  /** The user's tags, and the one that marks the cluster's resources. */
  tags: Input<Record<string, string>>;
  /** `group` is undefined when the cluster has no record in the base zone. */
  dns: { group?: Input<string>; baseZoneId?: Input<string>; privateZoneId?: Input<string> };
  network: NetworkPlan;
  image: ImagePlan;
  controlPlane: ControlPlanePlan;
  bootstrap: BootstrapPlan;
  fetchOptions: Input<FetchOptions>;
  needs: ClusterNeeds;
}

/** The plan of settings that hold no input, such as a spec's. */
export type PlainArmPlan = Unwrap<ArmPlan>;

export interface ArmTarget {
  identity: ClusterIdentity;
  profile: Profile;
  endpoint: Input<string>;
  /** Undefined if the assets hold no manifests, or the cluster was built without them. */
  needs?: ClusterNeeds;
}

/** Decides everything that needs no cloud. It takes faulty values too, which `checkArm` then reports. */
export function planArm(args: ArmArgs, { identity, profile, endpoint, needs = NO_NEEDS }: ArmTarget): ArmPlan {
  const { infraId, baseDomain } = identity;
  const { subscriptionId, region, resourceGroup, proxy } = args;
  const certificates = lift(args.trustBundle, (bundle) => {
    const read = bundle ? readCertificates(bundle) : [];
    return typeof read === "string" ? [] : read;
  });
  const trustBundle = lift(certificates, (all) => all.join("") || undefined);
  const cloud = { endpoint, subscriptionId, apiProfile: profile.apiProfile, trustBundle };
  const group = { name: resourceGroup ?? `${infraId}-rg`, exists: resourceGroup !== undefined };
  const network = planNetwork(args);
  const controlPlane = planControlPlane(args, infraId, profile);
  const zoneGroup = usesBaseZone({ network, profile }) ? args.baseDomainResourceGroup : undefined;
  const privateZone = `Microsoft.Network/privateDnsZones/${clusterDomain(identity)}`;
  return {
    identity,
    profile,
    cloud,
    region,
    group,
    // The name must be unique in the whole cloud, and an infraID is too long for it.
    storageAccount: lift(subscriptionId, (id) => `cluster${digest([id, infraId], 12)}`),
    allowSharedKeyAccess: args.allowSharedKeyAccess ?? azureKeys.allowSharedKeyAccess.fallback,
    tags: lift(args.tags, (tags) => ({ ...needs.tags, ...tags, ...ownedTag(infraId) })),
    dns: {
      group: zoneGroup,
      baseZoneId: zoneGroup && idIn(cloud, zoneGroup, `Microsoft.Network/dnszones/${baseDomain}`),
      privateZoneId: profile.privateZones ? idIn(cloud, group.name, privateZone) : undefined,
    },
    network,
    image: planImage(args, infraId, profile),
    controlPlane,
    bootstrap: planBootstrap(args, controlPlane.size),
    fetchOptions: lift({ certificates, proxy }, (options) => options),
    needs,
  };
}

/** The id of a resource group, or with `path` of a resource in it. */
export function idIn({ subscriptionId }: CloudArgs, group: Input<string>, path?: Input<string>): Input<string> {
  return lift({ subscriptionId, group, path }, (known) =>
    known.path ? resourceId(known, known.group, known.path) : groupId(known, known.group),
  );
}

export interface Subnets {
  virtualNetwork: Input<string>;
  masterSubnet: Input<string>;
  workerSubnet: Input<string>;
}

export function existingSubnets({ cloud, network: { existing } }: ArmPlan): Subnets | undefined {
  if (!existing) return undefined;
  const path = lift(existing.name, (name) => `Microsoft.Network/virtualNetworks/${name}`);
  const virtualNetwork = idIn(cloud, existing.resourceGroup, path);
  const subnet = (name: Input<string>): Input<string> =>
    lift({ virtualNetwork, name }, (known) => `${known.virtualNetwork}/subnets/${known.name}`);
  return {
    virtualNetwork,
    masterSubnet: subnet(existing.controlPlaneSubnet),
    workerSubnet: subnet(existing.computeSubnet),
  };
}

export function usesBaseZone({ network, profile }: Pick<ArmPlan, "network" | "profile">): boolean {
  return !network.isPrivate || !profile.privateZones;
}

/** The names of the cluster's records in the base zone, relative to that zone. */
export function baseRecordNames({ profile, identity }: ArmPlan): string[] {
  return (profile.privateZones ? ["api"] : ["api", "api-int"]).map((name) => `${name}.${identity.clusterName}`);
}

/** A VHD's URL can hold a token, which must stay out of outputs. */
export function shownImage(image: ImagePlan): ImagePlan {
  return { ...image, vhd: image.vhd && lift(image.vhd, (url) => url.split("?")[0]!) };
}

/** The settings that cannot change once the load balancers exist, by their path in the spec. */
export function networkSettings({ cloud, region, group, network, allowSharedKeyAccess }: ArmPlan): Data {
  return {
    subscriptionId: cloud.subscriptionId,
    region,
    resourceGroup: group.exists ? group.name : undefined,
    "network.machineCidrs.0": network.existing ? undefined : lift(network.machineCidrs, ([first]) => first),
    existingNetwork: network.existing,
    private: network.isPrivate,
    outboundType: network.outboundType,
    allowSharedKeyAccess,
  };
}

/** The settings that cannot change once a control-plane machine exists, by their path in the spec. */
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

/** The settings that release 0.1.0 did not have, each with the value that it built. */
const LATER_SETTINGS: Data = {
  allowSharedKeyAccess: true,
  "controlPlane.architecture": "amd64",
  "controlPlane.trustedLaunch": false,
  "controlPlane.secureBoot": false,
  "controlPlane.vtpm": false,
  "controlPlane.identity": "cluster",
};

/** Settings as a resource's inputs hold them. A later one is there only once it differs, so older inputs stay the same. */
export function asStored(settings: Data): Data {
  const isStored = ([key, value]: [string, unknown]): boolean =>
    !(key in LATER_SETTINGS) || LATER_SETTINGS[key] !== value;
  return Object.fromEntries(Object.entries(settings).filter(isStored));
}
