import { parseDuration } from "../../../lib/duration";
import type { KubeClient } from "../../../lib/kube/client";
import type { Marked } from "../../../lib/marked";
import type { Found } from "../../../lib/kube/removal";
import { asMarked, findLabelled, findObjects } from "./objects";
import type { FleetIdentity } from "./manifests";
import { FLEET_LABEL, TTL_ANNOTATION } from "./marks";

/** This fleet's objects, or with `expired` those of every fleet in its namespace that has outlived its time. */
export async function sweepFleet(client: KubeClient, identity: FleetIdentity, expired?: boolean): Promise<Marked[]> {
  const { namespace } = identity;
  const objects = expired
    ? expiredObjects(await findLabelled(client, namespace, FLEET_LABEL), Date.now())
    : await findObjects(client, identity);
  return objects.map((object) => asMarked(client, object));
}

/** A fleet goes whole or not at all, so its youngest object decides. One with an owner goes with its pod. */
export function expiredObjects(objects: Found[], now: number): Found[] {
  const ownerless = objects.filter(({ metadata }) => !metadata.ownerReferences?.length);
  const isPast = ({ metadata }: Found): boolean => {
    const seconds = parseDuration(metadata.annotations?.[TTL_ANNOTATION] ?? "");
    return seconds !== undefined && Date.parse(metadata.creationTimestamp ?? "") + seconds * 1000 <= now;
  };
  const living = new Set(ownerless.filter((object) => !isPast(object)).map(fleetOf));
  return ownerless.filter((object) => !living.has(fleetOf(object)));
}

function fleetOf({ metadata }: Found): string | undefined {
  return metadata.labels?.[FLEET_LABEL];
}
