import type { Data } from "../../../../lib/merge";
import type { AssetSetting, AssetsReader } from "../../../cluster/assets/reader";
import { textAt, valueAt } from "../../../cluster/assets/values";
import type { ClusterIdentity } from "../../../cluster/identity";
import { fitsCloud, type Profile } from "../cluster/profile";
import { machineKeys, networkKeys } from "../cluster/schema";
import { readFacts, type ArmFacts } from "./facts";
import { imageSettings } from "./image";
import { CONFIG, isSameName, machinesSource, namesId } from "./sources";

/** The keys that only Azure has. For a stamp, `readFacts` has refused what the assets want of them. */
const AZURE_ONLY =
  /^(cloud|outboundType|allowSharedKeyAccess|image\.(gallery|generation))$|^controlPlane\.(?!size$|availabilitySet$|diskSizeGB$|diskType$)/;

/** The settings that the installer's assets supply, on the cloud with this profile. */
export function armAssets(profile: Profile): AssetsReader<ArmFacts> {
  const isKnown = ({ key }: AssetSetting): boolean =>
    profile.name === "azure" ? key !== "armEndpoint" : !AZURE_ONLY.test(key);
  return {
    installPlatforms: ["azure"],
    required: ["image"],
    read: (manifests, identity, report) => readFacts(manifests, identity, profile, report),
    fromMetadata: (metadata, identity) =>
      fitsCloud(profile, textAt(metadata, "azure.cloudName"))
        ? metadataSettings(metadata, identity).filter(isKnown)
        : [],
    fromFacts: (facts, identity, given) =>
      [
        ...placeSettings(facts, facts.resourceGroup ?? null, identity, CONFIG),
        ...networkSettings(facts),
        ...imageSettings(facts, identity, given),
        ...controlPlaneSettings(facts),
      ].filter(isKnown),
  };
}

type Place = Pick<ArmFacts, "cloud" | "armEndpoint" | "region" | "baseDomainResourceGroup">;

function metadataSettings({ azure }: Data, identity: ClusterIdentity): AssetSetting[] {
  const place = {
    cloud: textAt(azure, "cloudName"),
    armEndpoint: textAt(azure, "armEndpoint"),
    region: textAt(azure, "region"),
    baseDomainResourceGroup: textAt(azure, "baseDomainResourceGroupName"),
  };
  // The installer writes an empty text, or its own name, for a group that it would create.
  const group = valueAt(azure, "resourceGroupName");
  const isOwn = group === "" || group === `${identity.infraId}-rg`;
  return placeSettings(place, isOwn ? null : textAt(azure, "resourceGroupName"), identity, "metadata.json");
}

/** `group` is null for one that muster is to create. A spec may still give its name, and so bring it. */
function placeSettings(
  place: Place,
  group: string | null | undefined,
  { infraId }: ClusterIdentity,
  source: string,
): AssetSetting[] {
  const named = (key: string, value: string | undefined): AssetSetting => ({
    key,
    value,
    source,
    agrees: isSameName(value),
  });
  const endpoint = (url: string = ""): string => url.replace(/\/$/, "").toLowerCase();
  return [
    { key: "cloud", value: place.cloud === "AzureStackCloud" ? undefined : place.cloud, source },
    {
      ...named("armEndpoint", place.armEndpoint),
      agrees: (given: string) => endpoint(given) === endpoint(place.armEndpoint),
    },
    named("region", place.region),
    named("baseDomainResourceGroup", place.baseDomainResourceGroup),
    ...(group === null ? [] : [named("resourceGroup", group)]),
    ...(group === null
      ? [
          {
            key: "resourceGroup",
            value: null,
            source: `${source}, so the cluster looks in ${infraId}-rg`,
            agrees: isSameName(`${infraId}-rg`),
          },
        ]
      : []),
  ];
}

function networkSettings(facts: ArmFacts): AssetSetting[] {
  const { existingNetwork, networks, needs } = facts;
  const ranges = (key: string, cidrs: string[], otherwise?: string[]): AssetSetting => ({
    key: `network.${key}`,
    value: cidrs.length > 0 ? cidrs : undefined,
    source: CONFIG,
    otherwise,
  });
  return [
    { key: "private", value: facts.private, source: CONFIG },
    { key: "outboundType", value: facts.outboundType, source: CONFIG },
    {
      key: "existingNetwork",
      value: existingNetwork ?? null,
      source: CONFIG,
      agrees: (given: Record<string, string>) =>
        existingNetwork !== undefined &&
        Object.entries(existingNetwork).every(([key, name]) => isSameName(name)(given[key])),
    },
    ranges("machineCidrs", networks.machine, existingNetwork ? undefined : networkKeys.machineCidrs.fallback),
    ranges("podCidrs", networks.pod),
    ranges("serviceCidrs", networks.service),
    { key: "allowSharedKeyAccess", value: facts.allowSharedKeyAccess, source: CONFIG, otherwise: true },
    {
      key: "tags",
      value: needs.tags,
      source: CONFIG,
      // The plan adds them to the spec's.
      checkOnly: true,
      agrees: (given: Data) => Object.entries(needs.tags).every(([key, value]) => (given[key] ?? value) === value),
    },
  ];
}

function controlPlaneSettings(facts: ArmFacts): AssetSetting[] {
  const { controlPlane: machine, zones } = facts;
  const source = machinesSource(facts);
  const at = (key: string, value: unknown, rest?: Partial<AssetSetting>): AssetSetting => ({
    key: `controlPlane.${key}`,
    value,
    source,
    ...rest,
  });
  const trustedLaunch = machine.securityType === undefined ? undefined : machine.securityType === "TrustedLaunch";
  const keys = machine.diskEncryptionSet;
  return [
    at("architecture", facts.architecture, { source: CONFIG, otherwise: machineKeys.architecture.fallback }),
    at("size", machine.size, { agrees: isSameName(machine.size) }),
    at("zones", zones && shortestTurn(zones), { agrees: (given: unknown[]) => takesTurns(given.map(String), zones!) }),
    at("availabilitySet", machine.availabilitySet, { agrees: isSameName(machine.availabilitySet) }),
    at("diskSizeGB", machine.diskSizeGB),
    at("diskType", machine.diskType),
    at("diskEncryptionSet", keys ?? (facts.hasMachines ? null : undefined), { agrees: namesId(keys) }),
    at("encryptionAtHost", machine.encryptionAtHost),
    at("ultraSsd", machine.ultraSsd),
    at("acceleratedNetworking", machine.acceleratedNetworking),
    at("trustedLaunch", trustedLaunch, { otherwise: false }),
    at("secureBoot", trustedLaunch ? machine.secureBoot : undefined),
    at("vtpm", trustedLaunch ? machine.vtpm : undefined),
    at("identity", machine.identity, { otherwise: machineKeys.identity.fallback, agrees: namesId(machine.identity) }),
  ];
}

/** Whether machines that take `turn` in turn end up in `zones`. */
function takesTurns(turn: string[], zones: string[]): boolean {
  return zones.length === 0 ? turn.length === 0 : zones.every((zone, i) => turn[i % turn.length] === zone);
}

/** [1, 2] for machines in 1, 2 and 1, so that a fourth would go to 2. */
function shortestTurn(zones: string[]): string[] {
  const distinct = [...new Set(zones)];
  return takesTurns(distinct, zones) ? distinct : zones;
}
