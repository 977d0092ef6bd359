import { formatDuration } from "../../../lib/duration";
import { MusterError } from "../../../lib/errors";
import { poll } from "../../../lib/poll";
import type { Cloud } from "./clouds";
import { openSession, type Session } from "./keystone";
import { refusal, Transport, type RetryOptions } from "./transport";

export interface CallOptions {
  body?: object;
  /** HTTP statuses for which the result is undefined. Any other 4xx is an error. */
  tolerate?: number[];
}

/** The deadline passed, and the cloud never gave a final answer. */
export class CloudUnavailable extends MusterError {}

/** The first microversion with extra specs in a flavor's details. Later ones change or drop fields. */
const MICROVERSION = "compute 2.61";

/** Just enough of a client for Nova's API. It logs in through Keystone, and retries transient failures. */
export class ComputeClient {
  private session?: Session;
  private readonly deadline: number;
  private readonly transport: Transport;

  constructor(
    private readonly cloud: Cloud,
    private readonly retry: RetryOptions,
  ) {
    this.deadline = performance.now() + retry.timeoutSeconds * 1000;
    this.transport = new Transport(cloud, retry);
  }

  /** A request whose reply is lost is sent again, so `tolerate` must list the status that a repeat would get. */
  async call<T>(method: string, path: string, { body, tolerate = [] }: CallOptions = {}): Promise<T | undefined> {
    let mayLogInAgain = true;
    const attempt = async (): Promise<{ result?: T } | undefined> => {
      const session = (this.session ??= await openSession(this.cloud, this.transport));
      if (!session) return undefined;
      const headers = { "x-auth-token": session.token, "openstack-api-version": MICROVERSION };
      const reply = await this.transport.exchange("Nova", method, session.url + path, headers, body);
      if (!reply) return undefined;
      if (reply.status < 300) return { result: this.transport.parse<T>("Nova", session.url, reply.body || "{}") };
      if (tolerate.includes(reply.status)) return {};
      if (reply.status !== 401 || !mayLogInAgain) {
        const hint = reply.status === 403 ? ` Flavors need the admin role; check ${this.cloud.origin}.` : "";
        throw new MusterError(`Nova refused ${method} ${path}: ${refusal(reply)}${hint}`);
      }
      [this.session, mayLogInAgain] = [undefined, false];
      return attempt();
    };
    const waited = formatDuration(this.retry.timeoutSeconds);
    const { result } = await poll(attempt, {
      timeoutSeconds: (this.deadline - performance.now()) / 1000,
      intervalMs: 1000,
      onTimeout: () => new CloudUnavailable(`Gave up on the flavors after ${waited}: ${this.transport.lastFailure}.`),
    });
    return result;
  }
}
