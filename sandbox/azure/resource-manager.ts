import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../lib/errors";
import { admitBody, admitVersion } from "./admission";
import type { Extension, Provisioning } from "./extension";
import { listen, Refusal, type Answer, type Listener } from "./http";
import { describeProvider, listCollection, pageOf } from "./lists";
import { Login, PRINCIPAL } from "./login";
import { Providers } from "./providers";
import { findRace } from "./races";
import { parentOf, typeOf, type Properties, type Resource } from "./resource";
import type { SasRequest, StorageOptions } from "./storage";
import { Store } from "./store";

export const SUBSCRIPTION = `/subscriptions/${PRINCIPAL.ARM_SUBSCRIPTION_ID}`;
/** The one zone that a new sandbox has. */
export const BASE_ZONE = `${SUBSCRIPTION}/resourceGroups/dns/providers/Microsoft.Network/dnszones/example.com`;

const AT_ONCE = { "retry-after": "0" };
/** An operation ends in Azure whether or not its client, which may have been killed, ever asks about it. */
const BUSY_MS = 2000;
/** A rule or a subnet takes long enough that a write which does not wait for it meets it. */
const NETWORK_WRITE_MS = 250;

/** A request with a body, as it came. */
export interface Write {
  method: string;
  id: string;
  apiVersion: string;
  body: Properties;
}

interface Operation {
  id: string;
  /** Whether its URL was given as Azure-AsyncOperation, or as Location. */
  hasStatus: boolean;
  began: number;
  polls: number;
  result?: { error?: Refusal };
}

/** A stand-in for Azure Resource Manager, or for a stamp's. */
export class ResourceManager {
  readonly store = new Store();
  /** There once it has started. */
  providers!: Providers;
  readonly login: Login;
  /** Statuses that the next requests get in place of an answer. */
  readonly hiccups: number[] = [];
  /** Every request with a body, the refused ones too. */
  readonly writes: Write[] = [];
  private readonly extensions: Extension[] = [];
  private readonly operations = new Map<string, Operation>();
  private listener?: Listener;

  constructor(private readonly isStamp: boolean) {
    this.login = new Login(isStamp, isStamp ? "adfs" : "entra");
    this.seed(parentOf(BASE_ZONE)!);
    this.seed(BASE_ZONE);
  }

  get origin(): string {
    return this.listener!.origin;
  }

  /** Writes a resource as someone else would have. `rest` is what stands beside its properties, such as tags. */
  seed(id: string, properties: Properties = {}, rest: Properties = {}): void {
    this.store.save(this.store.draft(id, { ...this.store.get(id), ...rest, properties }));
  }

  /** May be called before or after `start`. */
  extend(extension: Extension): void {
    this.extensions.push(extension);
  }

