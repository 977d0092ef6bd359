import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../lib/errors";
import type { Connection } from "./connection";
import type { CloudPlan } from "./plan";
import { VM_TAG } from "./tags";

/** A job that is being ended needs its time for tearing down. */
const LIMIT_MS = 10_000;

/** What the cloud says of each host's VM, and its console's log, by the file to save it in. */
export async function readDiagnostics(
  connection: Connection,
  { name: fleet, ciJob }: CloudPlan,
  hosts: string[],
): Promise<Record<string, string>> {
  const late = sleep(LIMIT_MS, `Not available: ${connection.cloud.title} did not answer in time.`, { ref: false });
  const files: Record<string, string> = {};
  const vms = await connection.vmsNamed({ fleet, ciJob });
  const describe = async (host: string): Promise<void> => {
    const vm = vms.find(({ tags }) => tags[VM_TAG.host] === host);
    files[`${host}/status.json`] = JSON.stringify(vm ?? { state: "gone" }, null, 2);
    if (!vm) return;
    const log = connection.client.consoleLog(vm).catch((error) => `Not available: ${messageOf(error)}`);
    files[`${host}/console.log`] = await Promise.race([log, late]);
  };
  await Promise.all(hosts.map(describe));
  return files;
}
