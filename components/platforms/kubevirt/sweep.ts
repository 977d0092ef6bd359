import { parseDuration } from "../../../lib/duration";
import type { KubeClient } from "../../../lib/kube/client";
import type { LiveObject } from "../../../lib/kube/objects";
import type { Found } from "../../../lib/kube/removal";
import type { Marked } from "../../../lib/marked";
import { asMarked, findLabelled, findObjects, madeUnder } from "./objects";
import type { FleetIdentity } from "./manifests";
import { FLEET_LABEL, KEPT_ANNOTATION, TTL_ANNOTATION } from "./marks";

/** This fleet's objects, or with `expired` those of every fleet in its namespace that has outlived its time. */
export async function sweepFleet(client: KubeClient, identity: FleetIdentity, expired?: boolean): Promise<Marked[]> {
  if (expired) return sweepExpired(client, identity.namespace);
  return (await findObjects(client, identity)).map((object) => asMarked(client, object));
}

export async function sweepExpired(client: KubeClient, namespace: string): Promise<Marked[]> {
  const objects = expiredObjects(await findLabelled(client, namespace, FLEET_LABEL), Date.now());
  return objects.map((object) => asMarked(client, object));
}

/**
 * A fleet goes whole or not at all, so its youngest object decides. One with an owner goes with its pod. What a failed
 * run has kept goes by itself, since the rest of its fleet was there before that run.
 */
export function expiredObjects(objects: Found[], now: number): Found[] {
  const ownerless = objects.filter(({ metadata }) => !metadata.ownerReferences?.length);
  const living = new Set(ownerless.filter((object) => expiryOf(object) > now).map(groupOf));
  return ownerless.filter((object) => !living.has(groupOf(object)));
}

/** The time from which this object alone could be swept, in milliseconds. Infinity for never. */
export function expiryOf({ metadata }: LiveObject): number {
  const { [KEPT_ANNOTATION]: until, [TTL_ANNOTATION]: ttl = "" } = metadata.annotations ?? {};
  const time = until
    ? Date.parse(until)
    : Date.parse(metadata.creationTimestamp ?? "") + (parseDuration(ttl) ?? NaN) * 1000;
  return Number.isNaN(time) || metadata.ownerReferences?.length ? Infinity : time;
}

function groupOf(object: Found): string {
  const { labels, annotations } = object.metadata;
  return [labels?.[FLEET_LABEL], madeUnder(object)?.uid, annotations?.[KEPT_ANNOTATION]].join();
}
