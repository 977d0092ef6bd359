import { loadavg } from "node:os";
import { Command, InvalidArgumentError, Option } from "commander";
import { messageOf } from "../lib/errors";
import type { ControlPlane } from "../sandbox/control-plane";
import { ensureTools } from "../toolchain/install";
import { TOOL_SETS } from "../toolchain/tools";
import { CONTENDERS, type Contender } from "./contenders";
import { measure, type Sample } from "./measure";
import { report } from "./report";
import { LARGEST_COMPARED, schedule, type Settings } from "./schedule";
import { withCluster } from "./stand-in";

const NAMES = Object.keys(CONTENDERS).join(",");

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError(`"${text}" is not a whole number above 0.`);
  return Number(text);
}

function contender(name: string): Contender {
  if (!Object.hasOwn(CONTENDERS, name)) throw new InvalidArgumentError(`Choose from ${NAMES}.`);
  return CONTENDERS[name as keyof typeof CONTENDERS];
}

function listOption<T>(flags: string, help: string, parseItem: (text: string) => T, fallback: string): Option {
  const parse = (text: string): T[] => [...new Set(text.split(",").map(parseItem))];
  return new Option(flags, help).argParser(parse).default(parse(fallback), fallback);
}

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

new Command("npm run bench --")
  .description("Times process start to inventory written, with each address coming 2 s after its VMI.")
  .addOption(listOption("--contenders <names>", "what to measure", contender, NAMES))
  .addOption(listOption("--sizes <counts>", `VMs; above ${LARGEST_COMPARED}, no peer runs`, count, "3,10,50,500"))
  .option("--rounds <count>", "runs of each contender at each size", count, 5)
  .option("--slow-rounds <count>", `limit for OpenTofu at 50 VMs, and for sizes above ${LARGEST_COMPARED}`, count, 3)
  .action(bench)
  .parseAsync()
  .catch((error: unknown) => {
    console.error(messageOf(error));
    process.exitCode = 1;
  });
