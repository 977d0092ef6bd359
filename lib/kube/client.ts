import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { urlToHttpOptions } from "node:url";
import { ExitStatus, messageOf, MusterError } from "../errors";
import { poll } from "../poll";
import type { Env } from "../process";
import { agentFor, proxyFor } from "../proxy";
import { loadCredentials, type Credentials } from "./credentials";
import { selectUsable, type KubeContext, type KubeSource } from "./kubeconfig";
import type { List } from "./objects";
import { Renewable } from "./renewable";
import { serverOf } from "./server-url";

export interface RequestOptions {
  body?: unknown;
  signal?: AbortSignal;
  /** HTTP statuses for which the result is undefined. Any other 4xx is thrown as `Refused`. */
  tolerate?: number[];
  /** How long to try again after a lost connection, a 429 or a 5xx. Default: 60. */
  retrySeconds?: number;
}

/** Every try ended in a lost connection, a 429 or a 5xx. */
export class NoAnswer extends MusterError {
  constructor(
    server: string,
    readonly reason: string,
  ) {
    const message = `Cannot reach the cluster at ${server}: ${reason}. Check the kubeconfig.`;
    super(message, ExitStatus.failed, { code: "unreachable" });
  }
}

/** The server answered with a status that another try would not change. */
export class Refused extends MusterError {
  constructor(
    server: string,
    readonly status: number,
    reason: string,
  ) {
    super(`${server} refused a request: ${reason}`);
  }
}

const KEEP_ALIVE = { keepAlive: true, timeout: 5000 };
const IDLE_LIMIT_MS = 75_000;
const FIRST_CONTACT_MS = 2000;
const RESTART_GRACE_MS = 15_000;

/**
 * Just enough of a Kubernetes client to read, watch and tidy up. Manifests go through Pulumi's provider. The official
 * client takes seconds to load and its current version needs Node 22.
 */
export class KubeClient {
  /** The API server's URL, without any credentials. */
  readonly server: string;
  private readonly proxy?: string;
  private readonly credentials: Renewable<Credentials>;
  /** A connection keeps the certificate that it was opened with, so other TLS settings get another pool. */
  private pool?: { agent: http.Agent; secureContext: unknown };
  /** Which of the credentials' TLS settings is in use. */
  private tlsTurn = 0;
  private hasAnswered = false;
  private lostAt = -Infinity;

  static connect(source: KubeSource = {}, env: Env = process.env): KubeClient {
    return new KubeClient(selectUsable(source, env).context, env);
  }

  constructor(
    readonly context: KubeContext,
    env: Env = {},
  ) {
    this.server = serverOf(context.cluster).url;
    this.proxy = context.cluster["proxy-url"] || proxyFor(new URL(this.server), env);
    let latest: Credentials | undefined;
    this.credentials = new Renewable(async () => (latest = await loadCredentials(context, env, latest)));
  }

  /** The object, or undefined when there is none. */
  get<T>(path: string): Promise<T | undefined> {
    return this.request<T>("GET", path, { tolerate: [404] });
  }

  async list<T>(path: string, query: Record<string, string> = {}, options: RequestOptions = {}): Promise<List<T>> {
    const list = await this.request<List<T>>("GET", `${path}?${new URLSearchParams(query).toString()}`, options);
    return list ?? { metadata: { resourceVersion: "" }, items: [] };
  }

  /** A PATCH is a JSON merge patch. */
  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<T | undefined> {
    const reply = await this.withRetries(method, path, options, async (response) => text(response));
    return reply === undefined ? undefined : (JSON.parse(reply) as T);
  }

  /** The open response of a GET, for a watch. */
  stream(path: string, options: RequestOptions): Promise<IncomingMessage | undefined> {
    return this.withRetries("GET", path, options, (response) => Promise.resolve(response));
  }

  /** A header of the response to a GET, also when its status is an error. */
  responseHeader(path: string, name: string): Promise<string | undefined> {
    const read = (response: IncomingMessage): Promise<string | undefined> =>
      Promise.resolve(response.resume().headers[name]?.toString());
    return this.withRetries("GET", path, { accept: [403, 404, 500] }, read);
  }

  /** Where to send one request and how: credentials, TLS and proxy. `protocol` is "http:" for a server without TLS. */
  async requestOptions(path: string): Promise<https.RequestOptions> {
    return this.optionsWith(await this.credentials.get(), path);
  }

