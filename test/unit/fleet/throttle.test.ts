import { setImmediate as settle } from "node:timers/promises";
import { throttle } from "../../../components/pulumi/throttle";

/** Five resources. `finish` plays the engine's answer for one. */
function resources(atOnce: number, seconds: number) {
  const inTurn = throttle(atOnce, seconds);
  const [started, finish]: [number[], (() => void)[]] = [[], []];
  const turns: Promise<unknown>[] = [];
  for (let i = 0; i < 5; i++) {
    inTurn((turn): any => {
      turns.push(turn.then((dependencies) => (started.push(i), dependencies)));
      return { urn: { apply: (done: () => void) => finish.push(done) } };
    });
  }
  return { started, finish, turns };
}

test("a resource waits for the one before it in its lane, and does not depend on it", async () => {
  const { started, finish, turns } = resources(2, 3600);
  await settle();
  expect(started).toEqual([0, 1]);
  finish[1]!();
  await settle();
  expect([started, await turns[3]]).toEqual([[0, 1, 3], []]);
});

test("all the rest go once the time is over, which counts from the first that is done", async () => {
  const { started, finish, turns } = resources(2, 0);
  await new Promise((resolve) => setTimeout(resolve, 20));
  expect(started).toEqual([0, 1]);
  finish[0]!();
  await Promise.all(turns);
  expect(started.toSorted()).toEqual([0, 1, 2, 3, 4]);
});
