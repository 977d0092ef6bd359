import { cpSync } from "node:fs";
import { join } from "node:path";
import { start } from "../../../lib/process";
import { ROOT } from "../../support/files";
import { eventually } from "../../support/program";
import { useOwnSandbox } from "./job";
import { processesOf } from "./processes";

/** Starts a sandbox with Keystone and Nova. Each job in it is the administrator, with a copy of the example. */
export function useOpenStack() {
  const newJob = useOwnSandbox({ openstack: "flavors" });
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

/** Runs a command until `isTime` holds, kills it, and waits until all that it started has ended. */
export async function killWhen(job: NovaJob, isTime: () => unknown, ...command: string[]) {
  const running = start(command[0]!, command.slice(1), { cwd: job.folder, env: job.env });
  running.child.stdout.resume();
  await eventually(isTime, () => `${String(isTime)}\n${running.errorTail()}`).finally(() => running.stop());
  await eventually(() => processesOf(job.folder).length === 0);
}
