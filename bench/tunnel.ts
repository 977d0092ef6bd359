import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, MusterError } from "../lib/errors";
import { capture, type Env } from "../lib/process";
import { startSandbox } from "../sandbox/sandbox";
import { ensureTools, withToolchain } from "../toolchain/install";
import { TOOL_SETS } from "../toolchain/tools";
import { median, withRange } from "./report";

// Times playbooks on the same VMs, directly and through the API server, and prints the ratios.

const [HOSTS, TASKS, ROUNDS] = [3, 20, 5];
const LIMIT = 1.5;
const ROUTES = ["direct", "apiserver"] as const;
/** `raw` starts no Python in the guest, so the connection has the largest share of it that a task can give. */
const MODULES = ["command", "raw"];

type Times = Record<(typeof ROUTES)[number], number[]>;

async function bench(folder: string): Promise<void> {
  await ensureTools(TOOL_SETS.sandbox, console.error);
  const sandbox = await startSandbox({ env: withToolchain(process.env), ciJob: true });
  try {
    const env = { ...process.env, ...sandbox.env, PULUMI_BACKEND_URL: sandbox.env.MUSTER_SANDBOX_BACKEND_URL };
    const machines = { node: { count: HOSTS, image: "quay.io/containerdisks/ubuntu:24.04" } };
    writeFileSync(join(folder, "fleet.yaml"), JSON.stringify({ kind: "fleet", machines }));
    for (const via of ROUTES)
      await capture("muster", ["up", "fleet.yaml", "--via", via, "--out", via], { cwd: folder, env });

    console.log("| Module | Direct, s | Through the API server, s | Ratio |\n| --- | --- | --- | --- |");
    const medians: number[] = [];
    for (const module of MODULES) {
      const { direct, apiserver } = await timePlaybook(module, folder, env);
      // The two runs of a round are neighbours in time, so other load on the machine mostly cancels out.
      const ratios = apiserver.map((seconds, round) => seconds / direct[round]!);
      console.log(`| ${[module, ...[direct, apiserver, ratios].map((it) => withRange(it))].join(" | ")} |`);
      medians.push(median(ratios));
    }
    console.log(`\nMedians (least–most) of ${ROUNDS} rounds of ${TASKS} tasks on ${HOSTS} hosts.`);
    console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}; load average ${loadavg()[0]!.toFixed(1)}.`);
    if (Math.max(...medians) > LIMIT) throw new MusterError(`A ratio is above the limit of ${LIMIT}.`);
  } finally {
    await sandbox.stop();
  }
}

async function timePlaybook(module: string, cwd: string, env: Env): Promise<Times> {
  const tasks = Array.from({ length: TASKS }, (_, i) => ({ [module]: `echo ${i}` }));
  writeFileSync(join(cwd, "playbook.yml"), JSON.stringify([{ hosts: "all", gather_facts: false, tasks }]));
  const times: Times = { direct: [], apiserver: [] };
  for (let round = 0; round < ROUNDS; round++) {
    for (const via of round % 2 ? ROUTES.toReversed() : ROUTES) {
      // With no connection left from an earlier run, each pays for opening its own.
      const fresh = { ...env, ANSIBLE_SSH_CONTROL_PATH_DIR: mkdtempSync(join(cwd, "cp-")) };
      const began = performance.now();
      await capture("ansible-playbook", ["-i", `${via}/inventory.json`, "playbook.yml"], { cwd, env: fresh });
      times[via].push((performance.now() - began) / 1000);
    }
  }
  return times;
}

const scratch = mkdtempSync(join(tmpdir(), "muster-bench-"));
bench(scratch)
  .catch((error: unknown) => {
    console.error(messageOf(error));
    process.exitCode = 1;
  })
  .finally(() => rmSync(scratch, { recursive: true, force: true }));
