import { MusterError } from "../../lib/errors";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../lib/kube/objects";
import { poll } from "../../lib/poll";
import type { FleetIdentity } from "./manifests";
import { FLEET_LABEL, HOLDER_ANNOTATION } from "./marks";
import { API_VERSIONS } from "./kinds";

export interface Found extends LiveObject {
  path: string;
}

export async function findLabelled(client: KubeClient, namespace: string, labelSelector: string): Promise<Found[]> {
  const lists = await Promise.all(
    Object.entries(API_VERSIONS).map(async ([plural, apiVersion]) => {
      const path = collectionPath(apiVersion, plural, namespace);
      // A kind that this account may not list is none that it has made.
      const { items } = await client.list<LiveObject>(path, { labelSelector }, { tolerate: [403, 404] });
      return items.map(({ metadata }) => ({ metadata, path: `${path}/${metadata.name}` }));
    }),
  );
  return lists.flat();
}

/** The objects with the fleet's name and owner. Under another owner the same name is another fleet. */
export async function findObjects(client: KubeClient, { fleet, namespace, owner }: FleetIdentity): Promise<Found[]> {
  const objects = await findLabelled(client, namespace, `${FLEET_LABEL}=${fleet}`);
  return objects.filter(({ metadata }) => metadata.ownerReferences?.[0]?.uid === owner?.uid);
}

export async function removeObject(client: KubeClient, { path, metadata }: Found): Promise<void> {
  // A VirtualMachine's name is free again only when its instance and disks are gone.
  const propagationPolicy = isLongLived(path) ? "Foreground" : "Background";
  await client.request("DELETE", path, {
    body: { preconditions: { uid: metadata.uid }, propagationPolicy },
    tolerate: [404, 409],
  });
}

export function isLongLived(path: string): boolean {
  return path.split("/").at(-2) === "virtualmachines";
}

function heldBy({ metadata }: LiveObject): string | undefined {
  return metadata.annotations?.[HOLDER_ANNOTATION];
}

/** Refuses a name that someone else is using, and one whose leftovers hold data that is meant to last. */
export async function requireFreeName(client: KubeClient, identity: FleetIdentity, holder: string): Promise<void> {
  const objects = await findObjects(client, identity);
  const foreign = objects.find(
    (object) => ![holder, undefined].includes(heldBy(object)) && !object.metadata.deletionTimestamp,
  );
  const subject = `The fleet "${identity.fleet}" in the namespace ${identity.namespace}`;
  if (foreign) {
    throw new MusterError(
      `${subject} belongs to another job, stack or state (it has ${foreign.metadata.name}), and was not touched.\n` +
        "Choose another name, or leave name out in CI. If that fleet is abandoned, remove it with muster sweep.",
    );
  }
  const lasting = objects.find(({ path, metadata }) => isLongLived(path) && !metadata.deletionTimestamp);
  if (lasting && !identity.owner) {
    throw new MusterError(
      `${subject} has the VirtualMachine ${lasting.metadata.name}, which this state does not know. It was not touched.\n` +
        "Bring back the state, which also holds its keys. To start again and lose its disks, run muster down.",
    );
  }
}

/** Deletes what this holder created and no state records, and waits until it is gone. Returns how many there were. */
export async function removeLeftovers(
  client: KubeClient,
  identity: FleetIdentity,
  holder: string,
  isStray: (object: Found) => boolean = () => true,
): Promise<number> {
  const findOwn = async (): Promise<Found[]> =>
    (await findObjects(client, identity)).filter((object) => heldBy(object) === holder && isStray(object));
  let left = await findOwn();
  const count = left.length;
  if (count === 0) return 0;
  for (const object of left) await removeObject(client, object);
  await poll(async () => (left = await findOwn()).length === 0, {
    timeoutSeconds: 300,
    intervalMs: 250,
    onTimeout: () =>
      new MusterError(
        `Still being deleted after 5m: ${left.map(({ path }) => path).join(", ")}. Check their finalizers.`,
      ),
  });
  return count;
}
