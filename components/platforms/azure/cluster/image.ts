import * as pulumi from "@pulumi/pulumi";
import { digest } from "../../../../lib/names";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import { CONTAINERS } from "../custody/part-names";
import { nameOf, type Made } from "./renderer";
import type { MarketplaceImage } from "./settings";
import type { Site } from "./site";

export type ImageReference = { id: pulumi.Input<string> } | Omit<MarketplaceImage, "plan">;

/** The machine API may ask for either generation when it creates workers, so both are made where both exist. */
const GENERATIONS = {
  V1: { suffix: "", identifier: { publisher: "RedHat", offer: "rhcos", sku: "basic" } },
  V2: { suffix: "-gen2", identifier: { publisher: "RedHat-gen2", offer: "rhcos-gen2", sku: "gen2" } },
};

type Generation = keyof typeof GENERATIONS;

export function createImage(site: Site, account: Made<"StorageAccount">): ImageReference {
  const { image, profile } = site.plan;
  if (image.id) return { id: image.id };
  if (image.marketplace) {
    const { publisher, offer, sku, version } = image.marketplace;
    return { publisher, offer, sku, version };
  }
  const blobUri = copyVhd(site, account, image.vhd!);
  const create = image.gallery ? galleryImages(site, account, blobUri) : managedImages(site, blobUri);
  const generations: Generation[] = profile.galleries ? ["V1", "V2"] : ["V1"];
  const images = new Map(generations.map((generation) => [generation, create(generation)]));
  return { id: images.get(image.generation!)!.id };
}

/** Returns the copy's URL. */
function copyVhd(site: Site, account: Made<"StorageAccount">, source: string): pulumi.Output<string> {
  const place = { group: site.inGroup.resourceGroupName, account, container: CONTAINERS.vhd, owner: site.owner };
  const container = site.renderer.container(site.name("vhd-container"), place, site.options());
  const inputs = {
    cloud: site.plan.cloud,
    owner: site.owner,
    accountId: account.id,
    container: place.container,
    blob: `rhcos${digest(source.split("?")[0])}.vhd`,
    copyFrom: pulumi.secret(source),
  };
  // The name follows the source, so a fresh token for the same source copies nothing again.
  const options = site.options({ dependsOn: container, replaceOnChanges: ["blob"], ignoreChanges: ["copyFrom"] });
  return new PackagedResource("StorageObject", site.name("vhd"), inputs, options).id;
}

/** An image's source cannot be updated. */
const FROM_NEW_SOURCE = { replaceOnChanges: ["storageProfile"], deleteBeforeReplace: true };

function managedImages(site: Site, blobUri: pulumi.Output<string>): (generation: Generation) => Made<"Image"> {
  return (generation) => {
    const { suffix } = GENERATIONS[generation];
    const args = {
      ...site.placed,
      imageName: `${site.plan.image.name}${suffix}`,
      hyperVGeneration: generation,
      storageProfile: { osDisk: { osType: "Linux", osState: "Generalized", blobUri } as const },
    };
    return site.add("Image", `image${suffix}`, args, FROM_NEW_SOURCE);
  };
}

function galleryImages(
  site: Site,
  account: Made<"StorageAccount">,
  uri: pulumi.Output<string>,
): (generation: Generation) => Made<"GalleryImageVersion"> {
  const galleryName = `gallery_${site.infraId.replaceAll("-", "_")}`;
  const gallery = site.add("Gallery", "gallery", { ...site.placed, galleryName });
  const inGallery = { ...site.placed, galleryName: nameOf(gallery) };
  return (generation) => {
    const { suffix, identifier } = GENERATIONS[generation];
    const definition = site.add("GalleryImage", `image${suffix}`, {
      ...inGallery,
      galleryImageName: `${site.plan.image.name}${suffix}`,
      identifier,
      hyperVGeneration: generation,
      osType: "Linux",
      osState: "Generalized",
    });
    const version = {
      ...inGallery,
      galleryImageName: nameOf(definition),
      galleryImageVersionName: "1.0.0",
      storageProfile: { osDiskImage: { source: { uri, storageAccountId: account.id } } },
      publishingProfile: { targetRegions: [{ name: site.plan.region, regionalReplicaCount: 1 }] },
    };
    return site.add("GalleryImageVersion", `image${suffix}-version`, version, FROM_NEW_SOURCE);
  };
}
