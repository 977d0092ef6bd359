import { MusterError } from "../../lib/errors";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../lib/kube/objects";
import { poll } from "../../lib/poll";
import type { FleetIdentity } from "./manifests";
import { FLEET_LABEL, HOLDER_ANNOTATION } from "./marks";
import { vmisPath } from "./vmi";

interface Found extends LiveObject {
  path: string;
}

/** The objects with the fleet's name and owner. Under another owner the same name is another fleet. */
async function findObjects(client: KubeClient, { fleet, namespace, owner }: FleetIdentity): Promise<Found[]> {
  const lists = await Promise.all(
    [vmisPath(namespace), collectionPath("v1", "secrets", namespace)].map(async (path) => {
      const { items } = await client.list<LiveObject>(
        path,
        { labelSelector: `${FLEET_LABEL}=${fleet}` },
        { tolerate: [404] },
      );
      return items.map(({ metadata }) => ({ metadata, path: `${path}/${metadata.name}` }));
    }),
  );
  return lists.flat().filter(({ metadata }) => metadata.ownerReferences?.[0]?.uid === owner?.uid);
}

function heldBy({ metadata }: LiveObject): string | undefined {
  return metadata.annotations?.[HOLDER_ANNOTATION];
}

/** Refuses a name that someone else is using. */
export async function requireFreeName(client: KubeClient, identity: FleetIdentity, holder: string): Promise<void> {
  const objects = await findObjects(client, identity);
  const foreign = objects.find(
    (object) => ![holder, undefined].includes(heldBy(object)) && !object.metadata.deletionTimestamp,
  );
  if (!foreign) return;
  const { fleet, namespace } = identity;
  throw new MusterError(
    `The fleet "${fleet}" in the namespace ${namespace} belongs to another job, stack or state (it has ${foreign.metadata.name}), and was not touched.\n` +
      `Choose another name, or leave name out in CI. If that fleet is abandoned: kubectl delete -n ${namespace} vmi,secret -l ${FLEET_LABEL}=${fleet}`,
  );
}

/** Deletes what this holder created and no state records, and waits until it is gone. Returns how many there were. */
export async function removeLeftovers(client: KubeClient, identity: FleetIdentity, holder: string): Promise<number> {
  const findOwn = async (): Promise<Found[]> =>
    (await findObjects(client, identity)).filter((object) => heldBy(object) === holder);
  let left = await findOwn();
  const count = left.length;
  if (count === 0) return 0;
  for (const { path, metadata } of left) {
    await client.request("DELETE", path, { body: { preconditions: { uid: metadata.uid } }, tolerate: [404, 409] });
  }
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
