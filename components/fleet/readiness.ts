import { formatDuration } from "../../lib/duration";
import { ExitStatus, MusterError } from "../../lib/errors";
import { poll } from "../../lib/poll";

/** Optional hosts are let go this long before the timeout, so that the last look comes before it. */
const LAST_CALL_SECONDS = 0.5;

export interface Diagnosis {
  /** `gone` and `failed` end the wait at once; `imagePull` and `noRoom` after their grace. */
  state: "ready" | "waiting" | "imagePull" | "noRoom" | "failed" | "gone";
  /** The rest of a sentence that starts with the host's name. */
  cause: string;
  /** What to do if it stays that way. */
  next?: string;
  /** For `waiting`: the host can be used as it is, so the timeout ends the wait for it without failing. */
  isOptional?: boolean;
  /** For `ready`: the cause is worth a warning. */
  isWarning?: boolean;
}

export interface HostStatus extends Diagnosis {
  host: string;
  /** The IP to log in at. A host that is ready has one. */
  address?: string;
  /** Whether the VM or its address is no longer the one that the watch began with. */
  hasMoved?: boolean;
}

/** A platform's view of a fleet's hosts while they start. */
export interface HostWatch {
  /** Whom it asks, such as "the cluster at https://example.com". */
  source: string;
  /** Follows "No room" in an error, such as "on AWS". Default: "in the cluster". */
  place?: string;
  /** Keeps the statuses current until the signal aborts. */
  follow(signal: AbortSignal): Promise<unknown>;
  /** Brings the statuses up to date now, for a watch that only asks from time to time. */
  look?(): Promise<void>;
  /** Asked often, so it must answer at once. Undefined until the platform has listed the VMs. */
  statuses(): HostStatus[] | undefined;
  /** Finds out more about hosts that will never be ready. */
  explain?(lost: HostStatus[]): Promise<HostStatus[]>;
}

export interface WaitLimits {
  timeoutSeconds: number;
  imagePullGraceSeconds: number;
  noRoomGraceSeconds?: number;
}

export interface WaitOptions {
  limits: WaitLimits;
  /** Called when a host's line changes. */
  onProgress(host: string, text: string, state: Diagnosis["state"]): void;
  /** A further test for a host that has its address. It is asked often and must answer at once. */
  confirm?(status: HostStatus): Diagnosis;
  /** How much of the timeout an earlier wait has used. */
  spentSeconds?: number;
  signal?: AbortSignal;
}

/** Returns the statuses when every host is ready at the same moment, and throws as soon as one never will be. */
export async function waitForHosts(watch: HostWatch, options: WaitOptions): Promise<HostStatus[]> {
  const { limits, signal } = options;
  // The wait lasts at least a second, so that a timeout can say which hosts are missing.
  const timeoutSeconds = Math.max(1, limits.timeoutSeconds - (options.spentSeconds ?? 0));
  const began = performance.now() / 1000;
  /** Each host's latest status, and when it entered that state, in seconds. */
  const latest = new Map<string, HostStatus & { since: number }>();
  const unready = (): (HostStatus & { since: number })[] =>
    [...latest.values()].filter(({ state }) => state !== "ready");

  const areAllReady = async (): Promise<boolean> => {
    const [statuses, now] = [watch.statuses(), performance.now() / 1000];
    for (const status of statuses ?? []) {
      const [{ host }, before] = [status, latest.get(status.host)];
      const diagnosis = status.state === "ready" ? (options.confirm?.(status) ?? status) : status;
      latest.set(host, { ...diagnosis, host, since: before?.state === diagnosis.state ? before.since : now });
      if (before?.cause !== diagnosis.cause) options.onProgress(host, diagnosis.cause, diagnosis.state);
    }
    const lost = unready().filter(({ state, since }) => now - since >= graceSeconds(state, limits));
    const isLate = now - began >= timeoutSeconds - LAST_CALL_SECONDS;
    if (lost.length === 0) return statuses !== undefined && unready().every(({ isOptional }) => isOptional && isLate);
    const explained = (await watch.explain?.(lost)) ?? lost;
    throw unreadyError(watch, `${lost.length} of ${latest.size} hosts cannot be used`, explained);
  };
  const onTimeout = (): MusterError => {
    const after = `after ${formatDuration(limits.timeoutSeconds)}`;
    if (latest.size === 0) return new MusterError(`Timed out ${after}: ${watch.source} did not list the VMs.`);
    return unreadyError(
      watch,
      `timed out ${after}, with ${unready().length} of ${latest.size} hosts not ready`,
      unready(),
    );
  };
  const stop = new AbortController();
  const either = signal ? AbortSignal.any([signal, stop.signal]) : stop.signal;
  try {
    const verdict = poll(areAllReady, { timeoutSeconds, onTimeout, intervalMs: 25, signal: either });
    await Promise.race([watch.follow(stop.signal).then(() => verdict), verdict]);
    return [...latest.values()];
  } finally {
    stop.abort();
  }
}

function graceSeconds(state: Diagnosis["state"], limits: WaitLimits): number {
  if (state === "imagePull") return limits.imagePullGraceSeconds;
  if (state === "noRoom") return limits.noRoomGraceSeconds ?? Infinity;
  return state === "waiting" ? Infinity : 0;
}

function unreadyError({ place = "in the cluster" }: HostWatch, summary: string, statuses: HostStatus[]): MusterError {
  const isNoRoom = statuses.every(({ state }) => state === "noRoom");
  const entries = statuses.map(({ host, cause, next }, i) => {
    const advice = next && next !== statuses[i + 1]?.next ? next.split("\n") : [];
    return [`  ${host} ${cause}`, ...advice].join("\n    ");
  });
  const message = [`${isNoRoom ? `No room ${place}` : "The fleet is incomplete"}: ${summary}.`, ...entries].join("\n");
  const hosts = statuses.map(({ host }) => host);
  return isNoRoom
    ? new MusterError(message, ExitStatus.noRoom, { code: "noRoom", hosts })
    : new MusterError(message, ExitStatus.failed, { code: "incomplete", hosts });
}
