import { loadavg } from "node:os";
import type { Contender } from "./contenders";

export interface Settings {
  contenders: Contender[];
  sizes: number[];
  rounds: number;
  slowRounds: number;
}

export const LARGEST_COMPARED = 50;

/** Every run, in order. Each round goes through all sizes, and another contender opens it. */
function schedule({ contenders, sizes, rounds, slowRounds }: Settings): [Contender, number][] {
  const roundsOf = ({ scales, slowFrom = Infinity }: Contender, size: number): number => {
    if (size > LARGEST_COMPARED) return scales ? slowRounds : 0;
    return size >= slowFrom ? slowRounds : rounds;
  };
  return Array.from({ length: rounds }).flatMap((_, round) =>
    sizes.flatMap((size) =>
      contenders
        .map((_, turn): [Contender, number] => [contenders[(turn + round) % contenders.length]!, size])
        .filter(([contender]) => round < roundsOf(contender, size)),
    ),
  );
}

/** Makes every run, and says how long each took. `loads` has the machine's load after each. */
export async function measureAll<Sample extends { inventorySeconds: number }>(
  settings: Settings,
  measure: (contender: Contender, size: number) => Promise<Sample>,
): Promise<{ samples: Sample[]; loads: number[] }> {
  const samples: Sample[] = [];
  const loads: number[] = [];
  const runs = schedule(settings);
  for (const [contender, size] of runs) {
    const sample = await measure(contender, size);
    samples.push(sample);
    loads.push(loadavg()[0]!);
    const progress = `${samples.length}/${runs.length}`;
    console.error(`${progress} ${contender.title}, ${size} VMs: ${sample.inventorySeconds.toFixed(2)} s`);
  }
  return { samples, loads };
}
