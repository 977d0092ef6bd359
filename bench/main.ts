import { loadavg } from "node:os";
import type { ControlPlane } from "../sandbox/control-plane";
import { ensureTools } from "../toolchain/install";
import { TOOL_SETS } from "../toolchain/tools";
import { benchCommand, count, runBench } from "./command";
import { CONTENDERS } from "./contenders";
import { measure, type Sample } from "./measure";
import { report } from "./report";
import { LARGEST_COMPARED, schedule, type Settings } from "./schedule";
import { withCluster } from "./stand-in";

async function bench(settings: Settings): Promise<void> {
  await ensureTools([...TOOL_SETS.sandbox, ...settings.contenders.flatMap(({ tool }) => tool ?? [])], console.error);
  await withCluster((controlPlane) => measureAll(controlPlane, settings));
}

async function measureAll(controlPlane: ControlPlane, settings: Settings): Promise<void> {
  const samples: Sample[] = [];
  const loads: number[] = [];
  const runs = schedule(settings);
  for (const [contender, size] of runs) {
    const sample = await measure(controlPlane, contender, size);
    samples.push(sample);
    loads.push(loadavg()[0]!);
    const progress = `${samples.length}/${runs.length}`;
    console.error(`${progress} ${contender.title}, ${size} VMs: ${sample.inventorySeconds.toFixed(2)} s`);
  }
  console.log(report(samples, settings, loads));
}

const command = benchCommand("npm run bench --", CONTENDERS, { sizes: "3,10,50,500", rounds: 5 })
  .description("Times process start to inventory written, with each address coming 2 s after its VMI.")
  .option("--slow-rounds <count>", `limit for OpenTofu at 50 VMs, and for sizes above ${LARGEST_COMPARED}`, count, 3);
runBench(command, bench);
