import type { Contender } from "./contenders";

export interface Settings {
  contenders: Contender[];
  sizes: number[];
  rounds: number;
  slowRounds: number;
}

export const LARGEST_COMPARED = 50;

/** Every run, in order. Each round goes through all sizes, and another contender opens it. */
export function schedule({ contenders, sizes, rounds, slowRounds }: Settings): [Contender, number][] {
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
