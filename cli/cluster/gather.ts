import { MusterError } from "../../lib/errors";
import { start, type Env } from "../../lib/process";

/** The installer puts this script on the bootstrap machine. */
const COMMAND = "installer-gather.sh --id muster >&2 && cat log-bundle-muster.tar.gz";
const LIMIT_MS = 5 * 60_000;

/**
 * The bundle that `openshift-install gather bootstrap` would fetch, without the control plane's logs. Only the user has
 * the key, so this runs their ssh. The host key cannot be checked, so their agent is not forwarded.
 */
export async function gatherBootstrapLogs(
  { address, port }: { address: string; port: number },
  env: Env,
  signal: AbortSignal,
): Promise<Buffer> {
  const options = {
    BatchMode: "yes",
    ConnectTimeout: 10,
    StrictHostKeyChecking: "no",
    UserKnownHostsFile: "/dev/null",
    ForwardAgent: "no",
    LogLevel: "ERROR",
  };
  const flags = Object.entries(options).flatMap(([name, value]) => ["-o", `${name}=${value}`]);
  const ssh = start("ssh", [...flags, "-p", String(port), `core@${address}`, COMMAND], { env });
  const stop = (): void => void ssh.stop();
  const timer = setTimeout(stop, LIMIT_MS);
  signal.addEventListener("abort", stop);
  const chunks: Buffer[] = [];
  ssh.child.stdin.end();
  ssh.child.stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
  try {
    if ((await ssh.ended) === 0) return Buffer.concat(chunks);
    throw new MusterError(ssh.errorTail().split("\n").at(-1) || "it did not finish");
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
  }
}
