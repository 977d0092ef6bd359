import { MusterError } from "../errors";
import { poll } from "../poll";
import type { KubeClient } from "./client";
import type { Discovery, ObjectRef } from "./discovery";
import type { LiveObject } from "./objects";

/** A live object and its URL path. */
export interface Found extends LiveObject {
  path: string;
}

export async function findObject(client: KubeClient, discovery: Discovery, ref: ObjectRef): Promise<Found | undefined> {
  const collection = await discovery.collectionOf(ref);
  const path = `${collection}/${encodeURIComponent(ref.name)}`;
  const object = collection && (await client.get<LiveObject>(path));
  return object ? { metadata: object.metadata, path } : undefined;
}

/** Deletes this very object, never another that has taken its name since, and waits until it is gone. */
export async function removeObject(
  client: KubeClient,
  object: Found,
  propagationPolicy: "Foreground" | "Background" = "Background",
): Promise<void> {
  const { path, metadata } = object;
  const body = { preconditions: { uid: metadata.uid }, propagationPolicy };
  if (!metadata.deletionTimestamp) await client.request("DELETE", path, { body, tolerate: [404, 409] });
  await poll(async () => (await client.get<LiveObject>(path))?.metadata.uid !== metadata.uid, {
    timeoutSeconds: 300,
    onTimeout: () => new MusterError(`Still being deleted after 5m: ${path}. Check its finalizers.`),
  });
}
