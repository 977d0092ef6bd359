import type { Input, Unwrap } from "@pulumi/pulumi";
import { IPv4 } from "ipaddr.js";
import type { Data } from "../../../../lib/merge";
import type { ClusterIdentity } from "../../../cluster/identity";
import { lift } from "../../../pulumi/lift";
import type { Tags } from "../connection/tags";
import type { Borrowed } from "./custody/shared";
import type { Naming, NodeRole, Visibility } from "./names";
import { awsKeys, machineKeys, networkKeys, type AwsArgs, type ExistingSubnet } from "./schema";

/** A value here is an Output only if the setting that it is made from is an input. */
export interface AwsPlan {
  identity: ClusterIdentity;
  region: string;
  naming: Naming;
  isPrivate: boolean;
  /** `region` is set only for an image that must be copied. */
  image: { id: Input<string>; region?: string };
  machineCidrs: Input<string>[];
  /** The zones of a new VPC. Empty with `existingSubnets`. */
  zones: string[];
  existingSubnets?: Input<ExistingSubnet[]>;
  existingZone?: Input<string>;
  baseZone?: Input<string>;
  controlPlane: ControlPlanePlan;
  /** The user's own roles and profiles. */
  identities: Record<NodeRole, { iamRole?: Input<string>; iamProfile?: Input<string> }>;
  bootstrap: { size: Input<string>; sshSourceRanges: Input<string>[] };
  tags: Input<Tags>;
}

export interface ControlPlanePlan {
  size: Input<string>;
  zones: string[];
  diskSizeGB: Input<number>;
  diskType: Input<string>;
  diskIops?: Input<number>;
  diskThroughput?: Input<number>;
  kmsKey?: Input<string>;
  securityGroups: Input<Input<string>[]>;
  requireImdsV2: Input<boolean>;
}

/** The plan of settings that hold no input, such as a spec's. */
export type PlainAwsPlan = Unwrap<AwsPlan>;

/** Decides everything that needs no cloud. It takes faulty values too, which `checkAws` then reports. */
export function planAws(args: AwsArgs, identity: ClusterIdentity, assetTags: Tags = {}): AwsPlan {
  const { region = "", image, network, controlPlane: machines = {}, compute = {}, bootstrapMachine } = args;
  const size = machines.size ?? machineKeys.size.fallback;
  // The library has refused a zone that is an input.
  const [networkZones, masterZones] = [network?.zones, machines.zones] as (string[] | undefined)[];
  const existingSubnets = args.existingSubnets && (lift(args.existingSubnets, withIds) as Input<ExistingSubnet[]>);
  return {
    identity,
    region,
    naming: args.naming ?? awsKeys.naming.fallback,
    isPrivate: args.private ?? awsKeys.private.fallback,
    image: { id: image?.id ?? "", region: image?.region === region ? undefined : image?.region },
    machineCidrs: network?.machineCidrs ?? networkKeys.machineCidrs.fallback,
    zones: existingSubnets ? [] : [...new Set(networkZones ?? masterZones)].sort(),
    existingSubnets,
    existingZone: args.existingZone,
    baseZone: args.private ? undefined : args.baseZone,
    controlPlane: {
      size,
      zones: masterZones ?? networkZones ?? [],
      diskSizeGB: machines.diskSizeGB ?? machineKeys.diskSizeGB.fallback,
      diskType: machines.diskType ?? machineKeys.diskType.fallback,
      diskIops: machines.diskIops,
      diskThroughput: machines.diskThroughput,
      kmsKey: machines.kmsKey,
      securityGroups: machines.securityGroups ?? [],
      requireImdsV2: machines.requireImdsV2 ?? machineKeys.requireImdsV2.fallback,
    },
    identities: {
      master: { iamRole: machines.iamRole, iamProfile: machines.iamProfile },
      worker: { iamRole: compute.iamRole, iamProfile: compute.iamProfile },
    },
    bootstrap: { size: bootstrapMachine?.size ?? size, sshSourceRanges: bootstrapMachine?.sshSourceRanges ?? [] },
    tags: lift(args.tags, (tags): Tags => ({ ...assetTags, ...tags })),
  };
}

export function withIds(subnets: (string | ExistingSubnet)[]): ExistingSubnet[] {
  return subnets.map((subnet) => (typeof subnet === "string" ? { id: subnet } : subnet));
}

/** The length of each subnet's prefix. The private ones share the VPC's first half, and the public ones its second. */
export function subnetPrefix(vpcCidr: string, zoneCount: number): number {
  return IPv4.parseCIDR(vpcCidr)[1] + 1 + Math.ceil(Math.log2(zoneCount));
}

export function subnetCidr(vpcCidr: string, visibility: Visibility, zone: string, zones: string[]): string {
  const [start, length] = IPv4.parseCIDR(vpcCidr);
  const prefix = subnetPrefix(vpcCidr, zones.length);
  const offset = (visibility === "public" ? 2 ** (31 - length) : 0) + zones.indexOf(zone) * 2 ** (32 - prefix);
  const address = Buffer.from(start.toByteArray());
  address.writeUInt32BE(address.readUInt32BE() + offset);
  return `${address.join(".")}/${prefix}`;
}

/** The user's things that the cluster uses. */
export function borrowedBy(plan: Pick<PlainAwsPlan, "existingSubnets" | "existingZone" | "identities">): Borrowed[] {
  const of = (kind: Borrowed["kind"], ids: (string | undefined)[] = []): Borrowed[] =>
    [...new Set(ids)].flatMap((id) => (id ? [{ kind, id }] : []));
  const { master, worker } = plan.identities;
  return [
    ...of(
      "subnet",
      plan.existingSubnets?.map(({ id }) => id),
    ),
    ...of("private zone", [plan.existingZone]),
    ...of("role", [master.iamRole, worker.iamRole]),
    ...of("instance profile", [master.iamProfile, worker.iamProfile]),
  ];
}

/** The settings that cannot change once anything of the cluster exists, by their path in the spec. */
export function networkSettings(plan: AwsPlan): Data {
  const { region, naming, isPrivate, zones, existingSubnets, existingZone, baseZone, identities } = plan;
  return {
    region,
    naming,
    private: isPrivate,
    "network.machineCidrs.0": existingSubnets ? undefined : plan.machineCidrs[0],
    "network.zones": zones,
    existingSubnets,
    existingZone,
    baseZone,
    ...under("controlPlane", identities.master),
    ...under("compute", identities.worker),
  };
}

/** The settings that cannot change once a control-plane machine exists, by their path in the spec. */
export function machineSettings({ image, controlPlane }: AwsPlan): Data {
  return { image, ...under("controlPlane", controlPlane) };
}

function under(key: string, settings: object): Data {
  return Object.fromEntries(Object.entries(settings).map(([name, value]) => [`${key}.${name}`, value as unknown]));
}
