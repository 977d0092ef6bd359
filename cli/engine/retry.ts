import { messageOf } from "../../lib/errors";
import { NoAnswer } from "../../lib/kube/client";
import { poll } from "../../lib/poll";
import type { Spec } from "../../stacks/spec";
import { EngineError } from "./events";

const PATIENCE_SECONDS = 120;
const TRIES_IN_DOUBT = 2;

/** What the Kubernetes provider and Helm say, and give up on at once, while an API server or a webhook is unwell. */
const PASSING =
  /failed calling webhook|connection (refused|reset|lost)|\bEOF\b|i\/o timeout|handshake timeout|cluster is unreachable|too many requests|currently unable to handle|shutting down|GOAWAY|etcdserver:|request did not complete within|in the time allotted|an error on the server|bad gateway|service unavailable|gateway time-?out/i;

/** A refusal that another try would only repeat. */
const FINAL =
  /is invalid|forbidden|denied the request|already exists|conflict|unauthorized|not found|protected|timed out/i;

/** The provider prints a refusal's text and not its status, and a proxy's 503 may have any text. So there is `unknown`. */
function judge(error: unknown): "passing" | "unknown" | "final" {
  if (error instanceof NoAnswer) return "passing";
  if (!(error instanceof EngineError)) return "final";
  if (error.message.startsWith("Cannot reach the cluster")) return "passing";
  // muster's other resources may quote such words, and have waited already.
  const causes = error.causes.filter(({ type }) => /^kubernetes:|:HelmRelease$/.test(type));
  if (causes.some(({ text }) => PASSING.test(text))) return "passing";
  return causes.some(({ type, text }) => type.startsWith("kubernetes:") && !FINAL.test(text)) ? "unknown" : "final";
}

/** Runs an update again, for up to two minutes, while it fails only because the cluster is briefly unwell. */
export async function outlastTrouble<T>(
  target: Pick<Spec, "preflight">,
  update: (isRetry: boolean) => Promise<T>,
  note: (line: string) => void,
  signal?: AbortSignal,
): Promise<T> {
  let trouble: unknown;
  let doubts = 0;
  const isAnswering = (): Promise<boolean> =>
    target.preflight("down").then(
      () => true,
      () => false,
    );
  const attempt = async (): Promise<{ result: T } | undefined> => {
    // A server that has just restarted refuses everyone for a moment, and a refusal would be taken for final.
    if (trouble !== undefined && !(await isAnswering())) return undefined;
    try {
      return { result: await update(trouble !== undefined) };
    } catch (error) {
      const verdict = judge(error);
      if (signal?.aborted || verdict === "final" || (verdict === "unknown" && ++doubts > TRIES_IN_DOUBT)) throw error;
      trouble = error;
      note(`Trying again after: ${messageOf(error).split("\n")[0]}`);
      return undefined;
    }
  };
  const options = { timeoutSeconds: PATIENCE_SECONDS, intervalMs: 1000, signal, onTimeout: () => trouble as Error };
  // The patience starts with the first failure, which may come late in a long update.
  return ((await attempt()) ?? (await poll(attempt, options))).result;
}
