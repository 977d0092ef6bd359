import { isDeepStrictEqual } from "node:util";
import { quote, type Report } from "../../../../lib/faults";
import { isRecord, type Data } from "../../../../lib/merge";
import type { MachineManifest, Manifests } from "../../../cluster/assets/manifests";
import type { AssetSetting, AssetsReader } from "../../../cluster/assets/reader";
import { listAt, numberAt, textAt, textsAt, valueAt } from "../../../cluster/assets/values";
import type { ClusterIdentity } from "../../../cluster/identity";
import type { Tags } from "../connection/tags";
import { isAvailabilityZone } from "./checks";
import { copiedImageName, GROUPS_OF, profileName, subnetName, type Naming, type NodeRole } from "./names";
import { withIds } from "./plan";
import type { ExistingSubnet } from "./schema";

/** What the manifests say. Null stands for "there is none", and undefined for "they do not say". */
export interface AwsFacts {
  region?: string;
  isPrivate: boolean;
  naming?: Naming;
  machineCidrs?: string[];
  /** Those of every machine and machine set. */
  zones?: string[];
  existingSubnets: ExistingSubnet[] | null;
  existingZone: string | null;
  baseZone?: string;
  tags: Tags;
  image?: string;
  /** Whether a machine looks for the image that the installer would have copied from another region. */
  needsCopiedImage: boolean;
  /** By the keys under a spec's `controlPlane`, and under its `compute`. */
  controlPlane: Data;
  compute: Data;
}

const INSTALL_CONFIG = "the install-config";
const MACHINES = "the control plane's Machines";
const ALL_MACHINES = "the Machines and MachineSets";

export const awsAssets: AssetsReader<AwsFacts> = {
  installPlatforms: ["aws"],
  required: ["image", "network", "controlPlane"],
  read,
  fromMetadata: (metadata) => [{ key: "region", value: textAt(metadata, "aws.region"), source: "metadata.json" }],

  fromFacts(facts, { infraId }) {
    const { region, zones, existingSubnets, needsCopiedImage } = facts;
    const from = (source: string, values: Data, prefix: string = ""): AssetSetting[] =>
      Object.entries(values).map(([key, value]) => ({ key: prefix + key, value, source }));
    const { iamRole, iamProfile, zones: masterZones, ...machines } = facts.controlPlane;
    const sorted = (subnets: (string | ExistingSubnet)[]): string[] =>
      withIds(subnets)
        .map(({ id, roles = [] }) => `${id} ${[...roles].sort().join()}`)
        .sort();
    const inTurn = (given: string[]): boolean =>
      (masterZones as string[]).every((zone, i) => zone === given[i % given.length]);
    return [
      ...from(INSTALL_CONFIG, {
        region,
        private: facts.isPrivate,
        "network.machineCidrs": facts.machineCidrs,
        existingZone: facts.existingZone,
      }),
      {
        key: "existingSubnets",
        value: existingSubnets,
        source: INSTALL_CONFIG,
        agrees: (given: string[]) =>
          existingSubnets !== null && isDeepStrictEqual(sorted(given), sorted(existingSubnets)),
      },
      { key: "baseZone", value: facts.baseZone, source: "the DNS manifest" },
      { key: "naming", value: facts.naming, source: ALL_MACHINES },
      {
        key: "network.zones",
        value: existingSubnets ? undefined : zones,
        source: ALL_MACHINES,
        agrees: (given: string[]) => zones!.every((zone) => given.includes(zone)),
      },
      {
        key: "image",
        value: needsCopiedImage ? copiedImageName(infraId, region ?? "") : facts.image && { id: facts.image },
        source: needsCopiedImage ? ALL_MACHINES : MACHINES,
        ...(needsCopiedImage && {
          checkOnly: true,
          agrees: (given: { region?: string }) => given.region !== undefined && given.region !== region,
          fix: "give the id and the region of an image elsewhere, which is copied under that name",
        }),
      },
      { key: "controlPlane.zones", value: masterZones, source: MACHINES, agrees: inTurn },
      ...from(MACHINES, machines, "controlPlane."),
      ...from(INSTALL_CONFIG, { iamRole, iamProfile }, "controlPlane."),
      ...from(INSTALL_CONFIG, facts.compute, "compute."),
      {
        key: "tags",
        value: facts.tags,
        source: INSTALL_CONFIG,
        checkOnly: true,
        agrees: (given: Tags) => Object.entries(facts.tags).every(([key, value]) => (given[key] ?? value) === value),
      },
    ];
  },
};

