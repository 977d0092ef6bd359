import type { KubeClient } from "../../../lib/kube/client";
import { describeRef } from "../../../lib/kube/discovery";
import { collectionPath, type LiveObject } from "../../../lib/kube/objects";
import { removeObject, type Found } from "../../../lib/kube/removal";
import type { Marked } from "../../../lib/marked";
import { API_VERSIONS } from "./kinds";
import type { FleetIdentity } from "./manifests";
import { FLEET_LABEL } from "./marks";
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
  return objects.filter(({ metadata }) => metadata.ownerReferences?.[0]?.uid === owner?.uid);
}

export function isLongLived({ path }: Found): boolean {
  return path.split("/").at(-2) === "virtualmachines";
}

/** The VirtualMachines among the objects, but for those that are being deleted. */
export function lastingMachines(objects: FleetObject[]): FleetObject[] {
  return objects.filter((object) => isLongLived(object) && !object.metadata.deletionTimestamp);
}

export function describeMachine({ metadata: { name, namespace } }: Pick<Found, "metadata">): string {
  return describeRef({ kind: "VirtualMachine", name, namespace });
}

export function asMarked(client: KubeClient, object: Found): Marked {
  const { path, metadata } = object;
  const name = path.split("/").slice(-2).join("/");
  return {
    description: `${name} of the fleet ${metadata.labels?.[FLEET_LABEL]} in ${metadata.namespace}`,
    // A VirtualMachine's name is free again only when its instance and disks are gone.
    remove: () => removeObject(client, object, isLongLived(object) ? "Foreground" : "Background"),
    batch: path.split("/").at(-2),
  };
}
