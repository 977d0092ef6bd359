import { setTimeout as sleep } from "node:timers/promises";
import { Refused, type KubeClient } from "../../../../lib/kube/client";
import { collectionPath } from "../../../../lib/kube/objects";
import { watch, type Watcher } from "../../../../lib/kube/watch";
import { dataVolumesPath, type KubeEvent, type LiveDataVolume } from "../live-objects";
import type { AddressTracker } from "./tracker";

const LOOK_EVERY_MS = 1000;
/** This keeps a large fleet under ten requests a second. */
const MS_FOR_EACH_DISK = 100;
/** An error must not wait for a cluster that has stopped answering. */
const LAST_LOOK_MS = 3000;

/**
 * Gives the tracker the events and DataVolumes that say why a VM has not started, until the signal aborts. A fleet that
 * is running costs no request. Both rights are optional, so no failure here ends the wait.
 */
export async function followEvidence(
  client: KubeClient,
  namespace: string,
  tracker: AddressTracker,
  signal: AbortSignal,
): Promise<void> {
  const watcher: Watcher<KubeEvent> = {
    onList: (events) => tracker.observeAllEvents(events),
    onChange: (event, deleted) => void (deleted || tracker.observeEvent(event)),
  };
  let [isWatching, mayReadDisks] = [false, true];
  const pause = (): number => LOOK_EVERY_MS + MS_FOR_EACH_DISK * tracker.awaitedDisks().length;
  while (await sleep(pause(), true, { signal }).catch(() => false)) {
    if (tracker.vms.every((vm) => tracker.current(vm)?.status?.phase === "Running")) continue;
    if (!isWatching)
      watch(client, collectionPath("v1", "events", namespace), {}, watcher, signal).catch(() => undefined);
    isWatching = true;
    mayReadDisks &&= await readDisks(client, namespace, tracker, signal);
  }
}

/** Reads the events once more, for a wait that is about to fail. */
export async function readEvents(client: KubeClient, namespace: string, tracker: AddressTracker): Promise<void> {
  const signal = AbortSignal.timeout(LAST_LOOK_MS);
  const events = client.list<KubeEvent>(collectionPath("v1", "events", namespace), {}, { signal, retrySeconds: 0 });
  await events.then(
    ({ items }) => tracker.observeAllEvents(items),
    () => undefined,
  );
}

/** Each by its name, since the Role grants no list of them. Returns false if it grants no look at all. */
export async function readDisks(
  client: KubeClient,
  namespace: string,
  tracker: AddressTracker,
  signal: AbortSignal,
): Promise<boolean> {
  const read = async (name: string): Promise<void> => {
    const options = { signal, retrySeconds: 0, tolerate: [404] };
    tracker.observeDisk(
      name,
      await client.request<LiveDataVolume>("GET", `${dataVolumesPath(namespace)}/${name}`, options),
    );
  };
  const results = await Promise.allSettled(tracker.awaitedDisks().map(read));
  return !results.some((result) => result.status === "rejected" && result.reason instanceof Refused);
}
