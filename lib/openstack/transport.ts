import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { messageOf, MusterError } from "../errors";
import type { Env } from "../process";
import { agentFor, proxyFor } from "../proxy";
import type { Cloud } from "./clouds";

export interface RetryOptions {
  /** How long a call is tried again. */
  timeoutSeconds: number;
  onRetry?: (reason: string) => void;
  /** Has the proxy. Default: this process's environment. */
  env?: Env;
  signal?: AbortSignal;
}

export interface Reply {
  status: number;
  body: string;
  token?: string;
}

/** Sends single requests to a cloud's services, and tells a final answer from one that is worth another try. */
export class Transport {
  lastFailure?: string;

  constructor(
    private readonly cloud: Cloud,
    private readonly retry: RetryOptions,
  ) {}

  /** Sends one request. Returns undefined if it is worth another try. */
  async exchange(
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
      this.retry.signal?.throwIfAborted();
      return this.noteRetry(`${subject} gives no answer (${messageOf(error)})`);
    }
  }

  private send(method: string, url: URL, own: http.OutgoingHttpHeaders, body?: object): Promise<IncomingMessage> {
    const [type, payload] =
      body instanceof URLSearchParams
        ? ["x-www-form-urlencoded", body.toString()]
        : ["json", body ? JSON.stringify(body) : ""];
    const content = { "content-type": `application/${type}`, "content-length": Buffer.byteLength(payload) };
    const headers = { ...own, ...content, accept: "application/json" };
    // A plain HTTP endpoint is usually inside the cluster, where a runner's HTTP_PROXY does not reach.
    const agent =
      agentFor(url.protocol === "https:" ? proxyFor(url, this.retry.env ?? process.env) : undefined) ?? false;
    // A reply that never comes must leave time for another try.
    const timeout = AbortSignal.timeout(Math.round(Math.min(30, Math.max(5, this.retry.timeoutSeconds)) * 1000));
    const signal = this.retry.signal ? AbortSignal.any([timeout, this.retry.signal]) : timeout;
    return new Promise((resolve, reject) => {
      (url.protocol === "http:" ? http : https)
        .request(url, { ...this.cloud.tls, method, headers, agent, signal }, resolve)
        .on("error", (error) => reject(timeout.aborted ? new Error("none in time") : error))
        .end(payload);
    });
  }

  parse<T>(service: string, url: string, body: string): T {
    try {
      return JSON.parse(body) as T;
    } catch {
      throw new MusterError(`${url} does not answer as ${service} does. Check ${this.cloud.origin}.`);
    }
  }

  noteRetry(reason: string): undefined {
    if (reason !== this.lastFailure) this.retry.onRetry?.(reason);
    this.lastFailure = reason;
    return undefined;
  }
}

/** An ingress controller answers 404 itself until it has taken up a new Ingress, and after that has been deleted. */
function isFromNova({ headers }: IncomingMessage, { body }: Reply): boolean {
  return "x-openstack-request-id" in headers || body.includes('"itemNotFound"');
}

/** Keystone, Nova and Neutron wrap a message in one key. Glance, or a proxy in front of them, may send HTML. */
export function refusal({ status, body }: Reply): string {
  try {
    const [fault] = Object.values(JSON.parse(body) as Record<string, { message: string }>);
    return `${status} ${fault!.message.replace(/\.?$/, ".")}`;
  } catch {
    return `HTTP ${status}.`;
  }
}
