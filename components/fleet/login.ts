import { messageOf } from "../../lib/errors";
import { RouteBarred } from "./reach/route";
import type { Diagnosis } from "./readiness";
import { LoginRefused, runRemote, type Access } from "./remote";

const ATTEMPT_MS = 30_000;
const READS_BOOT_DATA = "Check that the image reads its boot data, and that bootFormat fits it.";

export interface Login extends Diagnosis {
  /** Why no SSH server answered, if none did. */
  silence?: string;
}

/** An open port proves nothing: sshd listens while the boot still bars logins. So a command has to run. */
export async function tryLogin(access: Access, stop: AbortSignal): Promise<Login> {
  const { host, route } = access;
  const where = route.where(host.address);
  const tooLong = new AbortController();
  const timer = setTimeout(() => tooLong.abort(), ATTEMPT_MS);
  try {
    const { status } = await runRemote(access, "true", { signal: AbortSignal.any([stop, tooLong.signal]) });
    if (status === 0) return { state: "ready", cause: `accepts logins ${where}` };
    return { state: "waiting", cause: `lets ${host.user} in but runs no command ${where}`, next: READS_BOOT_DATA };
  } catch (error) {
    return failedLogin(error, access);
  } finally {
    clearTimeout(timer);
  }
}

/** What an error of `runRemote` says about a host. */
export function failedLogin(error: unknown, { host, route }: Access): Login {
  const where = route.where(host.address);
  // No refusal is final: sshd may start before the boot data is applied.
  if (error instanceof LoginRefused)
    return { state: "waiting", cause: `${error.message} ${where}`, next: READS_BOOT_DATA };
  if (error instanceof RouteBarred) {
    const { reason, advice } = error;
    return { state: "failed", cause: `cannot be reached ${where} (${reason})`, next: advice, silence: reason };
  }
  const silence = (error as NodeJS.ErrnoException).code ?? messageOf(error);
  return { state: "waiting", cause: `does not answer SSH (${silence}) ${where}`, next: route.advice, silence };
}
