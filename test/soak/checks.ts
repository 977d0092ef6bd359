import { isDeepStrictEqual } from "node:util";
import { poll } from "../../lib/poll";
import type { Contents } from "../e2e/support/contents";
import type { Scene } from "./scene";

/** A promise of muster's that was broken. */
export class Broken extends Error {}

export function ensure(condition: unknown, message: string) {
  if (!condition) throw new Broken(message);
}

export function checkNoStackTrace(output: string) {
  ensure(!/^\s+at .*:\d+:\d+\)?$|^goroutine \d+ \[|^panic: /m.test(output), "It printed a stack trace.");
}

const isLiving = (object: any) => object && !object.metadata.deletionTimestamp;

/** The keys of what was there before, and is gone, going or replaced. */
export function lost(before: Contents, after: Contents) {
  const isKept = (key: string) => isLiving(after[key]) && after[key].metadata.uid === before[key].metadata.uid;
  return Object.keys(before).filter((key) => isLiving(before[key]) && !isKept(key));
}

/** The keys of the machines and releases that have come. */
export function newMachines(before: Contents, after: Contents) {
  return lost(after, before).filter((key) => /\/(virtualmachine(instance)?s|deployments)\//.test(key));
}

export function checkDisks({ kind, own }: Scene, before: Contents, after: Contents, mayGo: (key: string) => boolean) {
  const disks = lost(own(before), after).filter((key) => kind.isDisk(key, before) && !mayGo(key));
  ensure(disks.length === 0, `Lost without an edit or a verb that says so: ${disks.join(", ")}`);
}

export function checkNeighbours({ foreign }: Scene, after: Contents) {
  // KubeVirt labels an instance while it boots.
  const essence = (key: string, { metadata: { labels, annotations, ownerReferences }, spec, data }: any) =>
    key.includes("/virtualmachineinstances/") ? spec : [labels, annotations, ownerReferences, spec, data];
  const changed = Object.keys(foreign).filter(
    (key) => after[key] && !isDeepStrictEqual(essence(key, foreign[key]), essence(key, after[key])),
  );
  const touched = [...lost(foreign, after), ...changed];
  ensure(touched.length === 0, `The neighbour's was touched: ${touched.join(", ")}`);
}

/** Every host must be a living machine of the sequence's own, at its address. `wanted` are the hosts that it must have. */
export function checkInventory({ own, kind }: Scene, text: string, now: Contents, wanted?: string[]) {
  const hosts: Record<string, any> = JSON.parse(text).all.hosts;
  const names = Object.keys(hosts).sort();
  ensure(
    !wanted || isDeepStrictEqual(names, wanted),
    `The inventory has ${names.join(", ")}, not ${wanted?.join(", ")}.`,
  );
  const living = Object.entries(own(now)).filter(([, object]) => isLiving(object));
  for (const [host, { ansible_host: address }] of Object.entries(hosts)) {
    const has = (pattern: string) =>
      living.some(([key, { spec }]) => key.includes(pattern) && JSON.stringify(spec).includes(`"${address}"`));
    const isRight = kind.cloud
      ? living.some(([key]) => key.endsWith(`/virtualMachines/${host}`)) && has(`/${host}-`)
      : living.some(
          ([, { metadata, status }]) =>
            metadata.annotations?.["muster/host"] === host && status?.interfaces?.[0]?.ipAddress === address,
        );
    ensure(isRight, `The inventory has ${host} at ${address}, and no such machine of this spec's is there.`);
  }
}

/** Nothing of the sequence's may be left but `kept`. The garbage collector gets time for what an object owned. */
export async function checkNothingLeft(scene: Scene, kept: Contents = {}) {
  let left: string[] = [];
  const isClean = async () =>
    (left = Object.keys(scene.own(await scene.look())).filter((key) => !kept[key])).length === 0;
  const onTimeout = () => new Broken(`Left behind: ${left.join(", ")}`);
  await poll(isClean, { timeoutSeconds: 30, intervalMs: 500, onTimeout });
}
