import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeClient } from "./client";
import type { LiveObject } from "./objects";

export interface WatchEvent<T> {
  type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK" | "ERROR";
  object: T;
}

export interface Watcher<T> {
  /** Everything there is: at the start, and again whenever events may have been missed. */
  onList: (objects: T[]) => void | Promise<void>;
  onChange: (object: T, deleted: boolean) => void;
}

/** The events of one watch request. It ends when the server or the network ends it. */
export async function* watchOnce<T>(
  client: KubeClient,
  path: string,
  query: Record<string, string>,
  signal: AbortSignal,
): AsyncGenerator<WatchEvent<T>> {
  const search = new URLSearchParams({ watch: "1", timeoutSeconds: "60", ...query }).toString();
  const response = await client.stream(`${path}?${search}`, { signal, tolerate: [410], retrySeconds: Infinity });
  if (!response) {
    yield { type: "ERROR", object: {} as T };
    return;
  }
  try {
    for await (const line of createInterface({ input: response }).on("error", () => undefined)) {
      yield JSON.parse(line) as WatchEvent<T>;
    }
  } catch {
    // A cut connection, or the half line that it leaves: the caller goes on from the last whole event.
  } finally {
    response.destroy();
  }
}

/** Follows objects until the signal aborts. It lists first, since a watch with no version can stall on old etcd. */
export async function watch<T extends LiveObject>(
  client: KubeClient,
  path: string,
  query: Record<string, string>,
  watcher: Watcher<T>,
  signal: AbortSignal,
): Promise<void> {
  let resourceVersion: string | undefined;
  let retrySeconds = 60;
  try {
    for (;;) {
      if (!resourceVersion) {
        const list = await client.list<T>(path, query, { signal, retrySeconds });
        [resourceVersion, retrySeconds] = [list.metadata.resourceVersion, Infinity];
        await watcher.onList(list.items);
      }
      const from = { ...query, resourceVersion, allowWatchBookmarks: "true" };
      for await (const { type, object } of watchOnce<T>(client, path, from, signal)) {
        resourceVersion = type === "ERROR" ? undefined : object.metadata.resourceVersion;
        if (type === "ERROR") break;
        if (type !== "BOOKMARK") watcher.onChange(object, type === "DELETED");
      }
      await sleep(200, undefined, { signal });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
