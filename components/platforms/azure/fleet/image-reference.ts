/** What a machine's `image` names. A `version` of undefined or "latest" means the newest. */
export type ImageReference =
  | { kind: "marketplace"; publisher: string; offer: string; sku: string; version: string }
  | { kind: "community"; gallery: string; image: string; version?: string }
  | { kind: "gallery"; definition: string; version?: string }
  | { kind: "managed"; id: string };

export const IMAGE_HELP = "write publisher:offer:sku:version, or the resource id of an image or of a gallery's image";

const NAME = String.raw`\w[\w.-]*`;
const COMPUTE = String.raw`/subscriptions/[\w-]+/resourceGroups/[^/?#]+/providers/Microsoft\.Compute`;
const VERSION = `(?:/versions/(${NAME}))?`;

export function parseImage(text: string): ImageReference | undefined {
  const match = (pattern: string): string[] => new RegExp(`^${pattern}$`, "i").exec(text)?.slice(1) ?? [];
  const [publisher, offer = "", sku = "", version = ""] = match(Array(4).fill(`(${NAME})`).join(":"));
  if (publisher) return { kind: "marketplace", publisher, offer, sku, version };
  const [gallery, image = "", ofCommunity] = match(`/CommunityGalleries/(${NAME})/Images/(${NAME})${VERSION}`);
  if (gallery) return { kind: "community", gallery, image, version: ofCommunity };
  const [definition, ofGallery] = match(`(${COMPUTE}/galleries/${NAME}/images/${NAME})${VERSION}`);
  if (definition) return { kind: "gallery", definition, version: ofGallery };
  const [id] = match(`(${COMPUTE}/images/${NAME})`);
  return id ? { kind: "managed", id } : undefined;
}
