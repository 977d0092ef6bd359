import { messageOf, MusterError } from "../../../../lib/errors";
import type { KubeClient } from "../../../../lib/kube/client";
import type { LiveObject } from "../../../../lib/kube/objects";
import { poll } from "../../../../lib/poll";
import { dataVolumesPath, vmisPath, vmsPath, type LiveVm } from "../live-objects";
import type { Repair, Verdict } from "./verdict";

/** KubeVirt doubles its pause after each refused pod or disk, up to a quarter of an hour, but tries at once after any change. */
const RETRY_ANNOTATION = "muster/retried";
const RETRY_EVERY_MS = 30_000;

type Replacement = Exclude<Repair, { action: "retryPod" | "retryDisk" }>;

interface Attempt {
  object: LiveObject["metadata"];
  outcome?: "deleted" | "changed" | { error: string };
}

/** Carries out the repairs that verdicts ask for. Only an update has one of these: every other wait just looks. */
export class Repairs {
  private readonly attempts = new Map<string, Attempt>();
  private readonly lastRetries = new Map<string, number>();
  private readonly working = new Map<string, { verdict: Verdict; done: Promise<unknown> }>();

  constructor(
    private readonly client: KubeClient,
    private readonly namespace: string,
  ) {}

  /** Starts the verdict's repair if it is due, and returns the verdict that holds meanwhile. */
  apply(host: string, verdict: Verdict, isRerun: boolean): Verdict {
    const { repair } = verdict;
    const work = this.working.get(host);
    if (work || !repair) return work?.verdict ?? verdict;
    if (repair.action === "retryPod") this.retry(vmisPath, repair.vmi, isRerun);
    else if (repair.action === "retryDisk") this.retry(vmsPath, repair.vm, isRerun);
    else return this.replace(host, repair, verdict);
    return verdict;
  }

  /** A repair must not be cut off halfway because another host has failed. */
  async settled(): Promise<void> {
    await Promise.all([...this.working.values()].map(({ done }) => done));
  }

  private replace(host: string, repair: Replacement, verdict: Verdict): Verdict {
    const isDisk = repair.action === "replaceDisk";
    const { metadata } = isDisk ? repair.disk : repair.vmi;
    const subject = isDisk ? `disk ${metadata.name}, which was never filled,` : "instance, which never ran,";
    const underWay: Verdict = { state: "waiting", cause: `has its ${subject} replaced to take an edit` };
    const key = `${repair.action}/${metadata.name}`;
    const { object, outcome } = this.attempts.get(key) ?? {};
    // Once in a run is enough. If the new one differs from the spec too, that is a webhook's doing.
    if (outcome === "deleted") return object?.uid === metadata.uid ? underWay : verdict;
    if (typeof outcome === "object") {
      const command = `kubectl delete -n ${this.namespace} ${isDisk ? "datavolume" : "vmi"} ${metadata.name}`;
      return {
        state: "failed",
        cause: `needs its ${subject} replaced to take an edit (${outcome.error})`,
        next: `Run again after: ${command}`,
      };
    }
    if (object?.resourceVersion === metadata.resourceVersion) return underWay;

    const attempt: Attempt = { object: metadata };
    const done = this.carryOut(repair)
      .then(
        (isDeleted) => (attempt.outcome = isDeleted ? "deleted" : "changed"),
        (error) => (attempt.outcome = { error: messageOf(error) }),
      )
      .finally(() => this.working.delete(host));
    this.attempts.set(key, attempt);
    this.working.set(host, { verdict: underWay, done });
    return underWay;
  }

  /** Returns false if the object is no longer the one that was judged. */
  private async carryOut(repair: Replacement): Promise<boolean> {
    // In the foreground, since the new DataVolume needs the name of the old one's claim.
    if (repair.action === "replaceDisk") return this.remove(dataVolumesPath, repair.disk, "Foreground");
    const isDeleted = await this.remove(vmisPath, repair.vmi, "Background");
    if (isDeleted && repair.vm.spec?.runStrategy === "RerunOnFailure") await this.stopAndStart(repair.vm);
    return isDeleted;
  }

  /** The server deletes only the very version that was judged, so never one that has begun to run or to fill since. */
  private async remove(pathOf: typeof vmisPath, { metadata }: LiveObject, propagationPolicy: string): Promise<boolean> {
    const { name, uid, resourceVersion } = metadata;
    const body = { preconditions: { uid, resourceVersion }, propagationPolicy };
    return Boolean(
      await this.client.request("DELETE", `${pathOf(this.namespace)}/${name}`, { body, tolerate: [404, 409] }),
    );
  }

  /** RerunOnFailure takes a deleted instance as a stop, and starts again only when it follows another strategy. */
  private async stopAndStart({ metadata: { name, uid } }: LiveVm): Promise<void> {
    const path = `${vmsPath(this.namespace)}/${name}`;
    const set = (runStrategy: string): Promise<unknown> =>
      this.client.request("PATCH", path, { body: { metadata: { uid }, spec: { runStrategy } } });
    const hasHalted = async (): Promise<boolean> => {
      const { status } = (await this.client.get<LiveVm>(path)) ?? {};
      return status?.runStrategy === "Halted" && !status.created;
    };
    await set("Halted");
    try {
      const onTimeout = (): Error => new MusterError("KubeVirt did not stop it within 2m");
      await poll(hasHalted, { timeoutSeconds: 120, intervalMs: 250, onTimeout });
    } finally {
      await set("RerunOnFailure");
    }
  }

  private retry(pathOf: typeof vmisPath, { metadata: { name, uid } }: LiveObject, isRerun: boolean): void {
    const now = performance.now();
    const last = this.lastRetries.get(uid) ?? (isRerun ? -Infinity : now);
    const isDue = now - last >= RETRY_EVERY_MS;
    this.lastRetries.set(uid, isDue ? now : last);
    if (!isDue) return;
    const body = { metadata: { uid, annotations: { [RETRY_ANNOTATION]: new Date().toISOString() } } };
    // If this fails, KubeVirt still tries again in its own time.
    this.client.request("PATCH", `${pathOf(this.namespace)}/${name}`, { body, retrySeconds: 0 }).catch(() => undefined);
  }
}
