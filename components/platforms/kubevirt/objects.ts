import type { KubeClient } from "../../../lib/kube/client";
import { describeRef } from "../../../lib/kube/discovery";
import { collectionPath, type LiveObject } from "../../../lib/kube/objects";
import { removeObject, type Found } from "../../../lib/kube/removal";
import type { Marked } from "../../../lib/marked";
import { API_VERSIONS } from "./kinds";
import type { FleetIdentity, Owner } from "./manifests";
import { FLEET_LABEL, FORMER_OWNER_ANNOTATION, LOGIN_ANNOTATION } from "./marks";
import { disksOf } from "./machine/virtual-machine";

export interface FleetObject extends Found {
  /** The DataVolumes that go with it. */
  disks: string[];
}

export async function findLabelled(
  client: KubeClient,
  namespace: string,
  labelSelector: string,
): Promise<FleetObject[]> {
  const lists = await Promise.all(
    Object.entries(API_VERSIONS).map(async ([plural, apiVersion]) => {
      const path = collectionPath(apiVersion, plural, namespace);
      // A kind that this account may not list is none that it has made.
      const { items } = await client.list<LiveObject & { spec?: object }>(
        path,
        { labelSelector },
        { tolerate: [403, 404] },
      );
      return items.map(({ metadata, spec }) => ({ metadata, path: `${path}/${metadata.name}`, disks: disksOf(spec) }));
    }),
  );
  return lists.flat();
}

/** The objects with the fleet's name and owner. Under another owner the same name is another fleet. */
export async function findObjects(
  client: KubeClient,
  { fleet, namespace, owner }: FleetIdentity,
): Promise<FleetObject[]> {
  const objects = await findLabelled(client, namespace, `${FLEET_LABEL}=${fleet}`);
  return objects.filter((object) => madeUnder(object)?.uid === owner?.uid);
}

/** An object's owner. One that was kept past its owner is still part of that owner's fleet. */
export function madeUnder({ metadata }: LiveObject): Owner | undefined {
  const [name, uid] = metadata.annotations?.[FORMER_OWNER_ANNOTATION]?.split("/") ?? [];
  const owner = metadata.ownerReferences?.[0] ?? (name && uid ? { name, uid } : undefined);
  return owner && { name: owner.name, uid: owner.uid };
}

export function pluralOf({ path }: Found): string {
  return path.split("/").at(-2)!;
}

export function isLongLived(object: Found): boolean {
  return pluralOf(object) === "virtualmachines";
}

/** Whether it is the Secret that holds a kept fleet's login. No state records that one. */
export function isKeptLogin({ metadata }: LiveObject): boolean {
  return metadata.annotations?.[LOGIN_ANNOTATION] !== undefined;
}

/** The VirtualMachines among the objects, but for those that are being deleted. */
export function lastingMachines(objects: FleetObject[]): FleetObject[] {
  return objects.filter((object) => isLongLived(object) && !object.metadata.deletionTimestamp);
}

export function describeMachine({ metadata: { name, namespace } }: Pick<Found, "metadata">): string {
  return describeRef({ kind: "VirtualMachine", name, namespace });
}

export function asMarked(client: KubeClient, object: Found): Marked {
  const { name, namespace, labels } = object.metadata;
  const [kind, fleet] = [pluralOf(object), labels?.[FLEET_LABEL]];
  return {
    description: `${kind}/${name} of the fleet ${fleet} in ${namespace}`,
    object: { kind, name, namespace, fleet },
    // A VirtualMachine's name is free again only when its instance and disks are gone.
    remove: () => removeObject(client, object, isLongLived(object) ? "Foreground" : "Background"),
    batch: kind,
  };
}