function read(manifests: Manifests, identity: ClusterIdentity, report: Report): AwsFacts {
  const { installConfig, networks, masters, workerSets, dns } = manifests;
  const platform = valueAt(installConfig, "platform.aws");
  const machines = [...masters, ...workerSets];
  const region = textAt(platform, "region");
  const pool = (given: unknown): Data => ({
    ...(valueAt(platform, "defaultMachinePlatform") as Data),
    ...(valueAt(given, "platform.aws") as Data),
  });
  const masterPool = pool(installConfig.controlPlane);
  const workerPool = pool(listAt(installConfig, "compute").find((it) => textAt(it, "name") !== "edge"));
  const masterZones = masters.length > 0 ? masters.flatMap(zoneOf) : textsAt(masterPool, "zones");
  const workerZones = workerSets.length > 0 ? workerSets.flatMap(zoneOf) : textsAt(workerPool, "zones");
  const zones = [...new Set([...masterZones, ...workerZones])].filter((it) => isAvailabilityZone(it, region ?? ""));
  const userTags = valueAt(platform, "userTags");
  const isPrivate = installConfig.publish === "Internal";
  const facts: AwsFacts = {
    region,
    isPrivate,
    naming: namingOf(machines, identity.infraId),
    machineCidrs: unlessEmpty(networks.machine),
    zones: unlessEmpty(zones.sort()),
    existingSubnets: subnetsOf(platform),
    existingZone: textAt(platform, "hostedZone") ?? null,
    baseZone: isPrivate ? undefined : textAt(dns, "spec.publicZone.id")?.replace("/hostedzone/", ""),
    tags: Object.fromEntries(
      Object.keys(isRecord(userTags) ? userTags : {}).map((key) => [key, String((userTags as Data)[key])]),
    ),
    image: masters[0]
      ? textAt(masters[0].providerSpec, "ami.id")
      : (textAt(masterPool, "amiID") ?? textAt(platform, "amiID")),
    needsCopiedImage: machines.some(({ providerSpec }) =>
      namesIn(providerSpec.ami).includes(copiedImageName(identity.infraId, region ?? "")),
    ),
    controlPlane: {
      zones: unlessEmpty(masterZones),
      ...(masters[0] ? hardwareOfMachine(masters[0].providerSpec) : hardwareOfPool(masterPool)),
      ...identityOf(masterPool, masters, profileName(identity.infraId, "master")),
    },
    compute: identityOf(workerPool, workerSets, profileName(identity.infraId, "worker")),
  };
  checkSupported(platform, report);
  for (const machine of masters) checkLookups(machine, "master", facts, identity, report);
  for (const machine of workerSets) checkLookups(machine, "worker", facts, identity, report);
  return facts;
}

function unlessEmpty<Item>(list: Item[]): Item[] | undefined {
  return list.length > 0 ? list : undefined;
}

function zoneOf({ providerSpec }: MachineManifest): string[] {
  return textsAt({ zones: [valueAt(providerSpec, "placement.availabilityZone")] }, "zones");
}

/** The names by which a machine looks for a subnet, a security group or an image. Any one of them will do. */
function namesIn(reference: unknown): string[] {
  return listAt(reference, "filters")
    .filter((filter) => textAt(filter, "name") === "tag:Name")
    .flatMap((filter) => textsAt(filter, "values"));
}

function groupsOf({ providerSpec }: MachineManifest): string[] {
  return listAt(providerSpec, "securityGroups").flatMap(namesIn);
}

/** The releases in between list the names of both kinds, and pass over those that do not exist. */
function namingOf(machines: MachineManifest[], infraId: string): Naming | undefined {
  const names = machines.flatMap(groupsOf);
  const isUsed = (naming: Naming): boolean =>
    [...GROUPS_OF[naming].master, ...GROUPS_OF[naming].worker].some((group) => names.includes(`${infraId}-${group}`));
  return (["newer", "older"] as const).find(isUsed);
}

