import { isDeepStrictEqual } from "node:util";
import { HOST_ANNOTATION } from "../components/platforms/kubevirt/marks";
import type { KubeClient } from "../lib/kube/client";
import { collectionPath, type LiveObject } from "../lib/kube/objects";
import { watch } from "../lib/kube/watch";
import { poll } from "../lib/poll";
import { NAMESPACE } from "../sandbox/control-plane";

interface Vmi extends LiveObject {
  status?: { interfaces?: { ipAddress?: string }[] };
}

interface Group {
  hosts?: Record<string, { ansible_host?: string }>;
  children?: Record<string, Group>;
}

export type Inventory = Record<"all", Group>;

export const VMIS = collectionPath("kubevirt.io/v1", "virtualmachineinstances", NAMESPACE);
const COLLECTIONS = [VMIS, collectionPath("v1", "secrets", NAMESPACE)];

function addressOf(vmi: Vmi): string | undefined {
  return vmi.status?.interfaces?.[0]?.ipAddress;
}

/** Until the signal aborts, the result collects how many seconds after each VMI its address came. */
export function watchDelays(client: KubeClient, signal: AbortSignal): Promise<Map<string, number>> {
  const [created, delays] = [new Map<string, number>(), new Map<string, number>()];
  const onChange = (vmi: Vmi): void => {
    const [{ uid }, now] = [vmi.metadata, performance.now() / 1000];
    if (!created.has(uid)) created.set(uid, now);
    if (addressOf(vmi) && !delays.has(uid)) delays.set(uid, now - created.get(uid)!);
  };
  return new Promise((resolve, reject) => {
    watch(client, VMIS, {}, { onList: () => resolve(delays), onChange }, signal).catch(reject);
  });
}

function addressesIn({ hosts = {}, children = {} }: Group): [string, string | undefined][] {
  const own = Object.entries(hosts).map(([host, vars]): [string, string | undefined] => [host, vars.ansible_host]);
  return [...own, ...Object.values(children).flatMap(addressesIn)];
}

export async function verifyInventory(client: KubeClient, { all }: Inventory, size: number): Promise<void> {
  const { items } = await client.list<Vmi>(VMIS);
  if (items.length !== size || !items.every(addressOf)) throw new Error(`There are not ${size} VMs with an address.`);
  const actual = Object.fromEntries(items.map((vmi) => [vmi.metadata.annotations![HOST_ANNOTATION]!, addressOf(vmi)]));
  const written = Object.fromEntries(addressesIn(all));
  if (!isDeepStrictEqual(written, actual)) {
    throw new Error(`The inventory has ${JSON.stringify(written)}, and the cluster ${JSON.stringify(actual)}.`);
  }
}

/** The VMIs and Secrets that there are, those on their way out included. */
export async function listObjects(client: KubeClient): Promise<LiveObject[]> {
  return (await Promise.all(COLLECTIONS.map((path) => client.list<LiveObject>(path)))).flatMap(({ items }) => items);
}

export async function emptyNamespace(client: KubeClient): Promise<void> {
  for (const path of COLLECTIONS) await client.request("DELETE", path);
  const onTimeout = (): Error => new Error("The VMs of the last run did not go.");
  await poll(async () => (await listObjects(client)).length === 0, { timeoutSeconds: 120, onTimeout });
}