  private optionsWith(credentials: Credentials, path: string): https.RequestOptions {
    const tls = credentials.tls[this.tlsTurn % credentials.tls.length]!;
    const { protocol, hostname: host, port, path: fullPath } = urlToHttpOptions(new URL(this.server + path));
    if (!this.pool || this.pool.secureContext !== tls.secureContext) {
      // Go checks an https proxy with the cluster's own TLS settings.
      const agent = agentFor(this.proxy, tls) ?? new (protocol === "http:" ? http : https).Agent(KEEP_ALIVE);
      this.pool = { agent, secureContext: tls.secureContext };
    }
    const address = { protocol, host, port: port ?? (protocol === "http:" ? 80 : 443), path: fullPath };
    // The API server ends a handshake whose server name has a final dot.
    const name = host?.endsWith(".") && { servername: host.slice(0, -1) };
    return { ...address, ...name, ...tls, agent: this.pool.agent, headers: { ...credentials.headers } };
  }

  private async sendWith(
    credentials: Credentials,
    method: string,
    path: string,
    options: RequestOptions,
  ): Promise<IncomingMessage> {
    const first = this.tlsTurn;
    for (let tries = 1; ; tries++) {
      try {
        return await send(method, this.optionsWith(credentials, path), options);
      } catch (error) {
        const isOtherCa = (error as NodeJS.ErrnoException).code === "CERT_SIGNATURE_FAILURE";
        if (!isOtherCa || tries === credentials.tls.length) throw error;
        this.tlsTurn = first + tries;
      }
    }
  }

  private async withRetries<T>(
    method: string,
    path: string,
    options: RequestOptions & { accept?: number[] },
    read: (response: IncomingMessage) => Promise<T>,
  ): Promise<T | undefined> {
    let reason = "";
    let mayLogInAgain = true;
    const began = performance.now();
    const attempt = async (): Promise<{ result?: T } | undefined> => {
      try {
        const credentials = await this.credentials.get();
        const response = await this.sendWith(credentials, method, path, options);
        const status = response.statusCode ?? 500;
        this.hasAnswered = true;
        if (status < 300 || options.accept?.includes(status)) return { result: await read(response) };
        reason = refusalText(status, withoutCredential(await text(response), credentials));
        // A server that has just restarted refuses everyone until it has read its roles.
        if (status === 403 && performance.now() - this.lostAt < RESTART_GRACE_MS) return undefined;
        if (options.tolerate?.includes(status)) return {};
        if (status === 401 && mayLogInAgain) {
          mayLogInAgain = false;
          credentials.discard();
          this.credentials.discard(credentials);
        } else if (status !== 429 && status < 500) throw new Refused(this.server, status, reason);
      } catch (error) {
        if (error instanceof MusterError || options.signal?.aborted) throw error;
        [reason, this.lostAt] = [messageOf(error), performance.now()];
        // A server that has never answered is far more often a wrong address than a restart.
        const isFirstContact = !this.hasAnswered && options.retrySeconds === undefined;
        if (isFirstContact && this.lostAt - began > FIRST_CONTACT_MS) throw new NoAnswer(this.server, reason);
      }
      return undefined;
    };
    const { result } = await poll(attempt, {
      timeoutSeconds: options.retrySeconds ?? 60,
      intervalMs: 500,
      signal: options.signal,
      onTimeout: () => new NoAnswer(this.server, reason),
    });
    return result;
  }
}

function send(
  method: string,
  target: https.RequestOptions,
  { body, signal }: RequestOptions,
): Promise<IncomingMessage> {
  // As bytes, since Node would encode the headers a second time together with a string.
  const payload = Buffer.from(body === undefined ? "" : JSON.stringify(body));
  const content = {
    "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
    "content-length": payload.length,
  };
  return new Promise((resolve, reject) => {
    const request = (target.protocol === "http:" ? http : https).request(
      { ...target, method, signal, headers: { ...target.headers, ...content }, timeout: 15_000 },
      (response) => resolve(response.setTimeout(IDLE_LIMIT_MS)),
    );
    request.on("timeout", () => request.destroy(new Error("no answer in time"))).on("error", reject);
    request.end(payload);
  });
}

/** A gateway in front of the API server may quote the token that it refuses. */
function withoutCredential(body: string, { headers }: Credentials): string {
  const credential = headers.authorization?.toString().replace(/^\w+ /, "") ?? "";
  // One this short is more likely to be a word of the message.
  return credential.length < 8 ? body : body.replaceAll(credential, "[redacted]");
}

function refusalText(status: number, body: string): string {
  if (status === 401) return "the kubeconfig's credentials are wrong or have expired";
  try {
    return (JSON.parse(body) as { message?: string }).message ?? `HTTP ${status}`;
  } catch {
    return `HTTP ${status} ${body.slice(0, 200).trim()}`;
  }
}
