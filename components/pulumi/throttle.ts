import { setTimeout as sleep } from "node:timers/promises";
import type { Resource } from "@pulumi/pulumi";

/**
 * Has the engine work on only so many resources at once. The state records no dependency between them, so they are still
 * deleted side by side.
 */
export class Throttle {
  private readonly done: Promise<unknown>[] = [];

  constructor(private readonly atOnce: number) {}

  /** `create` must give `turn` to its resource as `dependsOn`. The turn comes with `deadline` at the latest. */
  add<Made extends Resource>(create: (turn: Promise<Resource[]>) => Made, deadline: Promise<unknown>): Made {
    const made = create(Promise.race([this.done.at(-this.atOnce), deadline]).then(() => []));
    this.done.push(whenDone(made));
    return made;
  }

  /** Resolves this long after the first resource is done. It does not keep the process alive. */
  async afterFirst(seconds: number): Promise<void> {
    await this.done[0];
    await sleep(seconds * 1000, undefined, { ref: false });
  }
}

/** Unlike an id, a URN is known in a preview. It arrives when the engine has dealt with the resource. */
export function whenDone({ urn }: Resource): Promise<unknown> {
  return new Promise((resolve) => urn.apply(resolve));
}
