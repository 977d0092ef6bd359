import { cpSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../support/files";
import { useSandbox } from "./job";

/** Starts a sandbox with Keystone and Nova. Each job in it is the administrator, with a copy of the example. */
export function useOpenStack() {
  const newJob = useSandbox({ openstack: true });
  return async function newNovaJob(env: Record<string, string | undefined> = {}) {
    const job = await newJob({ pod: false, env });
    job.env.KUBECONFIG = job.sandbox.controlPlane.kubeconfig("admin");
    cpSync(join(ROOT, "examples", "nova"), job.folder, { recursive: true });
    const base = { kind: "nova", namespace: job.namespace, chart: "chart", domain: "example.org" };
    return Object.assign(job, {
      openstack: job.sandbox.openstack!,
      /** Writes spec.yaml. */
      spec: (settings: object = {}) => job.write("spec.yaml", { ...base, ...settings }),
      nova: (verb: string, ...flags: string[]) => job.muster(verb, "spec.yaml", ...flags),
      get: (apiVersion: string, plural: string, name: string) =>
        job.admin.get<any>(`${job.collection(apiVersion, plural)}/${name}`),
    });
  };
}

export type NovaJob = Awaited<ReturnType<ReturnType<typeof useOpenStack>>>;
