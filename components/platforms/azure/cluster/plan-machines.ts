import type { Input } from "@pulumi/pulumi";
import { parseDuration } from "../../../../lib/duration";
import { lift } from "../../../pulumi/lift";
import type { Profile } from "./profile";
import { bootstrapKeys, galleryKeys, machineKeys, marketplaceKeys, type ArmArgs } from "./schema";

type ControlPlaneArgs = NonNullable<ArmArgs["controlPlane"]>;
type Optional = "diskEncryptionSet" | "availabilitySet";

export type ControlPlanePlan = Required<Omit<ControlPlaneArgs, Optional>> & Pick<ControlPlaneArgs, Optional>;
export type ImagePlan = ArmArgs["image"];

export interface BootstrapPlan {
  size: Input<string>;
  sshSourceRanges: Input<string>[];
  sasLifetimeSeconds: Input<number>;
}

export function planControlPlane(args: ArmArgs, infraId: string, { defaults }: Profile): ControlPlanePlan {
  const given = args.controlPlane ?? {};
  const zones = given.zones ?? defaults.zones;
  return {
    size: given.size ?? defaults.size,
    zones,
    availabilitySet: zones.length > 0 ? undefined : (given.availabilitySet ?? `${infraId}-cluster`),
    diskType: given.diskType ?? machineKeys.diskType.fallback,
    diskSizeGB: given.diskSizeGB ?? defaults.diskSizeGB,
    diskEncryptionSet: given.diskEncryptionSet,
    encryptionAtHost: given.encryptionAtHost ?? machineKeys.encryptionAtHost.fallback,
    ultraSsd: given.ultraSsd ?? machineKeys.ultraSsd.fallback,
    acceleratedNetworking: given.acceleratedNetworking ?? machineKeys.acceleratedNetworking.fallback,
  };
}

export function planBootstrap({ bootstrapMachine: given }: ArmArgs, masterSize: Input<string>): BootstrapPlan {
  const lifetime = given?.sasLifetime ?? bootstrapKeys.sasLifetime.fallback;
  return {
    size: given?.size ?? masterSize,
    sshSourceRanges: given?.sshSourceRanges ?? [],
    sasLifetimeSeconds: lift(lifetime, (known) => parseDuration(known) ?? 0),
  };
}

export function planImage({ image = {} }: ArmArgs, infraId: string, { galleries }: Profile): ImagePlan {
  const { id, marketplace, vhd, name = infraId } = image;
  if (!vhd) {
    const plan = marketplaceKeys.plan.fallback;
    return { id, marketplace: marketplace && lift(marketplace, (known) => ({ ...known, plan: known.plan ?? plan })) };
  }
  const gallery = image.gallery ?? (galleries && galleryKeys.gallery.fallback);
  return { vhd, name, gallery, generation: image.generation ?? (galleries ? galleryKeys.generation.fallback : "V1") };
}
