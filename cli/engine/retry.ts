import { messageOf } from "../../lib/errors";
import { poll } from "../../lib/poll";

const PATIENCE_SECONDS = 120;

/** What the Kubernetes provider says, and gives up on at once, while an API server restarts or a webhook is down. */
const PROVIDER_TROUBLE =
  /failed calling webhook|connection (refused|reset|lost)|\bEOF\b|i\/o timeout|handshake timeout|cluster is unreachable|too many requests|currently unable to handle|shutting down|GOAWAY|etcdserver:/i;

/** The provider's errors start with the resource's name. muster's own may quote such words, and have waited already. */
function isPassingTrouble(message: string): boolean {
  return (
    message.startsWith("Cannot reach the cluster") || (/^[\w.-]+: /.test(message) && PROVIDER_TROUBLE.test(message))
  );
}

/** Runs an update again, for up to two minutes, while it fails only because the cluster is briefly unwell. */
export async function outlastTrouble<T>(
  update: () => Promise<T>,
  note: (line: string) => void,
  signal?: AbortSignal,
): Promise<T> {
  let trouble: unknown;
  const attempt = async (): Promise<{ result: T } | undefined> => {
    try {
      return { result: await update() };
    } catch (error) {
      if (signal?.aborted || !isPassingTrouble(messageOf(error))) throw error;
      trouble = error;
      note(`Trying again after: ${messageOf(error).split("\n")[0]}`);
      return undefined;
    }
  };
  const options = { timeoutSeconds: PATIENCE_SECONDS, intervalMs: 1000, signal, onTimeout: () => trouble as Error };
  // The patience starts with the first failure, which may come late in a long update.
  return ((await attempt()) ?? (await poll(attempt, options))).result;
}
