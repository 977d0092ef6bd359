import { definedOnly } from "../../../lib/merge";
import { digest, withSuffix } from "../../../lib/names";
import { formatBytes } from "../../../lib/quantity";
import type { InventoryHost } from "../inventory/inventory";
import type { Size } from "./adapter";
import type { Choice } from "./choices";
import type { Marks } from "./claim";
import type { CloudPlan } from "./plan";
import { TAG, VM_TAG, type Tags } from "./tags";
import { fleetId } from "./things";

// The names and tags of a fleet's things. A change to how a name is made replaces users' running VMs.

const MAX_TAG_LENGTH = 255;

type PlannedHost = CloudPlan["hosts"][number];

export function sharedName({ name }: CloudPlan, { holder }: Marks): string {
  return withSuffix(name, fleetId(holder), 40);
}

export function hostName({ name }: CloudPlan, { holder }: Marks, host: string): string {
  return withSuffix(`${name}-${host}`, digest([holder, host]));
}

/** It has a digest of all that the VM is made from. A request for other CPUs that gets the same size keeps it. */
export function vmName(plan: CloudPlan, { holder }: Marks, host: PlannedHost, { image, size }: Choice): string {
  const { rootDiskGiB, scratchDisks, spot, settings } = host.machine.request;
  const parts = [image.id, size.id ?? size.name, rootDiskGiB, scratchDisks, spot, settings];
  return withSuffix(`${plan.name}-${host.name}`, digest([holder, host.name, plan.bootDigests.get(host.key), parts]));
}

export function fleetTags({ name, protect }: CloudPlan, marks: Marks, expires: string): Tags {
  return definedOnly({
    [TAG.fleet]: name,
    [TAG.holder]: marks.holder,
    [TAG.origin]: marks.origin,
    [TAG.ciJob]: marks.ciJob,
    [TAG.created]: marks.created,
    [TAG.expires]: expires,
    [TAG.protect]: protect ? "true" : undefined,
  }) as Tags;
}

/** They let `list`, `status` and `ssh` work without state. `pinned` is not known in the preview of a new fleet. */
export function vmTags(host: string, { job }: Marks, size: Size, pinned: InventoryHost | undefined): Tags {
  const login = pinned?.hasOwnLogin ? undefined : pinned;
  const entries = Object.entries({
    [VM_TAG.host]: host,
    [VM_TAG.job]: job,
    [VM_TAG.size]: size.name,
    [VM_TAG.cpus]: String(size.cpus),
    [VM_TAG.memory]: formatBytes(size.memoryBytes),
    [VM_TAG.login]: login && `${login.user}:${login.port}`,
    [VM_TAG.hostKey]: login?.hostKey.split(" ", 2).join(" "),
  });
  return Object.fromEntries(entries.filter(([, value]) => value && value.length <= MAX_TAG_LENGTH)) as Tags;
}
