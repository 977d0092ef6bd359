import { parseSeeds } from "./plan";
import { soak } from "./soak";

const { SOAK_SEEDS = "1-200", SOAK_AT_ONCE = "4" } = process.env;
const seeds = parseSeeds(SOAK_SEEDS);
/** Jest would hold back what `console` is given. */
const say = (text: string) => process.stderr.write(`${text}\n`);

test(
  `nothing is lost in the sequences of the seeds ${SOAK_SEEDS}`,
  async () => {
    const { failures, table } = await soak(seeds, Number(SOAK_AT_ONCE), say);
    say(`\n${table}\n`);
    expect(failures.map((failure) => failure.split("\n")[0])).toEqual([]);
  },
  Math.min(seeds.length * 900_000, 2 ** 31 - 1),
);
