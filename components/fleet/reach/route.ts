import type { Duplex } from "node:stream";
import { MusterError } from "../../../lib/errors";

/** `direct`, the name of a route of the platform's, or a jump host. */
export type Via = string | { jump: string };

export type SshOption = [name: string, value: string];

/** One way from this machine to one host's SSH port. */
export interface Route {
  /** Ends a sentence about a login, such as "through the API server". `address` is the host's present IP. */
  where(address: string): string;
  /** What to check if the host never answers. */
  advice: string;
  /** The pause between two attempts. */
  retrySeconds: number;
  /** Connects once. The signal ends the attempt, and the caller destroys the stream. */
  dial(address: string, signal: AbortSignal): Promise<Duplex>;
  /** What has OpenSSH take the same way, from any folder and after muster has exited. */
  sshOptions: SshOption[];
  /** What OpenSSH connects to, if that is not the host's own address and port. */
  endpoint?: { address: string; port: number };
}

/** A route that no further attempt will open, such as one that needs a missing right. */
export class RouteBarred extends MusterError {
  constructor(
    readonly reason: string,
    readonly advice: string,
  ) {
    super(`${reason}. ${advice}`);
  }
}
