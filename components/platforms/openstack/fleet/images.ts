import { badInput } from "../../../../lib/errors";
import { quote } from "../../../../lib/faults";
import type { OpenStackClient } from "../../../../lib/openstack/client";
import type { Image, MachineRequest } from "../../../fleet/cloud/adapter";
import { projectOf } from "../connection/login";
import type { MachineSettings } from "./schema";

interface GlanceImage {
  id: string;
  name: string | null;
  status: string;
  visibility: string;
  owner: string;
  created_at: string;
  min_disk: number;
  min_ram: number;
  virtual_size: number | null;
  architecture?: string;
  hw_architecture?: string;
}

/** What a server needs to boot an image. */
export interface ImageNeeds {
  minDiskGiB: number;
  minRamMiB: number;
}

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** The keys and values of an image that is given as properties. */
export function propertiesOf(image: string): string[][] | undefined {
  if (!/^[\w:.-]+=/.test(image)) return undefined;
  return image.split(",").map((pair) => pair.split("=").map((it) => it.trim()));
}

export function needsOf({ details }: Image): ImageNeeds {
  return { minDiskGiB: 0, minRamMiB: 0, ...details };
}

export async function findImage(
  client: OpenStackClient,
  { image: given, rootDiskGiB }: MachineRequest<MachineSettings>,
): Promise<Image | undefined> {
  const image = UUID.test(given)
    ? await client.call<GlanceImage>("image", "GET", `/images/${given}`, { tolerate: [404] })
    : await search(client, given);
  if (!image) return undefined;
  if (image.status !== "active") throw badInput(`The image ${given} is ${image.status}. Name one that is active.`);
  const minDiskGiB = Math.max(image.min_disk, Math.ceil((image.virtual_size ?? 0) / 2 ** 30));
  if (rootDiskGiB !== undefined && rootDiskGiB < minDiskGiB)
    throw badInput(`rootDisk is ${rootDiskGiB}Gi, and the image ${quote(given)} needs ${minDiskGiB}Gi. Raise it.`);
  return { id: image.id, details: { minDiskGiB, minRamMiB: image.min_ram } satisfies ImageNeeds };
}

async function search(client: OpenStackClient, given: string): Promise<GlanceImage | undefined> {
  const properties = propertiesOf(given);
  const query = properties ? (Object.fromEntries(properties) as Record<string, string>) : { name: given };
  const all = await client.list<GlanceImage>("image", "/images", "images", { status: "active", ...query });
  // An administrator also sees the images of every other project.
  const { id: project } = await projectOf(client);
  const trusted = all.filter(({ visibility, owner }) => visibility === "public" || owner === project);
  const images = trusted.length > 0 ? trusted : all.filter(({ visibility }) => visibility === "shared");
  if (!properties) {
    if (images.length <= 1) return images[0];
    const choices = images.map(({ id, created_at }) => `${id} (${created_at})`).join(", ");
    throw badInput(`${images.length} images have the name ${quote(given)}. Give the id of one: ${choices}`);
  }
  const isForAmd64 = (it: GlanceImage): boolean =>
    /^(x86_64|amd64)$/.test(it.architecture ?? it.hw_architecture ?? "amd64");
  const fitting = "architecture" in query || "hw_architecture" in query ? images : images.filter(isForAmd64);
  return fitting.toSorted((a, b) => b.created_at.localeCompare(a.created_at))[0];
}
