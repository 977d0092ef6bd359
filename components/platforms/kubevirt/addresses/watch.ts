import { formatDuration } from "../../../../lib/duration";
import { ExitStatus, MusterError, NO_ROOM } from "../../../../lib/errors";
import type { KubeClient } from "../../../../lib/kube/client";
import type { LiveObject } from "../../../../lib/kube/objects";
import { watch, watchOnce, type Watcher } from "../../../../lib/kube/watch";
import { poll } from "../../../../lib/poll";
import type { Diagnosis } from "./diagnose";
import type { FleetIdentity } from "../manifests";
import { FLEET_LABEL } from "../marks";
import type { WaitLimits } from "../fleet/plan";
import { ownerProblem } from "../preflight";
import type { AddressTracker, VmRecord } from "./tracker";
import { vmisPath, vmsPath, type LiveVm, type LiveVmi } from "../live-objects";

export interface WaitOptions {
  limits: WaitLimits;
  /** Called when a host's line changes. */
  onProgress(host: string, text: string): void;
  /** A further test for a host that has its address. It is asked often and must answer at once. */
  confirm?(vm: VmRecord, status: Diagnosis): Diagnosis;
  /** How much of the timeout an earlier wait has used. */
  spentSeconds?: number;
  signal?: AbortSignal;
}

interface Standing extends Diagnosis {
  host: string;
  /** When the host entered this state, in seconds. */
  since: number;
}

export function fleetSelector({ fleet }: FleetIdentity): Record<string, string> {
  return { labelSelector: `${FLEET_LABEL}=${fleet}` };
}

/** Returns when every tracked VM is ready at the same moment, and throws as soon as one never will be. */
export async function waitForHosts(
  client: KubeClient,
  identity: FleetIdentity,
  tracker: AddressTracker,
  options: WaitOptions,
): Promise<void> {
  const { limits, signal } = options;
  const standings = new Map<string, Standing>();
  const unready = (): Standing[] => [...standings.values()].filter(({ state }) => state !== "ready");
  const stop = new AbortController();
  const unlisted = new Set(tracker.hasLongLived ? [vmisPath, vmsPath] : [vmisPath]);

  const judge = async (): Promise<boolean> => {
    if (unlisted.size > 0) return false;
    const now = performance.now() / 1000;
    for (const vm of tracker.vms) {
      const [before, status] = [standings.get(vm.host), tracker.diagnose(vm)];
      const diagnosis = status.state === "ready" ? (options.confirm?.(vm, status) ?? status) : status;
      standings.set(vm.host, {
        ...diagnosis,
        host: vm.host,
        since: before?.state === diagnosis.state ? before.since : now,
      });
      if (before?.cause !== diagnosis.cause) options.onProgress(vm.host, diagnosis.cause);
    }
    const lost = unready().filter(({ state, since }) => now - since >= graceSeconds(state, limits));
    if (lost.length > 0) throw await explainLoss(client, identity, lost, standings.size);
    return unready().length === 0;
  };
  const follow = <T extends LiveObject>(pathOf: typeof vmisPath, { onList, onChange }: Watcher<T>): Promise<void> => {
    const onListed = async (objects: T[]): Promise<void> => {
      await onList(objects);
      unlisted.delete(pathOf);
    };
    return watch(
      client,
      pathOf(identity.namespace),
      fleetSelector(identity),
      { onList: onListed, onChange },
      stop.signal,
    );
  };
  const watches = [
    follow<LiveVmi>(vmisPath, {
      async onList(vmis) {
        tracker.observeAll(vmis);
        await Promise.all(tracker.vms.map((vm) => replayMissedStatuses(client, identity, tracker, vm, stop.signal)));
      },
      onChange: (vmi, deleted) => tracker.observe(vmi, deleted),
    }),
  ];
  if (tracker.hasLongLived) {
    watches.push(
      follow<LiveVm>(vmsPath, {
        onList: (vms) => tracker.observeAllMachines(vms),
        onChange: (vm, deleted) => tracker.observeMachine(vm, deleted),
      }),
    );
  }
  const onTimeout = (): MusterError => {
    const after = `after ${formatDuration(limits.timeoutSeconds)}`;
    if (unlisted.size > 0)
      return new MusterError(`Timed out ${after}: the cluster at ${client.server} did not list the VMs.`);
    return failure(`timed out ${after}, with ${unready().length} of ${standings.size} hosts not ready`, unready());
  };
  // At least a moment, so that a timeout can say who is missing.
  const timeoutSeconds = Math.max(1, limits.timeoutSeconds - (options.spentSeconds ?? 0));
  const either = signal ? AbortSignal.any([signal, stop.signal]) : stop.signal;
  try {
    await Promise.race([...watches, poll(judge, { timeoutSeconds, onTimeout, intervalMs: 25, signal: either })]);
  } finally {
    stop.abort();
  }
}

function graceSeconds(state: Diagnosis["state"], limits: WaitLimits): number {
  if (state === "imagePull") return limits.imagePullGraceSeconds;
  if (state === "noRoom") return limits.noRoomGraceSeconds ?? Infinity;
  return state === "waiting" ? Infinity : 0;
}

/** The wait starts when the last VM exists. By then the first may have shown its address and dropped it again. */
async function replayMissedStatuses(
  client: KubeClient,
  { namespace }: FleetIdentity,
  tracker: AddressTracker,
  vm: VmRecord,
  signal: AbortSignal,
): Promise<void> {
  const current = tracker.current(vm);
  const { name, resourceVersion } = vm;
  if (vm.address || current?.status?.phase !== "Running") return;
  if (!resourceVersion || resourceVersion === current.metadata.resourceVersion) return;
  const query = { fieldSelector: `metadata.name=${name}`, resourceVersion, timeoutSeconds: "10" };
  // A busy server may end a watch before it has caught up.
  for (let tries = 0; tries < 3; tries++) {
    for await (const { type, object } of watchOnce<LiveVmi>(client, vmisPath(namespace), query, signal)) {
      if (type === "ERROR" || object.metadata.resourceVersion === current.metadata.resourceVersion) return;
      tracker.noteAddress(object);
    }
  }
}

async function explainLoss(
  client: KubeClient,
  identity: FleetIdentity,
  lost: Standing[],
  total: number,
): Promise<MusterError> {
  const hasVanished = lost.some(({ state }) => state === "gone");
  const { owner, namespace } = identity;
  const ownerHint =
    owner &&
    `If it vanishes again, check that the owner pod ${namespace}/${owner.name} exists with the uid ${owner.uid}.`;
  const problem = hasVanished ? await ownerProblem(client, identity).catch(() => undefined) : undefined;
  const advise = (standing: Standing): Standing =>
    standing.state === "gone"
      ? { ...standing, next: problem ?? [standing.next, ownerHint].filter(Boolean).join("\n") }
      : standing;
  return failure(`${lost.length} of ${total} hosts cannot be used`, lost.map(advise));
}

function failure(summary: string, standings: Standing[]): MusterError {
  const isNoRoom = standings.every(({ state }) => state === "noRoom");
  const entries = standings.map(({ host, cause, next }, i) => {
    const advice = next && next !== standings[i + 1]?.next ? next.split("\n") : [];
    return [`  ${host} ${cause}`, ...advice].join("\n    ");
  });
  const message = [`${isNoRoom ? NO_ROOM : "The fleet is incomplete"}: ${summary}.`, ...entries].join("\n");
  return new MusterError(message, isNoRoom ? ExitStatus.noRoom : ExitStatus.failed);
}
