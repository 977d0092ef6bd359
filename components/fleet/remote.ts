import type { Duplex } from "node:stream";
import { Client } from "ssh2";
import { MusterError } from "../../lib/errors";
import { hostKeyCheck } from "./host-key-check";
import type { InventoryHost } from "./inventory/inventory";
import type { Route } from "./reach/route";

/** The time that a connection and its login may take. */
const LOGIN_MS = 20_000;
const KEPT_ERROR_BYTES = 16 * 1024;

/** A host, and all that it takes to log in to it. */
export interface Access {
  host: InventoryHost;
  route: Route;
  privateKey: string;
}

export interface RemoteOptions {
  signal: AbortSignal;
  input?: string;
  /** Takes the output as it comes. Default: it is joined with the errors. */
  onOutput?: (chunk: Buffer) => void;
}

export interface RemoteResult {
  /** Null if a signal ended it. */
  status: number | null;
  /** The end of what it printed. */
  printed: string;
}

/** An SSH server answered, and would not do. The message is the rest of a sentence that starts with the host's name. */
export class LoginRefused extends MusterError {}

/** Logs in with the pinned host key, and runs one command. The signal alone limits how long that may take. */
export async function runRemote(
  { host, route, privateKey }: Access,
  command: string,
  options: RemoteOptions,
): Promise<RemoteResult> {
  const attempt = new AbortController();
  const end = (): void => attempt.abort();
  const timer = setTimeout(end, LOGIN_MS);
  options.signal.addEventListener("abort", end);
  const client = new Client();
  let sock: Duplex | undefined;
  try {
    options.signal.throwIfAborted();
    sock = await route.dial(host.address, attempt.signal);
    attempt.signal.throwIfAborted();
    return await new Promise<RemoteResult>((resolve, reject) => {
      const onClose = (): void => reject(new MusterError("connection closed"));
      attempt.signal.addEventListener("abort", onClose);
      client.on("close", onClose).on("error", (error) => reject(refusalIn(error, host.user) ?? error));
      client.on("ready", () => {
        clearTimeout(timer);
        execute(client, command, options).then(resolve, reject);
      });
      // A guest that reboots may close nothing, so only missed keepalives tell that it has gone.
      const limits = { readyTimeout: 10_000, keepaliveInterval: 5000, keepaliveCountMax: 6 };
      client.connect({ sock, username: host.user, privateKey, ...hostKeyCheck(host), ...limits });
    });
  } catch (error) {
    throw attempt.signal.aborted ? new MusterError("no answer in time") : error;
  } finally {
    clearTimeout(timer);
    options.signal.removeEventListener("abort", end);
    client.end();
    sock?.destroy();
    end();
  }
}

function execute(client: Client, command: string, { input, onOutput }: RemoteOptions): Promise<RemoteResult> {
  return new Promise((resolve, reject) => {
    client.exec(command, (error, channel) => {
      if (error) return reject(error);
      let printed = Buffer.alloc(0);
      const keep = (chunk: Buffer): unknown => (printed = Buffer.concat([printed, chunk]).subarray(-KEPT_ERROR_BYTES));
      channel.on("data", onOutput ?? keep).stderr.on("data", keep);
      channel.on("close", (status: number | null | undefined) => {
        if (status === undefined) reject(new MusterError("connection closed"));
        else resolve({ status, printed: printed.toString() });
      });
      channel.end(input);
    });
  });
}

function refusalIn(error: Error & { level?: string }, user: string): LoginRefused | undefined {
  if (/host denied|host key format/i.test(error.message))
    return new LoginRefused("answers with a host key other than the pinned one");
  return error.level === "client-authentication" ? new LoginRefused(`refuses the login of ${user}`) : undefined;
}
