import { ensureTools } from "../toolchain/install";
import { TOOL_SETS } from "../toolchain/tools";
import { benchCommand, count, runBench } from "./command";
import { CONTENDERS } from "./contenders";
import { measure } from "./measure";
import { report } from "./report";
import { LARGEST_COMPARED, measureAll, type Settings } from "./schedule";
import { withCluster } from "./stand-in";

async function bench(settings: Settings): Promise<void> {
  await ensureTools([...TOOL_SETS.sandbox, ...settings.contenders.flatMap(({ tool }) => tool ?? [])], console.error);
  await withCluster(async (controlPlane) => {
    const { samples, loads } = await measureAll(settings, (contender, size) => measure(controlPlane, contender, size));
    console.log(report(samples, settings, loads));
  });
}

const command = benchCommand("npm run bench --", CONTENDERS, { sizes: "3,10,50,500", rounds: 5 })
  .description("Times process start to inventory written, with each address coming 2 s after its VMI.")
  .option("--slow-rounds <count>", `limit for OpenTofu at 50 VMs, and for sizes above ${LARGEST_COMPARED}`, count, 3);
runBench(command, bench);
