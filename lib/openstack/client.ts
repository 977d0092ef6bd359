import { formatDuration } from "../duration";
import { badInput, MusterError } from "../errors";
import { poll } from "../poll";
import type { Cloud, Service } from "./clouds";
import { findEndpoint, logIn, type Session } from "./keystone";
import { refusal, Transport, type RetryOptions } from "./transport";

export interface ClientOptions extends RetryOptions {
  /** What the client is for, such as "the flavors", for the message when time is up. */
  purpose: string;
  /** When to give up all calls, by `performance.now()`. Default: each call has `timeoutSeconds` of its own. */
  deadline?: number;
  /** Whether an endpoint that the catalog lacks is waited for, as in a cloud that is being installed. */
  awaitsEndpoints?: boolean;
  /** Added to the message of a 403. */
  forbiddenHint?: string;
  /** An earlier login, which is used until a service refuses it. */
  session?: Session;
}

export interface CallOptions {
  body?: object;
  /** HTTP statuses for which the result is undefined. Any other 4xx is an error. */
  tolerate?: number[];
}

/** The deadline passed, and the cloud never gave a final answer. */
export class CloudUnavailable extends MusterError {}

/** A service's final answer was an error. */
export class Refused extends MusterError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

const SERVICES: Record<Service, { title: string; version: string }> = {
  compute: { title: "Nova", version: "v2.1" },
  network: { title: "Neutron", version: "v2.0" },
  image: { title: "Glance", version: "v2" },
};

/** The first microversion with extra specs in a flavor's details. Later ones change or drop fields. */
const MICROVERSION = "compute 2.61";
const MAX_PAGES = 1000;

/** Just enough of a client for Nova, Neutron and Glance. It logs in through Keystone, and retries transient failures. */
export class OpenStackClient {
  private login?: Promise<Session | undefined>;
  private readonly urls = new Map<Service, string>();
  private readonly transport: Transport;

  constructor(
    readonly cloud: Cloud,
    private readonly options: ClientOptions,
  ) {
    this.transport = new Transport(cloud, options);
    this.login = options.session && Promise.resolve(options.session);
  }

  /** The next call logs in again. */
  forgetSession(): void {
    this.login = undefined;
  }

  /** A service's URL, with its version. */
  urlOf(service: Service): Promise<string> {
    return this.retrying(async () => this.tryUrl(service, await this.session()));
  }

  session(): Promise<Session> {
    return this.retrying(() => this.tryLogin());
  }

  /** A request whose reply is lost is sent again, so `tolerate` must list the status that a repeat would get. */
  async call<T>(service: Service, method: string, path: string, options: CallOptions = {}): Promise<T | undefined> {
    const { title } = SERVICES[service];
    let mayLogInAgain = true;
    const attempt = async (): Promise<{ result?: T } | undefined> => {
      const session = await this.tryLogin();
      const url = session && (await this.tryUrl(service, session));
      if (!session || !url) return undefined;
      const version = service === "compute" && { "openstack-api-version": MICROVERSION };
      const headers = { "x-auth-token": session.token, ...version };
      const reply = await this.transport.exchange(title, method, url + path, headers, options.body);
      if (!reply) return undefined;
      if (reply.status < 300) return { result: this.transport.parse<T>(title, url, reply.body || "{}") };
      if (options.tolerate?.includes(reply.status)) return {};
      if (reply.status !== 401 || !mayLogInAgain) {
        const hint = reply.status === 403 && this.options.forbiddenHint;
        const message = `${title} refused ${method} ${path}: ${refusal(reply)}`;
        throw new Refused(hint ? `${message} ${hint}` : message, reply.status);
      }
      [this.login, mayLogInAgain] = [undefined, false];
      return attempt();
    };
    return (await this.retrying(attempt)).result;
  }

  /** Every page of a collection, whose items are under `key`. */
  async list<T>(service: Service, path: string, key: string, query: Record<string, string> = {}): Promise<T[]> {
    const items: T[] = [];
    const markers = new Set<string>();
    for (let search = new URLSearchParams(query); ;) {
      const page = (await this.call<Record<string, unknown>>(service, "GET", `${path}?${search.toString()}`))!;
      items.push(...((page[key] ?? []) as T[]));
      const links = page[`${key}_links`] as { rel: string; href: string }[] | undefined;
      const next = (page.next as string | undefined) ?? links?.find(({ rel }) => rel === "next")?.href;
      // Only the marker is taken from the link, whose host can be wrong behind a proxy.
      const marker = next && new URLSearchParams(next.split("?")[1]).get("marker");
      if (!marker) return items;
      if (markers.has(marker) || markers.size >= MAX_PAGES) {
        throw new MusterError(
          `${SERVICES[service].title}'s list of ${key} does not end: it still has a next page after ${items.length} ${key}. Check that no proxy drops the query's marker.`,
        );
      }
      markers.add(marker);
      search = new URLSearchParams({ ...query, marker });
    }
  }

  private retrying<T>(attempt: () => Promise<T | undefined>): Promise<T> {
    const { timeoutSeconds, deadline, purpose, signal } = this.options;
    const onTimeout = (): Error =>
      new CloudUnavailable(
        `Gave up on ${purpose} after ${formatDuration(timeoutSeconds)}: ${this.transport.lastFailure}.`,
      );
    const left = deadline === undefined ? timeoutSeconds : (deadline - performance.now()) / 1000;
    return poll(attempt, { timeoutSeconds: left, intervalMs: 1000, onTimeout, signal });
  }

  /** Calls at the same time share one login. */
  private async tryLogin(): Promise<Session | undefined> {
    let session: Session | undefined;
    try {
      return (session = await (this.login ??= logIn(this.cloud, this.transport)));
    } finally {
      if (!session) this.login = undefined;
    }
  }

  private async tryUrl(service: Service, session: Session): Promise<string | undefined> {
    const known = this.urls.get(service);
    if (known) return known;
    const choice = this.cloud.endpoints[service];
    const given = choice.url ?? this.cloud.fixed?.url ?? findEndpoint(session, choice)?.url;
    if (!given) {
      const where = choice.region ? ` in the region ${choice.region}` : "";
      const fault = `Keystone's catalog has no ${choice.interfaces.join(" or ")} ${choice.type} endpoint${where}`;
      if (!this.options.awaitsEndpoints) throw badInput(`${fault}. ${regionsHint(session, choice.type)}`);
      this.login = undefined;
      return this.transport.noteRetry(fault);
    }
    const url = await this.withVersion(service, given.replace(/\/+$/, ""), session);
    if (url) this.urls.set(service, url);
    return url;
  }

  private async withVersion(service: Service, url: string, { token }: Session): Promise<string | undefined> {
    const { title, version } = SERVICES[service];
    if (/\/v\d[\d.]*(\/|$)/.test(new URL(url).pathname)) return url;
    if (service !== "compute") return `${url}/${version}`;
    // Nova's root lists its versions. The links in that list can be wrong behind a proxy.
    const root = await this.transport.exchange(title, "GET", url, { "x-auth-token": token });
    return root && (root.body.includes('"versions"') ? `${url}/${version}` : url);
  }
}

function regionsHint({ catalog }: Session, type: string): string {
  const endpoints = catalog.filter((it) => it.type === type).flatMap((it) => it.endpoints);
  const places = new Set(endpoints.map((it) => `${it.interface} in ${it.region_id ?? it.region}`));
  return places.size > 0 ? `It has: ${[...places].join(", ")}.` : "This cloud does not offer that service.";
}
