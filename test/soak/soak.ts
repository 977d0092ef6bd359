import { Broken } from "./checks";
import { KINDS } from "./kinds";
import { describeStep, planOf, type Plan } from "./plan";
import { Scene } from "./scene";
import { Sequence } from "./sequence";
import { World } from "./world";

/** Plays the sequences of these seeds, some at once. Returns a report of each that failed, and the counts. */
export async function soak(seeds: number[], atOnce: number, onResult: (text: string) => void = () => undefined) {
  const world = new World();
  const plans = [...new Set(seeds)].map(planOf);
  const failures: string[] = [];
  const counts: Record<string, Record<string, number>> = { sequences: {}, failed: {} };

  const play = async (plan: Plan) => {
    const tally = (what: string) => void ((counts[what] ??= {})[plan.kind] = (counts[what][plan.kind] ?? 0) + 1);
    const scene = new Scene(plan, world);
    const sequence = new Sequence(scene, tally);
    tally("sequences");
    try {
      await sequence.play();
      await scene.clear();
      onResult(`seed ${plan.seed}, ${plan.kind}: ok: ${sequence.log.join("; ")}`);
    } catch (error) {
      tally("failed");
      failures.push(report(plan, sequence, error));
      onResult(failures.at(-1)!);
      // What a failed install has left would fail the next one.
      await (plan.kind === "install" ? world.discard("bare") : scene.clear());
    }
  };
  // An install is the whole cluster's, so only the first lane plays in the bare sandbox.
  const queues = [true, false].map((isBare) => plans.filter(({ kind }) => (KINDS[kind].sandbox === "bare") === isBare));
  const lane = async (_: unknown, index: number) => {
    for (const queue of index === 0 ? queues : queues.slice(1)) while (queue.length > 0) await play(queue.shift()!);
  };
  try {
    await Promise.all(Array.from({ length: atOnce }, lane));
  } finally {
    await world.stop();
  }
  return { failures, table: tableOf(counts) };
}

function report({ steps, seed, kind, ...settings }: Plan, { log, lastOutput }: Sequence, error: unknown) {
  const indented = (lines: string[]) => lines.map((line) => `    ${line}`);
  return [
    `seed ${seed}, ${kind}: FAILED: ${error instanceof Broken ? error.message : (error as Error).stack}`,
    `  Again: SOAK_SEEDS=${seed} npm run test:soak`,
    `  Plan: ${steps.map(describeStep).join("; ")}. ${JSON.stringify(settings)}`,
    "  Commands:",
    ...indented(log),
    "  The last one printed:",
    ...indented(lastOutput.trimEnd().split("\n").slice(-15)),
  ].join("\n");
}

function tableOf(counts: Record<string, Record<string, number>>) {
  const kinds = Object.keys(KINDS);
  const [sequences, failed, ...steps] = Object.entries(counts);
  const rows = [sequences!, failed!, ...steps.sort()].map(([what, byKind]) => {
    const numbers = kinds.map((kind) => byKind[kind] ?? 0);
    return [what, ...numbers, numbers.reduce((sum, number) => sum + number)];
  });
  return [["", ...kinds, "all"], ...rows]
    .map(([what, ...cells]) => String(what).padEnd(32) + cells.map((cell) => String(cell).padStart(11)).join(""))
    .join("\n");
}
