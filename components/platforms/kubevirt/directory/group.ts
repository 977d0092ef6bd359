import { MusterError } from "../../../../lib/errors";
import { Refused, type KubeClient } from "../../../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../../../lib/kube/objects";
import { digest } from "../../../../lib/names";
import { holderOf } from "../../../kubernetes/holder";
import { API_VERSIONS } from "../kinds";
import type { LiveVm, LiveVmi } from "../live-objects";
import { disksOf } from "../machine/virtual-machine";
import type { FleetIdentity, Owner } from "../manifests";
import { FLEET_LABEL, HOST_ANNOTATION } from "../marks";
import { madeUnder, pluralOf, type FleetObject } from "../objects";

/** Only a cluster's machines have it. */
const ROLE_LABEL = "muster/role";
const NEEDED = ["virtualmachineinstances", "secrets"];

export interface Labelled {
  /** Whole, in the order to delete them. */
  objects: FleetObject[];
  /** The optional kinds that this account may not list. */
  hidden: string[];
}

/** What one state has made under one name and owner. */
export interface Group {
  id: string;
  identity: FleetIdentity;
  holder: string;
  /** Those that muster made. */
  objects: FleetObject[];
  /** By name, in the order in which a person would count them. */
  hosts: Map<string, HostObjects>;
}

/** A host has neither if only its boot Secret is left. It has a `vm` if it is long-lived. */
export interface HostObjects {
  vm?: FleetObject & LiveVm;
  vmi?: FleetObject & LiveVmi;
}

/** It is the same before and after a fleet is kept. */
export function fleetId(holder: string, owner: Owner | undefined): string {
  return digest([holder.split("-").at(-1), owner?.uid], 6);
}

export async function readLabelled(client: KubeClient, namespace: string): Promise<Labelled> {
  const hidden: string[] = [];
  const read = async ([plural, apiVersion]: [string, string]): Promise<FleetObject[]> => {
    const path = collectionPath(apiVersion, plural, namespace);
    try {
      const query = { labelSelector: FLEET_LABEL };
      const { items } = await client.list<LiveObject & { spec?: object }>(path, query, { tolerate: [404] });
      return items.map((item) => ({ ...item, path: `${path}/${item.metadata.name}`, disks: disksOf(item.spec) }));
    } catch (error) {
      if (!(error instanceof Refused) || error.status !== 403) throw error;
      hidden.push(plural);
      return [];
    }
  };
  const objects = (await Promise.all(Object.entries(API_VERSIONS).map(read))).flat();
  const missing = NEEDED.filter((plural) => hidden.includes(plural)).map((plural) => `list on ${plural}`);
  if (missing.length === 0) return { objects, hidden };
  throw new MusterError(
    `Missing rights in the namespace ${namespace}: ${missing.join("; ")}. Check --namespace, or bind the Role in muster's deploy/role.yaml to this account.`,
  );
}

/** The names of the OpenShift clusters, whose objects have the label of fleets. */
export function clusterNames(objects: FleetObject[]): Set<string> {
  const isOfCluster = (object: FleetObject): boolean =>
    ["bootstrap", "master"].includes(object.metadata.labels?.[ROLE_LABEL] ?? "") ||
    (pluralOf(object) === "networkpolicies" && holderOf(object) !== undefined);
  return new Set(objects.filter(isOfCluster).map(nameOf));
}

/** An object with no holder is in no fleet, since anyone may put the label on an object of their own. */
export function groupFleets(objects: FleetObject[]): Group[] {
  const clusters = clusterNames(objects);
  const groups = new Map<string, Group>();
  for (const object of objects) {
    const [holder, fleet, owner] = [holderOf(object), nameOf(object), madeUnder(object)];
    if (!holder || clusters.has(fleet) || machineOf(object)) continue;
    const id = fleetId(holder, owner);
    const identity = { fleet, namespace: object.metadata.namespace!, owner };
    const group: Group = groups.get(`${fleet} ${id}`) ?? { id, identity, holder, objects: [], hosts: new Map() };
    groups.set(`${fleet} ${id}`, group);
    group.objects.push(object);
  }
  return [...groups.values()]
    .filter(({ holder }) => !holder.startsWith("install-"))
    .map((group) => ({ ...group, hosts: hostsOf(group.objects, objects) }));
}

/** The VirtualMachine that an instance belongs to. */
export function machineOf({ metadata }: LiveObject): Owner | undefined {
  return metadata.ownerReferences?.find(({ kind }) => kind === "VirtualMachine");
}

function hostsOf(own: FleetObject[], all: FleetObject[]): Group["hosts"] {
  const instances = new Map(
    all.filter((it) => pluralOf(it) === "virtualmachineinstances").map((it) => [machineOf(it)?.uid, it]),
  );
  const hosts = new Map<string, HostObjects>();
  // While a VM is being replaced its host has two, and the younger one counts.
  const byAge = own.toSorted((a, b) => a.metadata.creationTimestamp!.localeCompare(b.metadata.creationTimestamp!));
  for (const object of byAge) {
    const host = object.metadata.annotations?.[HOST_ANNOTATION];
    if (!host) continue;
    if (pluralOf(object) === "virtualmachines")
      hosts.set(host, { vm: object, vmi: instances.get(object.metadata.uid) });
    else if (pluralOf(object) === "virtualmachineinstances") hosts.set(host, { vmi: object });
    else if (!hosts.has(host)) hosts.set(host, {});
  }
  return new Map([...hosts].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true })));
}

function nameOf({ metadata }: LiveObject): string {
  return metadata.labels![FLEET_LABEL]!;
}