function subnetsOf(platform: unknown): ExistingSubnet[] | null {
  const listed = listAt(platform, "vpc.subnets").map((subnet) => ({
    id: textAt(subnet, "id") ?? "",
    roles: unlessEmpty(textsAt(subnet, "roles", "type")) as ExistingSubnet["roles"],
  }));
  return unlessEmpty(listed) ?? unlessEmpty(withIds(textsAt(platform, "subnets"))) ?? null;
}

/** The installer writes 0 for a figure that is left to AWS. */
function hardwareOfMachine(providerSpec: Data): Data {
  const disk = valueAt(
    listAt(providerSpec, "blockDevices").find((device) => !textAt(device, "deviceName")),
    "ebs",
  );
  return {
    size: textAt(providerSpec, "instanceType"),
    diskSizeGB: numberAt(disk, "volumeSize") || undefined,
    diskType: textAt(disk, "volumeType"),
    diskIops: numberAt(disk, "iops") || undefined,
    diskThroughput: numberAt(disk, "throughputMib") || undefined,
    kmsKey: textAt(disk, "kmsKey.arn"),
    securityGroups: unlessEmpty(textsAt(providerSpec, "securityGroups", "id")),
    requireImdsV2: textAt(providerSpec, "metadataServiceOptions.authentication") === "Required" || undefined,
  };
}

/** For assets whose Machines have been removed. */
function hardwareOfPool(pool: Data): Data {
  return {
    size: textAt(pool, "type"),
    diskSizeGB: numberAt(pool, "rootVolume.size") || undefined,
    diskType: textAt(pool, "rootVolume.type"),
    diskIops: numberAt(pool, "rootVolume.iops") || undefined,
    diskThroughput: numberAt(pool, "rootVolume.throughput") || undefined,
    kmsKey: textAt(pool, "rootVolume.kmsKeyARN"),
    securityGroups: unlessEmpty(textsAt(pool, "additionalSecurityGroupIDs")),
    requireImdsV2: textAt(pool, "metadataService.authentication") === "Required" || undefined,
  };
}

/** Machines name only their profile, so a spec may still choose the role in the cluster's own. */
function identityOf(pool: Data, machines: MachineManifest[], own: string): Data {
  const profiles = machines.flatMap(({ providerSpec }) => textAt(providerSpec, "iamInstanceProfile.id") ?? []);
  const iamProfile = profiles.includes(own) ? null : (profiles[0] ?? textAt(pool, "iamProfile"));
  return { iamRole: iamProfile ? null : textAt(pool, "iamRole"), iamProfile };
}

function checkSupported(platform: unknown, report: Report): void {
  const defaults = { hostedZoneRole: "", publicIpv4Pool: "", userProvisionedDNS: "Disabled", ipFamily: "IPv4" };
  for (const [key, fallback] of Object.entries(defaults)) {
    const value = textAt(platform, key) ?? fallback;
    if (value === fallback) continue;
    const message = `the install-config has platform.aws.${key}: ${quote(value)}, which muster does not build`;
    report(["assets"], `${message}; create the assets again without it`);
  }
}

/** A machine that looks for a name that nobody creates would never come, while muster says Ready. */
function checkLookups(
  machine: MachineManifest,
  role: NodeRole,
  facts: AwsFacts,
  { infraId }: ClusterIdentity,
  report: Report,
): void {
  const { naming = "newer", zones = [], existingSubnets } = facts;
  const subnets = zones.flatMap((zone) =>
    (["private", "public"] as const).map((visibility) => subnetName(infraId, naming, visibility, zone)),
  );
  const check = (what: string, wanted: string[], made: string[]): void => {
    if (wanted.length === 0 || wanted.some((name) => made.includes(name))) return;
    const message = `${machine.name} looks for the ${what} ${wanted.join(" or ")}, which muster does not create`;
    report(["assets"], `${message}; use existing subnets, or take that manifest out`);
  };
  // In the user's VPC, any other name may be one of the user's.
  const isToBeMade = (name: string): boolean => !existingSubnets || name.startsWith(`${infraId}-`);
  check("subnet", existingSubnets ? [] : namesIn(machine.providerSpec.subnet), subnets);
  check(
    "security group",
    groupsOf(machine).filter(isToBeMade),
    GROUPS_OF[naming][role].map((group) => `${infraId}-${group}`),
  );
}
