import { setTimeout as sleep } from "node:timers/promises";
import type { Resource } from "@pulumi/pulumi";

/** `create` must give `turn` to its resource as `dependsOn`. */
export type Throttle = <Made extends Resource>(create: (turn: Promise<Resource[]>) => Made) => Made;

/**
 * Has the engine work on only so many resources at once, until `seconds` after the first is done. Then all the rest go.
 * The state records no dependency between them, so they are still deleted side by side.
 */
export function throttle(atOnce: number, seconds: number): Throttle {
  const done: Promise<void>[] = [];
  let startClock!: () => void;
  const isOver = new Promise<void>((resolve) => (startClock = resolve)).then(() =>
    sleep(seconds * 1000, undefined, { ref: false }),
  );
  return (create) => {
    const made = create(Promise.race([done.at(-atOnce), isOver]).then(() => []));
    // Unlike an id, a URN is known in a preview. It arrives when the engine has dealt with the resource.
    done.push(new Promise((resolve) => made.urn.apply(resolve)).then(startClock));
    return made;
  };
}
