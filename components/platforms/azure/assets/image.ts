import type { Data } from "../../../../lib/merge";
import type { AssetSetting } from "../../../cluster/assets/reader";
import { valueAt } from "../../../cluster/assets/values";
import type { ClusterIdentity } from "../../../cluster/identity";
import { galleryKeys, marketplaceKeys, type ArmSettings } from "../cluster/schema";
import type { ArmFacts } from "./facts";
import type { ImageFacts } from "./machines";
import { CONFIG, isSameName, machinesSource, namesId } from "./sources";

type Image = ArmSettings["image"];

/** The first setting compares the image's source as a whole. The others fill in the keys that go with that source. */
export function imageSettings(facts: ArmFacts, identity: ClusterIdentity, given: Data): AssetSetting[] {
  const { image } = facts.controlPlane;
  const has = (key: string): boolean => valueAt(given, `image.${key}`) !== undefined;
  const source = machinesSource(facts);
  const hasOtherSource = has("id") || has("marketplace");
  const vhd: AssetSetting = {
    key: "image.vhd",
    value: hasOtherSource ? undefined : facts.vhd,
    source: CONFIG,
    agrees: (url: string) => url.split("?")[0] === facts.vhd,
  };
  if (!image) return [vhd];
  if (image.own) {
    const whole: AssetSetting = {
      key: "image",
      value: image.id,
      source,
      checkOnly: true,
      agrees: ({ id, marketplace }: Image) => !marketplace && (!id || namesId(image.id)(id)),
      fix: "give image.vhd, from which muster makes that image, or create the assets again",
    };
    return hasOtherSource ? [whole] : [whole, vhd, ...madeFromVhd(image.own, identity, source)];
  }

  // Workers may boot the cluster's own image while the control plane does not. The spec's vhd is then theirs.
  const isVhdForWorkers = facts.needs.image && has("vhd") && !hasOtherSource;
  const { id, marketplace } = image;
  if (isVhdForWorkers)
    return [{ key: id ? "image.id" : "image.marketplace", value: id ?? marketplace, source, otherwise: null }];
  const agrees = (other: Image): boolean =>
    marketplace
      ? (["publisher", "offer", "sku", "version"] as const).every((key) =>
          isSameName(marketplace[key])(other.marketplace?.[key]),
        )
      : namesId(id)(other.id);
  const plan = has("marketplace") ? marketplace?.plan : undefined;
  return [
    { key: "image", value: id ? { id } : { marketplace }, source, agrees },
    { key: "image.marketplace.plan", value: plan, source, otherwise: marketplaceKeys.plan.fallback },
  ];
}

function madeFromVhd(
  own: NonNullable<ImageFacts["own"]>,
  { infraId }: ClusterIdentity,
  source: string,
): AssetSetting[] {
  return [
    { key: "image.name", value: infraId, source, checkOnly: true },
    { key: "image.gallery", value: own.gallery, source, otherwise: galleryKeys.gallery.fallback },
    { key: "image.generation", value: own.generation, source, otherwise: galleryKeys.generation.fallback },
  ];
}
