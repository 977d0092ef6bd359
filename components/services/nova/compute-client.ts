import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { formatDuration } from "../../../lib/duration";
import { messageOf, MusterError } from "../../../lib/errors";
import { agentFor, proxyFor } from "../../../lib/proxy";
import { poll } from "../../../lib/poll";
import type { Cloud } from "./clouds";

export interface RetryOptions {
  /** One deadline for all requests of the client. */
  timeoutSeconds: number;
  onRetry?: (reason: string) => void;
}

export interface CallOptions {
  body?: object;
  /** HTTP statuses for which the result is undefined. Any other 4xx is an error. */
  tolerate?: number[];
}

interface Reply {
  status: number;
  body: string;
  token?: string;
}

interface CatalogEntry {
  type: string;
  endpoints: { interface: string; region_id?: string; url: string }[];
}

/** The deadline passed, and the cloud never gave a final answer. */
export class CloudUnavailable extends MusterError {}

/** The first microversion with extra specs in a flavor's details. Later ones change or drop fields. */
const MICROVERSION = "compute 2.61";

/** Just enough of a client for Nova's API. It logs in through Keystone, and retries transient failures. */
export class ComputeClient {
  private session?: { token: string; url: string };
  private readonly deadline: number;
  private lastFailure?: string;

  constructor(
    private readonly cloud: Cloud,
    private readonly retry: RetryOptions,
  ) {
    this.deadline = performance.now() + retry.timeoutSeconds * 1000;
  }

  /** A request whose reply is lost is sent again, so `tolerate` must list the status that a repeat would get. */
  async call<T>(method: string, path: string, { body, tolerate = [] }: CallOptions = {}): Promise<T | undefined> {
    let mayLogInAgain = true;
    const attempt = async (): Promise<{ result?: T } | undefined> => {
      const session = (this.session ??= await this.logIn());
      if (!session) return undefined;
      const headers = { "x-auth-token": session.token, "openstack-api-version": MICROVERSION };
      const reply = await this.exchange("Nova", method, session.url + path, headers, body);
      if (!reply) return undefined;
      if (reply.status < 300) return { result: this.parse<T>("Nova", session.url, reply.body || "{}") };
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
      onTimeout: () => new CloudUnavailable(`Gave up on the flavors after ${waited}: ${this.lastFailure}.`),
    });
    return result;
  }

  private async logIn(): Promise<ComputeClient["session"]> {
    const { authUrl, auth, origin, region, computeUrl } = this.cloud;
    const reply = await this.exchange("Keystone", "POST", `${authUrl}/auth/tokens`, {}, { auth });
    if (!reply) return undefined;
    if (!reply.token) {
      throw new MusterError(`Keystone at ${authUrl} refused the login: ${refusal(reply)} Check ${origin}.`);
    }
    const { catalog = [] } = this.parse<{ token: { catalog?: CatalogEntry[] } }>("Keystone", authUrl, reply.body).token;
    const listed = catalog
      .flatMap(({ type, endpoints }) => (type === "compute" ? endpoints : []))
      .find((it) => it.interface === this.cloud.interface && (!region || it.region_id === region));
    const url = computeUrl ?? listed?.url;
    if (url) return { token: reply.token, url: url.replace(/\/+$/, "") };
    // A hook of the chart registers the endpoint, and may not have run yet.
    const where = region ? ` in the region ${region}` : "";
    return this.noteRetry(`Keystone's catalog has no ${this.cloud.interface} compute endpoint${where}`);
  }

  /** Sends one request. Returns undefined if it is worth another try. */
  private async exchange(
    service: string,
    method: string,
    url: string,
    headers: http.OutgoingHttpHeaders,
    body?: object,
  ): Promise<Reply | undefined> {
    const subject = `${service} at ${new URL(url).origin}`;
    try {
      const response = await this.send(method, new URL(url), headers, body);
      const status = response.statusCode ?? 500;
      const reply = { status, body: await text(response), token: response.headers["x-subject-token"]?.toString() };
      const isUnrouted = service === "Nova" && status === 404 && !isFromNova(response, reply);
      return status === 429 || status >= 500 || isUnrouted ? this.noteRetry(`${subject} answers ${status}`) : reply;
    } catch (error) {
      return this.noteRetry(`${subject} gives no answer (${messageOf(error)})`);
    }
  }

  private send(method: string, url: URL, own: http.OutgoingHttpHeaders, body?: object): Promise<IncomingMessage> {
    const payload = body ? JSON.stringify(body) : "";
    const content = { "content-type": "application/json", "content-length": Buffer.byteLength(payload) };
    const headers = { ...own, ...content, accept: "application/json" };
    // A plain HTTP endpoint is usually inside the cluster, where a runner's HTTP_PROXY does not reach.
    const agent = agentFor(url.protocol === "https:" ? proxyFor(url, process.env) : undefined) ?? false;
    // A reply that never comes must leave time for another try.
    const signal = AbortSignal.timeout(Math.round(Math.min(30, Math.max(5, this.retry.timeoutSeconds)) * 1000));
    return new Promise((resolve, reject) => {
      (url.protocol === "http:" ? http : https)
        .request(url, { ...this.cloud.tls, method, headers, agent, signal }, resolve)
        .on("error", (error) => reject(signal.aborted ? new Error("none in time") : error))
        .end(payload);
    });
  }

  private parse<T>(service: string, url: string, body: string): T {
    try {
      return JSON.parse(body) as T;
    } catch {
      throw new MusterError(`${url} does not answer as ${service} does. Check ${this.cloud.origin}.`);
    }
  }

  private noteRetry(reason: string): undefined {
    if (reason !== this.lastFailure) this.retry.onRetry?.(reason);
    this.lastFailure = reason;
    return undefined;
  }
}

/** An ingress controller answers 404 itself until it has taken up a new Ingress, and after that has been deleted. */
function isFromNova({ headers }: IncomingMessage, { body }: Reply): boolean {
  return "x-openstack-request-id" in headers || body.includes('"itemNotFound"');
}

/** Both services wrap a message in one key. A proxy in front of them may send HTML. */
function refusal({ status, body }: Reply): string {
  try {
    const [fault] = Object.values(JSON.parse(body) as Record<string, { message: string }>);
    return `${status} ${fault!.message.replace(/\.?$/, ".")}`;
  } catch {
    return `HTTP ${status}.`;
  }
}
