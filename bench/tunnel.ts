import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../lib/errors";
import { capture } from "../lib/process";
import { startSandbox } from "../sandbox/sandbox";
import { ensureTools, withToolchain } from "../toolchain/install";
import { TOOL_SETS } from "../toolchain/tools";
import { median } from "./report";

// Times one playbook on the same VMs, directly and through the API server, and prints the ratio.

const [HOSTS, TASKS, ROUNDS] = [3, 20, 3];
const ROUTES = ["direct", "apiserver"] as const;

async function bench(folder: string): Promise<void> {
  await ensureTools(TOOL_SETS.sandbox, console.error);
  const sandbox = await startSandbox({ env: withToolchain(process.env), ciJob: true });
  try {
    const env = { ...process.env, ...sandbox.env, PULUMI_BACKEND_URL: undefined };
    const tasks = Array.from({ length: TASKS }, (_, i) => ({ command: `echo ${i}` }));
    const machines = { node: { count: HOSTS, image: "quay.io/containerdisks/ubuntu:24.04" } };
    writeFileSync(join(folder, "fleet.yaml"), JSON.stringify({ kind: "fleet", machines }));
    writeFileSync(join(folder, "playbook.yml"), JSON.stringify([{ hosts: "all", gather_facts: false, tasks }]));
    for (const via of ROUTES)
      await capture("muster", ["up", "fleet.yaml", "--via", via, "--out", via], { cwd: folder, env });

    const seconds = { direct: [] as number[], apiserver: [] as number[] };
    for (let round = 0; round < ROUNDS; round++) {
      for (const via of round % 2 ? ROUTES.toReversed() : ROUTES) {
        // With no connection left from an earlier run, each pays for opening its own.
        const fresh = { ...env, ANSIBLE_SSH_CONTROL_PATH_DIR: mkdtempSync(join(folder, "cp-")) };
        const began = performance.now();
        await capture("ansible-playbook", ["-i", `${via}/inventory.json`, "playbook.yml"], { cwd: folder, env: fresh });
        seconds[via].push((performance.now() - began) / 1000);
      }
    }
    for (const via of ROUTES) console.log(`${via}: ${seconds[via].map((it) => it.toFixed(2)).join(", ")} s`);
    const ratio = (median(seconds.apiserver) / median(seconds.direct)).toFixed(2);
    console.log(`${TASKS} tasks on ${HOSTS} hosts take ${ratio} times as long through the API server, by the medians.`);
    console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}; load average ${loadavg()[0]!.toFixed(1)}.`);
  } finally {
    await sandbox.stop();
  }
}

const scratch = mkdtempSync(join(tmpdir(), "muster-bench-"));
bench(scratch)
  .catch((error: unknown) => {
    console.error(messageOf(error));
    process.exitCode = 1;
  })
  .finally(() => rmSync(scratch, { recursive: true, force: true }));
