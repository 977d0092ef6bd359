import { readFileSync } from "node:fs";
import { eventually } from "../../support/program";
import type { Job } from "./job";

/** Writes fleet.yaml as machines with disks, which no pod owns. */
export function lasting(job: Job, count = 1, rest: object = {}) {
  const db = { count, virtualMachine: { rootDisk: { size: "1Gi" } } };
  return job.fleet({ db }, { name: "db", owner: false, ...rest });
}

/** The uid of each DataVolume by its name, once there are this many. */
export async function disksOf(job: Job, count = 1) {
  const list = () => job.list("cdi.kubevirt.io/v1beta1", "datavolumes");
  await eventually(async () => (await list()).length === count);
  return Object.fromEntries((await list()).map(({ metadata }) => [metadata.name, metadata.uid]));
}

/** Changes with every write to a VirtualMachine's spec or to a Secret, and with every delete. */
export async function footprint(job: Job) {
  const objects = [...(await job.list("kubevirt.io/v1", "virtualmachines")), ...(await job.secrets())];
  return objects.map(({ metadata, data }) => [metadata.uid, metadata.generation, metadata.deletionTimestamp, data]);
}

export function kubeconfigOf(job: Job) {
  return JSON.parse(readFileSync(job.env.KUBECONFIG!, "utf8"));
}
