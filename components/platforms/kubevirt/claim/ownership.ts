import { MusterError } from "../../../../lib/errors";
import type { KubeClient } from "../../../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../../../lib/kube/objects";
import { holderOf, isSameState } from "../../../kubernetes/holder";
import { API_VERSIONS, type Plural } from "../kinds";
import { lastingMachines, type FleetObject } from "../objects";
import type { FleetIdentity } from "../manifests";
import { FLEET_LABEL } from "../marks";
import { disksOf } from "../machine/virtual-machine";
import { vmsPath } from "../live-objects";

/** The names that a fleet wants and that hold no digest, so that another's object can have them. */
export type StableNames = Partial<Record<Plural | "datavolumes", string[]>>;

type IsOwn = (holder: string | undefined) => boolean;

function subjectOf({ fleet, namespace }: FleetIdentity): string {
  return `The fleet "${fleet}" in the namespace ${namespace}`;
}

function findForeign(objects: FleetObject[], isOwn: IsOwn): FleetObject | undefined {
  return objects.find((object) => holderOf(object) && !isOwn(holderOf(object)) && !object.metadata.deletionTimestamp);
}

/** For a state that has no claim yet. Refuses a name that someone else is using, and one under which data is kept. */
export function requireFreeName(objects: FleetObject[], identity: FleetIdentity, isOwn: IsOwn): void {
  const foreign = findForeign(objects, isOwn);
  if (foreign) {
    throw new MusterError(
      `${subjectOf(identity)} belongs to another job, stack or state (it has ${foreign.metadata.name}), and was not touched.\n` +
        "Choose another name, or leave name out: each CI job and each stack of plain Pulumi then has its own. " +
        "If that fleet is abandoned, remove it with muster sweep.",
    );
  }
  const lasting = lastingMachines(objects).find(({ disks }) => !identity.owner || disks.length > 0);
  if (lasting) {
    throw new MusterError(
      `${subjectOf(identity)} has the VirtualMachine ${lasting.metadata.name}, which this state does not know. It was not touched.\n` +
        "Bring back the state, which also holds its keys. To start again and lose its disks, run muster sweep --yes.",
    );
  }
}

/** For a state that has a claim. The provider writes and deletes by name, and would hit the other's objects. */
export function requireStillHeld(objects: FleetObject[], identity: FleetIdentity, holder: string): void {
  const foreign = findForeign(objects, (other) => isSameState(other, holder));
  if (foreign) throw changedHands(identity, foreign.metadata.name);
}

export function changedHands(identity: FleetIdentity, name: string): MusterError {
  return new MusterError(
    `${subjectOf(identity)} has changed hands: ${name} is now another job's, stack's or state's, and was not touched.\n` +
      "This state is out of date. Drop it with muster down, which leaves the other's objects, or pulumi stack rm --force.",
  );
}

/** Refuses a name that an object of another fleet has, such as `lab-db-x` of the fleets `lab` and `lab-db`. */
export async function requireFreeObjectNames(
  client: KubeClient,
  identity: FleetIdentity,
  { datavolumes = [], ...names }: StableNames,
  own: FleetObject[],
): Promise<void> {
  const { namespace } = identity;
  const refuse = (plural: string, name: string, { metadata }: LiveObject): never => {
    const fleet = metadata.labels?.[FLEET_LABEL];
    const whose = fleet && fleet !== identity.fleet ? `belongs to the fleet "${fleet}"` : "is not this state's";
    throw new MusterError(
      `${subjectOf(identity)} needs the name ${plural}/${name}, which is taken. That object ${whose}, and was not touched.\n` +
        "Rename the fleet, the host or the disk. If that object is abandoned, delete it.",
    );
  };
  const requireAbsent = async (apiVersion: string, plural: string, name: string): Promise<void> => {
    const path = `${collectionPath(apiVersion, plural, namespace)}/${name}`;
    if (own.some((object) => object.path === path)) return;
    const object = await client.request<LiveObject>("GET", path, { tolerate: [403, 404] });
    const isOwnDisk = own.some(({ metadata }) => metadata.uid === object?.metadata.ownerReferences?.[0]?.uid);
    if (object && !isOwnDisk && !object.metadata.deletionTimestamp && !isOrphanedDisk(object, identity))
      refuse(plural, name, object);
  };
  for (const [plural, wanted] of Object.entries(names))
    await Promise.all(wanted.map((name) => requireAbsent(API_VERSIONS[plural as Plural], plural, name)));

  const newDisks = datavolumes.filter((name) => !own.some(({ disks }) => disks.includes(name)));
  if (newDisks.length === 0) return;
  // The right to read DataVolumes is optional, and the machines that they belong to name them too.
  const { items } = await client.list<LiveObject & { spec: object }>(vmsPath(namespace));
  for (const vm of items.filter(({ metadata }) => !metadata.deletionTimestamp)) {
    const taken = disksOf(vm.spec).find((name) => newDisks.includes(name));
    if (taken) refuse("datavolumes", taken, vm);
  }
  await Promise.all(newDisks.map((name) => requireAbsent("cdi.kubevirt.io/v1beta1", "datavolumes", name)));
}

/** A disk whose machine was just deleted is there until the garbage collector gets to it. */
function isOrphanedDisk({ metadata }: LiveObject, { fleet }: FleetIdentity): boolean {
  return metadata.labels?.[FLEET_LABEL] === fleet && metadata.ownerReferences?.[0]?.kind === "VirtualMachine";
}
