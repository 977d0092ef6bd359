import { soak } from "../../soak/soak";
import { longTest } from "../support/long";

// Among them are kills, API faults, lost state, another cluster and a name that has changed hands.
const SEEDS = [3, 4, 9, 20, 22, 51];

longTest(
  "nothing is lost in a few of the soak's sequences",
  async () => {
    const { failures } = await soak(SEEDS, 2);
    expect(failures).toEqual([]);
  },
  900_000,
);
