import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import type { KubeClient } from "../lib/kube/client";
import { start, type StartOptions } from "../lib/process";
import type { ControlPlane } from "../sandbox/control-plane";
import { withToolchain } from "../toolchain/install";
import { emptyNamespace, listObjects, verifyInventory, watchDelays, type Inventory } from "./cluster";
import type { Contender } from "./contenders";
import { watchMemory } from "./memory";
import { prefixOf } from "./tools";
import { writeWorkload } from "./workload";

export interface Sample {
  contender: Contender;
  size: number;
  inventorySeconds: number;
  exitSeconds: number;
  downSeconds?: number;
  peakBytes: number;
  /** From each VMI to its address. */
  delaySeconds: number[];
}

interface Run {
  startedAtMs: number;
  exitSeconds: number;
  peakBytes: number;
}

const LIMIT_MS = 600_000;

/** One run from empty state in an empty namespace. It throws unless the inventory is right. */
export async function measure(controlPlane: ControlPlane, contender: Contender, size: number): Promise<Sample> {
  const folder = mkdtempSync(join(tmpdir(), "muster-bench-"));
  const client = controlPlane.client("admin");
  const watching = new AbortController();
  try {
    writeWorkload(folder, size);
    const options = surroundings(contender, folder, controlPlane.kubeconfig("admin"));
    const delays = await watchDelays(client, watching.signal);
    const { startedAtMs, exitSeconds, peakBytes } = await run(contender.up(size), options);
    watching.abort();
    const inventory = join(folder, "inventory.json");
    // Unlike mtime, ctime includes the rename that puts a file in place.
    const inventorySeconds = (statSync(inventory).ctimeMs - startedAtMs) / 1000;
    await verifyInventory(client, JSON.parse(readFileSync(inventory, "utf8")) as Inventory, size);
    const downSeconds = contender.down ? await timeDown(client, contender.down, options) : undefined;
    await emptyNamespace(client);
    return {
      contender,
      size,
      inventorySeconds,
      exitSeconds,
      downSeconds,
      peakBytes,
      delaySeconds: [...delays.values()],
    };
  } finally {
    watching.abort();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** As in a new CI job: no state, no cache of the API's discovery, and nothing that names another cluster or backend. */
function surroundings({ tool }: Contender, folder: string, kubeconfig: string): StartOptions {
  const { PATH, HOME, MUSTER_CACHE_DIR, XDG_CACHE_HOME } = withToolchain(process.env);
  const env = {
    ...{ HOME, MUSTER_CACHE_DIR, XDG_CACHE_HOME },
    PATH: tool ? [join(prefixOf(tool), "bin"), PATH].join(delimiter) : PATH,
    LANG: "C.UTF-8",
    KUBECONFIG: kubeconfig,
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    KUBECACHEDIR: folder,
    TMPDIR: folder,
  };
  return { cwd: folder, env };
}

async function timeDown(client: KubeClient, script: string, options: StartOptions): Promise<number> {
  const { exitSeconds } = await run(script, options);
  const left = (await listObjects(client)).filter(({ metadata }) => !metadata.deletionTimestamp);
  if (left.length > 0) throw new Error(`Tearing down left ${left.length} objects.`);
  return exitSeconds;
}

export async function run(script: string, options: StartOptions): Promise<Run> {
  const startedAtMs = Date.now();
  const started = start("sh", ["-ec", `exec </dev/null >&2\n${script}`], options);
  started.child.stdout.resume();
  const stopSampling = watchMemory(started.child.pid!);
  const limit = setTimeout(() => void started.stop(), LIMIT_MS);
  const status = await started.ended;
  clearTimeout(limit);
  const result = { startedAtMs, exitSeconds: (Date.now() - startedAtMs) / 1000, peakBytes: stopSampling() };
  if (status !== 0) throw new Error(`Failed after ${result.exitSeconds} s: ${script}\n${started.errorTail()}`);
  return result;
}
