import * as pulumi from "@pulumi/pulumi";
import { digest } from "../../../../lib/names";
import { lift } from "../../../pulumi/lift";
import { CONTAINERS, galleryName } from "../custody/part-names";
import { nameOf, type AzureResource } from "./renderer";
import { StorageObject } from "../resources/classes";
import type { StageScope } from "./scope";

export type ImageReference = Partial<Record<"id" | "publisher" | "offer" | "sku" | "version", pulumi.Input<string>>>;

/** The machine API may ask for either generation when it creates workers, so both are made where both exist. */
const GENERATIONS = {
  V1: { suffix: "", identifier: { publisher: "RedHat", offer: "rhcos", sku: "basic" } },
  V2: { suffix: "-gen2", identifier: { publisher: "RedHat-gen2", offer: "rhcos-gen2", sku: "gen2" } },
};

type Generation = keyof typeof GENERATIONS;

/** Returns what the control plane and the bootstrap machine boot. */
export function createImage(scope: StageScope, account: AzureResource<"StorageAccount">): ImageReference {
  const { image } = scope.plan;
  const made = image.vhd ? imagesFromVhd(scope, account, image.vhd) : undefined;
  if (!image.marketplace) return { id: image.id ?? made!.id };
  const { publisher, offer, sku, version } = pulumi.output(image.marketplace);
  return { publisher, offer, sku, version };
}

function imagesFromVhd(
  scope: StageScope,
  account: AzureResource<"StorageAccount">,
  source: pulumi.Input<string>,
): pulumi.CustomResource {
  const { image, profile, controlPlane } = scope.plan;
  const blobUri = copyVhd(scope, account, source);
  const create = image.gallery ? galleryImages(scope, account, blobUri) : managedImages(scope, blobUri);
  const generations: Generation[] = [
    ...(controlPlane.architecture === "arm64" ? [] : (["V1"] as const)),
    ...(profile.galleries ? (["V2"] as const) : []),
  ];
  return new Map(generations.map((generation) => [generation, create(generation)])).get(image.generation!)!;
}

/** Returns the copy's URL. */
function copyVhd(
  scope: StageScope,
  account: AzureResource<"StorageAccount">,
  source: pulumi.Input<string>,
): pulumi.Output<string> {
  const place = { group: scope.inGroup.resourceGroupName, account, container: CONTAINERS.vhd, owner: scope.owner };
  const container = scope.renderer.container(scope.name("vhd-container"), place, scope.options());
  const inputs = {
    cloud: scope.plan.cloud,
    owner: scope.owner,
    accountId: account.id,
    container: place.container,
    blob: lift(source, (url) => `rhcos${digest(url.split("?")[0])}.vhd`),
    copyFrom: pulumi.secret(source),
  };
  // The name follows the source, so a fresh token for the same source copies nothing again.
  const options = scope.options({ dependsOn: container, replaceOnChanges: ["blob"], ignoreChanges: ["copyFrom"] });
  return new StorageObject(scope.name("vhd"), inputs, options).id;
}

/** An image's source cannot be updated. */
const FROM_NEW_SOURCE = { replaceOnChanges: ["storageProfile"], deleteBeforeReplace: true };

function managedImages(
  scope: StageScope,
  blobUri: pulumi.Output<string>,
): (generation: Generation) => AzureResource<"Image"> {
  return (generation) => {
    const { suffix } = GENERATIONS[generation];
    const args = {
      ...scope.commonArgs,
      imageName: pulumi.interpolate`${scope.plan.image.name}${suffix}`,
      hyperVGeneration: generation,
      storageProfile: { osDisk: { osType: "Linux", osState: "Generalized", blobUri } as const },
    };
    return scope.add("Image", `image${suffix}`, args, FROM_NEW_SOURCE);
  };
}

function galleryImages(
  scope: StageScope,
  account: AzureResource<"StorageAccount">,
  uri: pulumi.Output<string>,
): (generation: Generation) => AzureResource<"GalleryImageVersion"> {
  const { controlPlane, needs } = scope.plan;
  // With this value, unlike TrustedLaunch, the image also boots without it.
  const features =
    controlPlane.trustedLaunch || needs.trustedLaunch
      ? [{ name: "SecurityType", value: "TrustedLaunchSupported" }]
      : undefined;
  const gallery = scope.add("Gallery", "gallery", { ...scope.commonArgs, galleryName: galleryName(scope.infraId) });
  const inGallery = { ...scope.commonArgs, galleryName: nameOf(gallery) };
  return (generation) => {
    const { suffix, identifier } = GENERATIONS[generation];
    const definition = scope.add("GalleryImage", `image${suffix}`, {
      ...inGallery,
      galleryImageName: pulumi.interpolate`${scope.plan.image.name}${suffix}`,
      identifier,
      architecture: controlPlane.architecture === "arm64" ? "Arm64" : undefined,
      features: generation === "V2" ? features : undefined,
      hyperVGeneration: generation,
      osType: "Linux",
      osState: "Generalized",
    });
    const version = {
      ...inGallery,
      galleryImageName: nameOf(definition),
      galleryImageVersionName: "1.0.0",
      storageProfile: { osDiskImage: { source: { uri, storageAccountId: account.id } } },
      publishingProfile: { targetRegions: [{ name: scope.plan.region, regionalReplicaCount: 1 }] },
    };
    return scope.add("GalleryImageVersion", `image${suffix}-version`, version, FROM_NEW_SOURCE);
  };
}
