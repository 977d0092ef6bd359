import type { Boot } from "../../../sandbox/azure/providers";
import type { Resource } from "../../../sandbox/azure/resource";
import { SUBSCRIPTION, type ResourceManager } from "../../../sandbox/azure/resource-manager";
import { replaceEach } from "./text";

/** What a subscription held when a state was recorded. */
export interface CloudRecord {
  resources: Resource[];
  /** The type of each blob, by storage account, container and name. */
  blobs: Record<string, Record<string, Record<string, string>>>;
  boots: Record<string, Boot>;
}

export async function recordCloud({ store, providers }: ResourceManager): Promise<CloudRecord> {
  const blobs: CloudRecord["blobs"] = {};
  for (const [name, account] of providers.accounts) {
    const list = async (path: string, tag: string) =>
      [...(await account.send("GET", path)).text.matchAll(new RegExp(`<${tag}>(.*?)<`, "g"))].map(([, text]) => text!);
    blobs[name] = {};
    for (const container of (await list("?comp=list", "Name")).filter((it) => it !== "sandbox")) {
      const path = `${container}?restype=container&comp=list`;
      const [names, types] = [await list(path, "Name"), await list(path, "BlobType")];
      blobs[name][container] = Object.fromEntries(names.map((blob, i) => [blob, types[i]!]));
    }
  }
  return { resources: store.within(SUBSCRIPTION), blobs, boots: Object.fromEntries(providers.boots) };
}

/** Returns the recorded endpoint of each storage account, with the one that it has now. */
export async function restoreCloud({ store, providers }: ResourceManager, { resources, blobs, boots }: CloudRecord) {
  const moved = new Map<string, string>();
  for (const resource of resources) {
    if (resource.type.endsWith("/storageAccounts")) {
      const { blob: recorded } = resource.properties.primaryEndpoints as { blob: string };
      await providers.prepare(resource)?.();
      const account = providers.accounts.get(resource.name)!;
      moved.set(recorded, account.endpoint);
      for (const [container, types] of Object.entries(blobs[resource.name]!)) {
        await account.send("PUT", `${container}?restype=container`);
        for (const [blob, type] of Object.entries(types)) {
          // The stand-in answers every copy with one small VHD.
          const header = type === "PageBlob" ? ["x-ms-copy-source", account.endpoint] : ["x-ms-blob-type", type];
          await account.send("PUT", `${container}/${blob}?`, Object.fromEntries([header]));
        }
      }
    }
  }
  for (const resource of resources) store.save(JSON.parse(replaceEach(JSON.stringify(resource), moved)));
  for (const [name, boot] of Object.entries(boots)) providers.boots.set(name, boot);
  return moved;
}
