import { loadavg } from "node:os";
import { Command, InvalidArgumentError, Option } from "commander";
import { messageOf } from "../lib/errors";
import { KubeClient } from "../lib/kube/client";
import { NAMESPACE } from "../sandbox/control-plane";
import { scriptVms } from "../sandbox/kubevirt/script";
import { ensureTools } from "../toolchain/install";
import { CONTENDERS, type Contender } from "./contenders";
import { measure, type Sample } from "./measure";
import { report } from "./report";
import { LARGEST_COMPARED, schedule, type Settings } from "./schedule";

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
  const { KUBECONFIG, MUSTER_SANDBOX_ADMIN_KUBECONFIG } = process.env;
  // It deletes every VMI and Secret of its namespace.
  if (!KUBECONFIG || KUBECONFIG !== MUSTER_SANDBOX_ADMIN_KUBECONFIG) {
    throw new Error("The benchmark runs only in the sandbox: npm run bench");
  }
  const tools = settings.contenders.flatMap(({ tool }) => tool ?? []);
  await ensureTools(tools, console.error);
  const client = KubeClient.connect();
  await scriptVms(client, NAMESPACE, { all: "2s,boot" });

  const samples: Sample[] = [];
  const loads: number[] = [];
  const runs = schedule(settings);
  for (const [contender, size] of runs) {
    const sample = await measure(client, contender, size);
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
  .option("--rounds <count>", "runs of each contender at each size", count, 3)
  .option("--slow-rounds <count>", `limit for OpenTofu at 50 VMs, and for sizes above ${LARGEST_COMPARED}`, count, 1)
  .action(bench)
  .parseAsync()
  .catch((error: unknown) => {
    console.error(messageOf(error));
    process.exitCode = 1;
  });
