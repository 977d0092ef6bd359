import { badInput } from "../../../../lib/errors";
import { quote } from "../../../../lib/faults";
import { definedOnly } from "../../../../lib/merge";
import type { Image } from "../../../fleet/cloud/adapter";
import type { ArmClient, ArmObject } from "../connection/client";
import { parseImage, type ImageReference } from "./image-reference";

const COMMUNITY_GALLERIES_API = "2024-03-03";

/** What decides which sizes can boot an image, and what its VMs must say of it. */
export type ImageDetails = {
  architecture?: string;
  generation?: string;
  /** Such as "SCSI, NVMe". */
  controllers?: string;
  needsTrustedLaunch?: boolean;
  /** The purchase plan, as `publisher:product:name`. */
  plan?: string;
};

/** The properties of a marketplace image, a gallery's image definition or a managed image. */
interface Described {
  architecture?: string;
  hyperVGeneration?: string;
  features?: { name: string; value: string }[];
  osType?: string;
  osDiskImage?: { operatingSystem?: string };
  storageProfile?: { osDisk?: { osType?: string } };
  plan?: Plan;
  purchasePlan?: Plan;
}

interface Plan {
  publisher: string;
  product: string;
  name: string;
}

interface Version {
  name: string;
  properties?: { provisioningState?: string; excludeFromLatest?: boolean; publishingProfile?: Version["properties"] };
}

/** Its id names one version, so that "latest" is settled once. */
export async function findImage(arm: ArmClient, region: string, text: string): Promise<Image | undefined> {
  const found = await lookUp(arm, region, parseImage(text)!);
  if (!found) return undefined;
  const {
    features = [],
    osType,
    osDiskImage,
    storageProfile,
    ...described
  } = (found.live.properties ?? {}) as Described;
  if ((osType ?? osDiskImage?.operatingSystem ?? storageProfile?.osDisk?.osType) === "Windows")
    throw badInput(`its image ${quote(text)} is of Windows, and muster starts only Linux on Azure; name another`);
  const feature = (name: string): string | undefined => features.find((it) => it.name === name)?.value;
  const plan = described.plan ?? described.purchasePlan;
  const details: ImageDetails = {
    architecture: described.architecture,
    generation: described.hyperVGeneration,
    controllers: feature("DiskControllerTypes"),
    needsTrustedLaunch: feature("SecurityType") === "TrustedLaunch" || undefined,
    plan: plan && [plan.publisher, plan.product, plan.name].join(":"),
  };
  return { id: found.id, details: definedOnly(details) };
}

async function lookUp(
  arm: ArmClient,
  region: string,
  reference: ImageReference,
): Promise<{ id: string; live: ArmObject } | undefined> {
  const location = `/subscriptions/${arm.cloud.subscriptionId}/providers/Microsoft.Compute/locations/${region}`;
  if (reference.kind === "managed") {
    const live = await arm.get(reference.id);
    return live && { id: reference.id, live };
  }
  if (reference.kind === "marketplace") {
    const { publisher, offer, sku } = reference;
    const path = `${location}/publishers/${publisher}/artifacttypes/vmimage/offers/${offer}/skus/${sku}/versions`;
    // This list is a bare array, with no pages.
    const version = isLatest(reference.version)
      ? newest(((await arm.get(path)) ?? []) as unknown as Version[])
      : reference.version;
    const live = version && (await arm.get(`${path}/${version}`));
    return live ? { id: [publisher, offer, sku, version].join(":"), live } : undefined;
  }
  const [path, id, api] =
    reference.kind === "gallery"
      ? [reference.definition, `${reference.definition}/versions`]
      : [
          `${location}/communityGalleries/${reference.gallery}/images/${reference.image}`,
          `/CommunityGalleries/${reference.gallery}/Images/${reference.image}/Versions`,
          COMMUNITY_GALLERIES_API,
        ];
  const [live, versions] = await Promise.all([arm.get(path, api), arm.list(`${path}/versions`, { version: api })]);
  const version = isLatest(reference.version)
    ? newest(versions)
    : versions.find(({ name }) => name === reference.version)?.name;
  return live && version ? { id: `${id}/${version}`, live } : undefined;
}

function isLatest(version: string = "latest"): boolean {
  return version.toLowerCase() === "latest";
}

function newest(versions: Version[]): string | undefined {
  const isUsable = ({ properties = {} }: Version): boolean =>
    (properties.provisioningState ?? "Succeeded") === "Succeeded" &&
    !(properties.publishingProfile ?? properties).excludeFromLatest;
  return versions
    .filter(isUsable)
    .map(({ name }) => name)
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .at(-1);
}