  async start(options: Omit<StorageOptions, "isStamp" | "login">): Promise<void> {
    const { store, isStamp, login, extensions } = this;
    this.providers = new Providers(store, { ...options, isStamp, login }, extensions);
    this.listener = await listen(options.tls, (request, response) => {
      void this.answer(request)
        .catch((error): Answer => failure(asRefusal(error)))
        .then(({ status, headers, body }) =>
          response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body)),
        );
    });
  }

  async stop(): Promise<void> {
    if (!this.listener) return;
    this.listener.close();
    await Promise.all([...this.providers.accounts.values()].map((account) => account.stop()));
    for (const extension of this.extensions) await extension.stop?.();
  }

  private async answer(request: IncomingMessage): Promise<Answer> {
    const [url, body] = [new URL(request.url!, this.origin), await text(request)];
    const loginAnswer = this.login.answer(url, body, request.headers.authorization);
    if (loginAnswer) return loginAnswer;
    this.login.authorize(request.headers.authorization, this.origin);
    const hiccup = this.hiccups.shift();
    if (hiccup) return { ...failure(new Refusal(hiccup, "TryAgain", "Try again.")), headers: AT_ONCE };
    const id = decodeURI(url.pathname);
    const operation = this.operations.get(id);
    if (operation) return this.poll(id, operation);

    const [method, apiVersion] = [request.method!, url.searchParams.get("api-version")];
    admitVersion(typeOf(id), apiVersion, this.isStamp);
    if (body) this.writes.push({ method, id, apiVersion: apiVersion!, body: JSON.parse(body) as Properties });
    for (const extension of this.extensions) {
      const answer = await extension.answer?.({ method, id, url, body });
      if (answer) return answer;
    }
    if (request.method === "GET") return this.get(id, url);
    if (request.method === "POST") return this.act(id, JSON.parse(body) as SasRequest);
    this.requireWritable(id, request);
    if (request.method === "PUT") return this.put(id, JSON.parse(body) as Properties);
    if (!this.store.get(id)) return { status: 204 };
    if (
      /\/(galleries|privateDnsZones)\//.test(id) &&
      this.store.within(id).some((part) => part.id !== id && part.location)
    )
      throw new Refusal(409, "CannotDeleteResource", `${id} cannot be deleted before its nested resources.`);
    await this.providers.remove(id);
    return this.begin(id, false, Promise.resolve());
  }

  private get(id: string, url: URL): Answer {
    const items = listCollection(this.store, id, url.searchParams.get("$filter"));
    const body = items ? pageOf(items, url) : (this.store.get(id) ?? describeProvider(this.store, id));
    if (!body) throw new Refusal(404, "ResourceNotFound", `${id} was not found.`);
    return { status: 200, body };
  }

  private act(path: string, body: SasRequest): Answer {
    const [name = "", action] = path.toLowerCase().split("/").slice(-2);
    const account = this.providers.accounts.get(name);
    if (account && action === "listaccountsas")
      return { status: 200, body: { accountSasToken: account.accountSas(body) } };
    if (account && action === "listservicesas")
      return { status: 200, body: { serviceSasToken: account.serviceSas(body) } };
    throw new Refusal(404, "ResourceNotFound", `${path} was not found.`);
  }

  private requireWritable(id: string, { headers }: IncomingMessage): void {
    const { etag } = this.store.get(id) ?? {};
    if (etag && (headers["if-none-match"] === "*" || ![undefined, etag].includes(headers["if-match"])))
      throw new Refusal(412, "PreconditionFailed", `${id} is not as the request expects.`);
    const network = /^.*\/(virtualNetworks|networkSecurityGroups)\/[^/]+\//.exec(`${id}/`)?.[0];
    if (network && this.busyIds().some((other) => `${other}/`.startsWith(network)))
      throw new Refusal(409, "AnotherOperationInProgress", `Another operation on ${network} is in progress.`);
  }

  private busyIds(): string[] {
    const isBusy = ({ polls, began, result }: Operation): boolean =>
      (polls === 0 || !result) && Date.now() - began < BUSY_MS;
    return [...this.operations.values()].filter(isBusy).map(({ id }) => id);
  }

  /** How long a write to a network takes, and whether it fails for another that is under way. */
  private networkWork(resource: Resource): Provisioning | undefined {
    const race = findRace(
      resource,
      this.busyIds().flatMap((id) => this.store.get(id) ?? []),
    );
    if (race) return () => Promise.reject(race);
    return /\/(subnets|securityRules)$/.test(resource.type) ? () => sleep(NETWORK_WRITE_MS) : undefined;
  }

  private put(id: string, body: Properties): Answer {
    admitBody(typeOf(id), body, this.isStamp);
    const resource = this.store.draft(id, body);
    const provision = this.providers.prepare(resource, this.store.get(id)) ?? this.networkWork(resource);
    this.store.save(resource);
    if (/\/resourceGroups$|\/dnszones\//.test(resource.type)) return { status: 201, body: this.store.get(id) };
    const settle = (provisioningState: string): void => {
      if (provision && this.store.get(id))
        this.store.save({ ...resource, properties: { ...resource.properties, provisioningState } });
    };
    settle("Creating");
    const work = (provision?.() ?? Promise.resolve()).then(
      () => settle("Succeeded"),
      (error) => {
        settle("Failed");
        throw error;
      },
    );
    return this.begin(id, !resource.type.endsWith("/storageAccounts"), work);
  }

  /** Answers with a long-running operation, which is never done when it is first asked about. */
  private begin(id: string, hasStatus: boolean, work: Promise<void>): Answer {
    const [path, operation]: [string, Operation] = [
      `/operations/${randomUUID()}`,
      { id, hasStatus, began: Date.now(), polls: 0 },
    ];
    this.operations.set(path, operation);
    work.then(
      () => (operation.result = {}),
      (error) => (operation.result = { error: asRefusal(error) }),
    );
    const headers = { ...AT_ONCE, [hasStatus ? "azure-asyncoperation" : "location"]: this.origin + path };
    return hasStatus ? { status: 201, headers, body: this.store.get(id) } : { status: 202, headers };
  }

  private poll(path: string, operation: Operation): Answer {
    const { hasStatus, result } = operation;
    if (operation.polls++ === 0 || !result)
      return hasStatus ? { status: 200, body: { status: "InProgress" } } : { status: 202, headers: AT_ONCE };
    this.operations.delete(path);
    if (!result.error) return { status: 200, body: { status: "Succeeded" } };
    const { status, body } = failure(result.error);
    return hasStatus ? { status: 200, body: { status: "Failed", ...body } } : { status, body };
  }
}

function asRefusal(error: unknown): Refusal {
  return error instanceof Refusal ? error : new Refusal(400, "SandboxError", messageOf(error));
}

function failure({ status, code, message }: Refusal): { status: number; body: Properties } {
  return { status, body: { error: { code, message } } };
}
