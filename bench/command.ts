import { Command, InvalidArgumentError, Option } from "commander";
import { messageOf } from "../lib/errors";
import type { Contender } from "./contenders";
import { LARGEST_COMPARED, type Settings } from "./schedule";

export function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError(`"${text}" is not a whole number above 0.`);
  return Number(text);
}

function listOption<T>(flags: string, help: string, parseItem: (text: string) => T, fallback: string): Option {
  const parse = (text: string): T[] => [...new Set(text.split(",").map(parseItem))];
  return new Option(flags, help).argParser(parse).default(parse(fallback), fallback);
}

/** A command with the options that every comparison of tools has. */
export function benchCommand(
  name: string,
  contenders: Record<string, Contender>,
  defaults: { sizes: string; rounds: number },
): Command {
  const names = Object.keys(contenders).join(",");
  const contender = (given: string): Contender => {
    if (!Object.hasOwn(contenders, given)) throw new InvalidArgumentError(`Choose from ${names}.`);
    return contenders[given]!;
  };
  return new Command(name)
    .addOption(listOption("--contenders <names>", "what to measure", contender, names))
    .addOption(listOption("--sizes <counts>", `VMs; above ${LARGEST_COMPARED}, no peer runs`, count, defaults.sizes))
    .option("--rounds <count>", "runs of each contender at each size", count, defaults.rounds);
}

export function runBench(command: Command, bench: (settings: Settings) => Promise<void>): void {
  command
    .action(bench)
    .parseAsync()
    .catch((error: unknown) => {
      console.error(messageOf(error));
      process.exitCode = 1;
    });
}
