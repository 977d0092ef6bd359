import type { Input } from "@pulumi/pulumi";
import { parseDuration } from "../../../../lib/duration";
import { definedOnly } from "../../../../lib/merge";
import { lift } from "../../../pulumi/lift";
import type { Profile } from "./profile";
import { ARM64_SIZE, bootstrapKeys, galleryKeys, machineKeys, marketplaceKeys, type ArmArgs } from "./schema";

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
  const { architecture = machineKeys.architecture.fallback, trustedLaunch = machineKeys.trustedLaunch.fallback } =
    given;
  return {
    size: given.size ?? (architecture === "arm64" ? ARM64_SIZE : defaults.size),
    zones,
    availabilitySet: zones.length > 0 ? undefined : (given.availabilitySet ?? `${infraId}-cluster`),
    diskType: given.diskType ?? machineKeys.diskType.fallback,
    diskSizeGB: given.diskSizeGB ?? defaults.diskSizeGB,
    diskEncryptionSet: given.diskEncryptionSet && inSubscription(args, given.diskEncryptionSet),
    encryptionAtHost: given.encryptionAtHost ?? machineKeys.encryptionAtHost.fallback,
    ultraSsd: given.ultraSsd ?? machineKeys.ultraSsd.fallback,
    acceleratedNetworking: given.acceleratedNetworking ?? machineKeys.acceleratedNetworking.fallback,
    architecture,
    trustedLaunch,
    secureBoot: trustedLaunch && (given.secureBoot ?? machineKeys.secureBoot.fallback),
    vtpm: trustedLaunch && (given.vtpm ?? machineKeys.vtpm.fallback),
    identity: given.identity ? inSubscription(args, given.identity) : machineKeys.identity.fallback,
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

/** With an `id` or `marketplace` beside it, the images from `vhd` are for workers alone. */
export function planImage(args: ArmArgs, infraId: string, { galleries }: Profile): ImagePlan {
  const { image = {} } = args;
  const { vhd, name = infraId } = image;
  const plan = marketplaceKeys.plan.fallback;
  const id = image.id && inSubscription(args, image.id);
  const marketplace = image.marketplace && lift(image.marketplace, (known) => ({ ...known, plan: known.plan ?? plan }));
  if (!vhd) return { id, marketplace };
  const gallery = image.gallery ?? (galleries && galleryKeys.gallery.fallback);
  const generation = image.generation ?? (galleries ? galleryKeys.generation.fallback : "V1");
  return { vhd, name, gallery, generation, ...definedOnly({ id, marketplace }) };
}

/** The machine API writes ids without their subscription. */
function inSubscription({ subscriptionId }: ArmArgs, id: Input<string>): Input<string> {
  return lift(id, (known) =>
    /^\/resourceGroups\//i.test(known) ? lift(subscriptionId, (own) => `/subscriptions/${own}${known}`) : known,
  );
}

/** The id of the control plane's identity, if that is one of the user's. An input is always such an id. */
export function usersIdentity({ identity }: ControlPlanePlan): Input<string> | undefined {
  return identity === "cluster" || identity === "none" ? undefined : identity;
}
