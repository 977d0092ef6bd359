import { request } from "node:https";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { collectionPath } from "../../../lib/kube/objects";
import { eventually, ok } from "../../support/program";
import type { Job } from "../support/job";

const VMIS = ["kubevirt.io/v1", "virtualmachineinstances"] as const;

/**
 * Puts into the cluster what the release that wrote a state had sent it, with none of today's code. `resources` have
 * their secrets in the clear. Returns each recorded uid, address and URL with the one that stands for it here.
 */
export async function restoreCluster(job: Job, resources: any[]) {
  const moved = new Map<string, string>();
  for (const { type, custom, inputs, outputs } of resources.filter((resource) => resource.outputs)) {
    if (type.endsWith(":VirtualMachineInstance")) await restoreWithUid(job, outputs);
    else if (custom && type.startsWith("kubernetes:"))
      moved.set(outputs.metadata.uid, (await apply(job, inputs, outputs.__fieldManager)).metadata.uid);
    else if (type.endsWith(":HelmRelease")) await installRelease(job, outputs);
    else if (type.endsWith(":PlaybookRun")) await awaitJob(job, outputs.job);
    else if (type.endsWith(":FlavorList")) moved.set(outputs.site, await createFlavors(job, outputs));
    else if (type.endsWith(":FleetAddresses"))
      for (const { name, address, instanceUid } of outputs.records) {
        const path = `${collectionPath(...VMIS, outputs.identity.namespace)}/${name}`;
        const running = await eventually(async () => {
          const vmi = await job.admin.get<any>(path);
          return vmi?.status?.phase === "Running" && vmi.status.interfaces?.[0]?.ipAddress?.startsWith("127.") && vmi;
        });
        moved.set(address, running.status.interfaces[0].ipAddress);
        if (instanceUid) moved.set(instanceUid, running.metadata.uid);
      }
  }
  return moved;
}

/** A server-side apply under the recorded field manager, as the provider made it. Its kind may not be served yet. */
async function apply(job: Job, object: any, fieldManager: string) {
  const { apiVersion, kind, metadata } = object;
  const plural = `${kind.toLowerCase().replace(/y$/, "ie").replace(/s$/, "se")}s`;
  const path = `${collectionPath(apiVersion, plural, metadata.namespace)}/${metadata.name}?fieldManager=${fieldManager}`;
  const { controlPlane } = job.sandbox;
  const { token } = JSON.parse(readFileSync(controlPlane.kubeconfig("admin"), "utf8")).users[0].user;
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/apply-patch+yaml" };
  let answer = "";
  const send = () =>
    new Promise<any>((resolve, reject) => {
      request(job.admin.server + path, { method: "PATCH", headers, ca: controlPlane.tls().cert }, async (response) => {
        answer = await text(response);
        resolve(response.statusCode! < 300 && JSON.parse(answer));
      })
        .on("error", reject)
        .end(JSON.stringify(object));
    });
  return eventually(send, () => `${path}: ${answer}`);
}

/**
 * A playbook's Job is named after the uids of its VMs, and the API server lets nobody choose a uid. So the object goes
 * straight into the sandbox's etcd, as in a restore from a backup.
 */
async function restoreWithUid(job: Job, { apiVersion, kind, metadata, spec }: any) {
  const { namespace, name } = metadata;
  const collection = collectionPath(...VMIS, namespace);
  const probe = { apiVersion, kind, metadata: { name }, spec: { domain: { devices: {}, memory: { guest: "1Gi" } } } };
  // With an install, KubeVirt is still on its way.
  await eventually(() => job.admin.request("POST", `${collection}?dryRun=All`, { body: probe, tolerate: [404] }));
  const object = { apiVersion, kind, metadata: { ...metadata, resourceVersion: undefined }, spec, status: {} };
  const [key, value] = [`/registry/kubevirt.io/${VMIS[1]}/${namespace}/${name}`, JSON.stringify(object)].map((part) =>
    Buffer.from(part).toString("base64"),
  );
  const flags: Record<string, string> = job.sandbox.controlPlane["apiServerFlags"];
  const response = await fetch(`${flags["etcd-servers"]}/v3/kv/put`, {
    method: "POST",
    body: JSON.stringify({ key, value }),
  });
  expect(await response.json()).toHaveProperty("header");
}

/** The state is from after the playbook had passed. A Job that is still running would be replaced. */
async function awaitJob({ admin }: Job, { name, namespace }: any) {
  await eventually(async () => {
    const { status } = await admin.get<any>(`${collectionPath("batch/v1", "jobs", namespace)}/${name}`);
    return status.conditions?.some((it: any) => it.type === "Complete" && it.status === "True");
  });
}

async function installRelease(job: Job, { name, namespace, chart, values }: any) {
  job.write("values.json", values);
  const flags = [`--namespace=${namespace}`, "--create-namespace", "--server-side=false", "--values=values.json"];
  await ok(job.run("helm", "install", name, ...flags, ...chart.args));
}

/** Returns the cloud's URL and region, as the state has them. */
async function createFlavors(job: Job, { flavors, ids }: any) {
  const openstack = job.sandbox.openstack!;
  for (const [i, { isPublic = true, extraSpecs, ...sizes }] of flavors.entries()) {
    const flavor = { ...sizes, id: ids[i], "os-flavor-access:is_public": isPublic };
    await openstack.request("nova", "POST", "/flavors", { flavor });
    if (extraSpecs)
      await openstack.request("nova", "POST", `/flavors/${ids[i]}/os-extra_specs`, { extra_specs: extraSpecs });
  }
  const { auth, region_name } = openstack.cloud as any;
  return `${auth.auth_url}/v3 ${region_name}`;
}
