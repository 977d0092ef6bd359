import type { Duplex } from "node:stream";
import { Client } from "ssh2";
import { messageOf } from "../../lib/errors";
import { hostKeyCheck } from "./host-key-check";
import type { InventoryHost } from "./inventory/inventory";
import { RouteBarred, type Route } from "./reach/route";
import type { Diagnosis } from "./readiness";

const ATTEMPT_MS = 20_000;
const READS_BOOT_DATA = "Check that the image reads its boot data, and that bootFormat fits it.";

export interface Login extends Diagnosis {
  /** Why no SSH server answered, if none did. */
  silence?: string;
}

/** Tries once to log in, with the pinned host key. */
export async function tryLogin(
  host: InventoryHost,
  route: Route,
  privateKey: string,
  stop: AbortSignal,
): Promise<Login> {
  const where = route.where(host.address);
  const attempt = new AbortController();
  const end = (): void => attempt.abort();
  const timer = setTimeout(end, ATTEMPT_MS);
  stop.addEventListener("abort", end);
  try {
    stop.throwIfAborted();
    const refusal = await runNothing(host, await route.dial(host.address, attempt.signal), privateKey, attempt.signal);
    if (!refusal) return { state: "ready", cause: `accepts logins ${where}` };
    // No refusal is final: sshd may start before the boot data is applied.
    return { state: "waiting", cause: `${refusal} ${where}`, next: READS_BOOT_DATA };
  } catch (error) {
    if (error instanceof RouteBarred) {
      const { reason, advice } = error;
      return { state: "failed", cause: `cannot be reached ${where} (${reason})`, next: advice, silence: reason };
    }
    const silence = attempt.signal.aborted
      ? "no answer in time"
      : ((error as NodeJS.ErrnoException).code ?? messageOf(error));
    return { state: "waiting", cause: `does not answer SSH (${silence}) ${where}`, next: route.advice, silence };
  } finally {
    clearTimeout(timer);
    stop.removeEventListener("abort", end);
    end();
  }
}

/**
 * An open port proves nothing: sshd listens while the boot still bars logins. So a command has to run. Returns how the
 * host refused, if it did, and throws if no SSH server answered.
 */
function runNothing(
  { user, ...keys }: InventoryHost,
  sock: Duplex,
  privateKey: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const client = new Client();
  return new Promise<string | undefined>((resolve, reject) => {
    const onError = (error: Error & { level?: string }): void => {
      if (/host denied|host key format/i.test(error.message))
        resolve("answers with a host key other than the pinned one");
      else if (error.level === "client-authentication") resolve(`refuses the login of ${user}`);
      else reject(error);
    };
    const onClose = (): void => reject(new Error("connection closed"));
    signal.addEventListener("abort", onClose);
    client.on("error", onError).on("close", onClose);
    client.on("ready", () =>
      client.exec("true", (error, channel) => {
        if (error) return onError(error);
        channel.resume().on("exit", (code) => resolve(code === 0 ? undefined : `lets ${user} in but runs no command`));
      }),
    );
    client.connect({
      sock,
      username: user,
      privateKey,
      ...hostKeyCheck(keys),
      readyTimeout: 10_000,
    });
  }).finally(() => {
    client.end();
    sock.destroy();
  });
}
