import { setImmediate as settle, setTimeout as sleep } from "node:timers/promises";
import { Throttle } from "../../../components/pulumi/throttle";

const NEVER = new Promise(() => undefined);

/** Five resources, two at once. `finish` plays the engine's answer for one. */
function resources(deadlineOf: (index: number, throttle: Throttle) => Promise<unknown>) {
  const throttle = new Throttle(2);
  const started: number[] = [];
  const finish: (() => void)[] = [];
  const turns: Promise<unknown>[] = [];
  for (let i = 0; i < 5; i++) {
    const create = (turn: Promise<unknown>): any => {
      turns.push(turn.finally(() => started.push(i)));
      return { urn: { apply: (done: () => void) => finish.push(done) } };
    };
    throttle.add(create, deadlineOf(i, throttle));
  }
  return { started, finish, turns };
}

test("a resource waits for the one before it in its lane, and does not depend on it", async () => {
  const { started, finish, turns } = resources(() => NEVER);
  await settle();
  expect(started).toEqual([0, 1]);
  finish[1]!();
  await settle();
  expect([started, await turns[3]]).toEqual([[0, 1, 3], []]);
});

test("a resource waits no longer than its own deadline", async () => {
  const { started } = resources((i) => (i === 4 ? Promise.resolve() : NEVER));
  await settle();
  expect(started.toSorted()).toEqual([0, 1, 4]);
});

test("a deadline can count from the first that is done", async () => {
  const { started, finish, turns } = resources((_, throttle) => throttle.afterFirst(0));
  await sleep(20);
  expect(started).toEqual([0, 1]);
  finish[0]!();
  await Promise.all(turns);
  expect(started.toSorted()).toEqual([0, 1, 2, 3, 4]);
});
