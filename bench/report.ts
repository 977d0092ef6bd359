import { availableParallelism, cpus, totalmem } from "node:os";
import { CONTENDERS, type Contender } from "./contenders";
import type { Sample } from "./measure";
import { SAMPLE_MS } from "./memory";
import { LARGEST_COMPARED, type Settings } from "./schedule";

const COLUMNS = ["VMs", "Tool", "Runs", "Inventory, s", "× floor", "Exit, s", "Peak RSS, MB", "Down, s", "IP after, s"];

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** The median of no runs is NaN, and shows as nothing. */
function figure(value: number, digits: number = 2): string {
  return Number.isNaN(value) ? "" : value.toFixed(digits);
}

export function withRange(values: number[], digits?: number): string {
  const range = [Math.min(...values), Math.max(...values)].map((value) => figure(value, digits)).join("–");
  return figure(median(values), digits) + (values.length > 1 ? ` (${range})` : "");
}

/** The results as Markdown. `loads` has the load average at each run. */
export function report(samples: Sample[], { sizes, contenders }: Settings, loads: number[]): string {
  const runsOf = (contender: Contender, size: number): Sample[] =>
    samples.filter((sample) => sample.contender === contender && sample.size === size);
  const times = (contender: Contender, size: number): number[] =>
    runsOf(contender, size).map((run) => run.inventorySeconds);

  const row = (contender: Contender, size: number, runs: Sample[] = runsOf(contender, size)): unknown[] => [
    size,
    contender.title,
    runs.length,
    withRange(times(contender, size)),
    figure(median(times(contender, size)) / median(times(CONTENDERS.floor, size))),
    figure(median(runs.map((run) => run.exitSeconds))),
    withRange(
      runs.map((run) => run.peakBytes / 1e6),
      0,
    ),
    figure(median(runs.flatMap((run) => run.downSeconds ?? []))),
    figure(median(runs.flatMap((run) => run.delaySeconds))),
  ];
  const rows = sizes.flatMap((size) =>
    contenders.filter((contender) => runsOf(contender, size).length > 0).map((contender) => row(contender, size)),
  );
  const growth = sizes.flatMap((size) => {
    const ratio = figure(median(times(CONTENDERS.muster, size)) / median(times(CONTENDERS.muster, LARGEST_COMPARED)));
    return size > LARGEST_COMPARED && ratio
      ? [`muster takes ${ratio} times as long for ${size} VMs as for ${LARGEST_COMPARED}.`]
      : [];
  });
  return [
    ...[COLUMNS, COLUMNS.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`),
    "",
    ...growth,
    "Medians (least–most) of interleaved runs from empty state, counted from process start.",
    `RSS is summed over the process tree every ${SAMPLE_MS} ms. "IP after" is the time from a VMI to its address.`,
    "muster and plain Pulumi also make keys and a Secret for each VM; the others create only the VMIs.",
    describeMachine("the API server", loads),
  ].join("\n");
}

export function describeMachine(sharedWith: string, loads: number[]): string {
  return (
    `${availableParallelism()} cores of ${cpus()[0]?.model}, shared with ${sharedWith}; ${figure(totalmem() / 2 ** 30, 0)} GiB; ` +
    `Node ${process.versions.node}; load average ${withRange(loads, 1)}.`
  );
}
