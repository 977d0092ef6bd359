import type { Diagnosis } from "../../../fleet/readiness";
import type { Verdict } from "./verdict";

export interface Circumstances {
  /** Whether the VM is older than this run. */
  isRerun: boolean;
  /** How long a VM that fits no node waits for one to be added. */
  forNodesSeconds: number;
}

/** Keeps a host waiting until its failure has lasted as long as its verdict asks. */
export class Grace {
  private readonly failing = new Map<string, { since: number; seconds: number }>();

  apply(host: string, verdict: Verdict, { isRerun, forNodesSeconds }: Circumstances): Diagnosis {
    const { state, cause, next, graceSeconds = 0, rerunGraceSeconds = 0 } = verdict;
    if (state !== "failed") {
      this.failing.delete(host);
      return { state, cause, next };
    }
    const seconds = Math.max(
      graceSeconds === "forNodes" ? forNodesSeconds : graceSeconds,
      isRerun ? rerunGraceSeconds : 0,
    );
    const [earlier, now] = [this.failing.get(host), performance.now() / 1000];
    const since = earlier?.seconds === seconds ? earlier.since : now;
    this.failing.set(host, { since, seconds });
    return { state: now - since < seconds ? "waiting" : state, cause, next };
  }
}
