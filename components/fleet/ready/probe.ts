import { setTimeout as sleep } from "node:timers/promises";
import { failedLogin } from "../login";
import type { Diagnosis } from "../readiness";
import { runRemote, type Access } from "../remote";
import { CLOUD_INIT_SCRIPT, readCloudInit, type Trouble } from "./cloud-init";
import type { ReadyCondition } from "./condition";

const PAUSE_SECONDS = 1;
const LOG_LINES = 20;

/** Asks one host that has accepted a login, again and again, until its condition holds or never will. */
export class ReadyProbe {
  diagnosis: Diagnosis;
  /** cloud-init forgets the errors of one boot in the next. */
  private trouble?: Trouble;

  /** `access` is the caller's to keep current, as a host's address may change. `redact` clears a guest's output. */
  constructor(
    public access: Access,
    private readonly condition: ReadyCondition,
    private readonly redact: (text: string) => string,
    private readonly signal: AbortSignal,
  ) {
    const subject = condition.until === "cloud-init" ? "is asked about cloud-init" : "runs its ready command";
    this.diagnosis = { state: "waiting", cause: `accepts logins, and ${subject}`, isOptional: !condition.isChosen };
    void this.follow();
  }

  private async follow(): Promise<void> {
    const { condition, signal } = this;
    while (!signal.aborted) {
      const { until } = condition;
      const asking = typeof until === "object" ? this.askCommand(until.command) : this.askCloudInit();
      this.diagnosis = await asking.catch((error) => failedLogin(error, this.access));
      if (this.diagnosis.state !== "waiting") return;
      const seconds = Math.max(PAUSE_SECONDS, this.access.route.retrySeconds);
      await sleep(seconds * 1000, undefined, { signal }).catch(() => undefined);
    }
  }

  private async askCommand(command: string): Promise<Diagnosis> {
    const { status, printed } = await runRemote(this.access, command, { signal: this.signal });
    if (status === 0) return { state: "ready", cause: "has passed its ready command" };
    const ending = status === null ? "was killed" : `exits with ${status}`;
    const log = printed.trimEnd().split("\n").slice(-LOG_LINES).join("\n");
    return { state: "waiting", cause: `accepts logins, and its ready command ${ending}`, next: this.quoted(log) };
  }

  private async askCloudInit(): Promise<Diagnosis> {
    const { printed } = await runRemote(this.access, "sh", { input: CLOUD_INIT_SCRIPT, signal: this.signal });
    const { state, cause, next, trouble: found } = readCloudInit(printed);
    const trouble = (this.trouble ??= found);
    const { isChosen } = this.condition;
    if (trouble && isChosen) return { state: "failed", cause: trouble.cause, next: this.quoted(trouble.log) };
    if (state === "waiting") return { state, cause, next: this.quoted(next), isOptional: !isChosen };
    return trouble
      ? { state, cause: trouble.cause, next: this.quoted(trouble.log), isWarning: true }
      : { state, cause };
  }

  /** The bar keeps a guest's line from being read as a command to the CI runner. */
  private quoted(log: string = ""): string | undefined {
    const lines = this.redact(log).split(/\r?\n|\r/);
    return log ? lines.map((line) => `| ${line.replace(/[^\P{Cc}\t]/gu, "")}`).join("\n") : undefined;
  }
}
