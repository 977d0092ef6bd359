import { startSandbox } from "../../sandbox/sandbox";
import { ensureTools, withToolchain } from "../../toolchain/install";
import { TOOL_SETS } from "../../toolchain/tools";
import { benchCommand, runBench } from "../command";
import type { Contender } from "../contenders";
import { describeMachine, median, withRange } from "../report";
import { measureAll, type Settings } from "../schedule";
import { CONTENDERS } from "./contenders";
import { measure, type Sample } from "./measure";

const COLUMNS = ["VMs", "Tool", "Runs", "Inventory, s", "× OpenTofu", "Down, s"];

async function bench(given: Settings): Promise<void> {
  const settings = { ...given, slowRounds: given.rounds };
  const tools = settings.contenders.flatMap(({ tool }) => tool ?? []);
  await ensureTools([...TOOL_SETS["sandbox-openstack"], ...tools], console.error);
  const sandbox = await startSandbox({ env: withToolchain(process.env), openstack: true });
  try {
    // The services load much of their code at the first server, which must not count against whoever goes first.
    await measure(sandbox, settings.contenders[0]!, 1);
    const { samples, loads } = await measureAll(settings, (contender, size) => measure(sandbox, contender, size));
    console.log(report(samples, settings, loads));
  } finally {
    await sandbox.stop();
  }
}

function report(samples: Sample[], { sizes, contenders }: Settings, loads: number[]): string {
  const times = (contender: Contender, size: number, key: "inventorySeconds" | "downSeconds"): number[] =>
    samples.filter((it) => it.contender === contender && it.size === size).map((it) => it[key]);
  const row = (contender: Contender, size: number): unknown[] => {
    const own = times(contender, size, "inventorySeconds");
    const ratio = median(own) / median(times(CONTENDERS.opentofu, size, "inventorySeconds"));
    const down = withRange(times(contender, size, "downSeconds"));
    return [size, contender.title, own.length, withRange(own), Number.isNaN(ratio) ? "" : ratio.toFixed(2), down];
  };
  const rows = sizes.flatMap((size) => contenders.map((contender) => row(contender, size)));
  return [
    ...[COLUMNS, COLUMNS.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`),
    "",
    "Medians (least–most) of interleaved runs from empty state, counted from process start.",
    "Each makes a network, a router and a security group, and a port, a floating IP and a server for each VM.",
    describeMachine("OpenStack", loads),
  ].join("\n");
}

const command = benchCommand("npm run bench:openstack --", CONTENDERS, { sizes: "3,30", rounds: 3 });
runBench(command.description("Times process start to inventory written, on the sandbox's OpenStack."), bench);
