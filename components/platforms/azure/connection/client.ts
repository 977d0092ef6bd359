import { MusterError } from "../../../../lib/errors";
import { poll } from "../../../../lib/poll";
import type { Env } from "../../../../lib/process";
import type { Data } from "../../../../lib/merge";
import { digest } from "../../../../lib/names";
import { host } from "../../../pulumi/host";
import { apiVersion, forcedEndpoint, requireSameCloud, type ArmCloud } from "./cloud";
import { readCredentials } from "./credentials";
import { logIn } from "./login";
import { refusalText, retryAfterSeconds, Transport, withoutQuery, type Reply, type Request } from "./transport";

export interface ArmObject extends Data {
  id: string;
  name: string;
  type: string;
  etag?: string;
  properties?: Data;
}

export interface ListOptions {
  /** An OData `$filter`. */
  filter?: string;
  /** Takes a collection that the principal may not read for an empty one. */
  mayBeForbidden?: boolean;
  /** The API version, for a collection that has others than the rest of its provider. */
  version?: string;
}

type Headers = Record<string, string>;

/** A VM that never gets its Ignition fails after about 40 minutes, and its own error says more than a timeout. */
const OPERATION_SECONDS = 2 * 3600;
const FINAL_STATES = ["Succeeded", "Failed", "Canceled"];

/** Far more than any real collection has. */
const MAX_PAGES = 2000;

const clients = new Map<string, ArmClient>();

/** Just enough of a Resource Manager client, at the API versions of the cloud's profile. */
export class ArmClient {
  readonly transport: Transport;
  private tokens?: ReturnType<typeof logIn>;

  /** One for each cloud, so that a process logs in once. */
  static connect(cloud: ArmCloud): ArmClient {
    const { env } = host();
    // A destroy or a refresh runs no program, so only here can it be told that it points elsewhere.
    requireSameCloud(cloud, { ...cloud, endpoint: forcedEndpoint(cloud.apiProfile, env) ?? cloud.endpoint });
    const key = digest(cloud, 64);
    if (!clients.has(key)) clients.set(key, new ArmClient(cloud, env));
    return clients.get(key)!;
  }

  constructor(
    readonly cloud: ArmCloud,
    private readonly env: Env,
  ) {
    this.transport = new Transport(cloud);
  }

  /** Fails unless the credentials are good. The default audience is Resource Manager. */
  async token(audience?: string): Promise<string> {
    return (await (this.tokens ??= logIn(this.cloud, readCredentials(this.env), this.transport)))(audience);
  }

  /** The resource, or undefined when there is none. */
  async get(id: string, version?: string): Promise<ArmObject | undefined> {
    const reply = await this.send({ method: "GET", url: await this.urlOf(id, version) }, [404]);
    return reply.status === 404 ? undefined : parse<ArmObject>(reply);
  }

  /** The resource once nothing is being done to it, or undefined when there is none by then. */
  async settled(id: string): Promise<ArmObject | undefined> {
    const ask = async (): Promise<{ live?: ArmObject } | undefined> => {
      const live = await this.get(id);
      return !live || FINAL_STATES.includes(provisioningState(live)) ? { live } : undefined;
    };
    const onTimeout = (): Error => unfinished(id);
    return (await poll(ask, { timeoutSeconds: OPERATION_SECONDS, intervalMs: 1000, onTimeout })).live;
  }

  /** Every page of a collection. One that does not exist is empty. */
  async list(id: string, { filter, mayBeForbidden, version }: ListOptions = {}): Promise<ArmObject[]> {
    const items: ArmObject[] = [];
    const seen = new Set<string>();
    const absent = mayBeForbidden ? [403, 404] : [404];
    let url: string | undefined =
      (await this.urlOf(id, version)) + (filter ? `&$filter=${encodeURIComponent(filter)}` : "");
    while (url) {
      if (seen.has(url) || seen.size >= MAX_PAGES)
        throw new MusterError(`Azure's list of ${id} does not end after ${seen.size} pages. Try again later.`);
      const reply: Reply = await this.send({ method: "GET", url }, seen.size === 0 ? absent : []);
      seen.add(url);
      const page = parse<{ value?: ArmObject[]; nextLink?: string }>(reply);
      items.push(...(page.value ?? []));
      url = page.nextLink;
    }
    return items;
  }

  async post<T>(id: string, body?: Data): Promise<T> {
    return parse<T>(await this.send({ method: "POST", url: await this.urlOf(id), body: JSON.stringify(body) }));
  }

  /** Resolves once the action or the change has been carried out. */
  async act(method: "POST" | "PATCH", id: string, body?: Data): Promise<void> {
    await this.finish(id, await this.send({ method, url: await this.urlOf(id), body: JSON.stringify(body) }));
  }

  /** Resolves once the resource is provisioned. */
  async put(id: string, body: Data, headers?: Headers): Promise<ArmObject> {
    await this.finish(
      id,
      await this.send({ method: "PUT", url: await this.urlOf(id), body: JSON.stringify(body), headers }),
    );
    const isSettled = async (): Promise<ArmObject | undefined> => {
      const live = await this.get(id);
      const state = provisioningState(live);
      if (state !== "Succeeded" && FINAL_STATES.includes(state)) throw new MusterError(`${id} has ended as ${state}.`);
      return state === "Succeeded" ? live : undefined;
    };
    return poll(isSettled, { timeoutSeconds: OPERATION_SECONDS, intervalMs: 2000, onTimeout: () => unfinished(id) });
  }

  /** Resolves once the resource is gone, also when it was so before. */
  async delete(id: string, headers?: Headers): Promise<void> {
    await this.finish(id, await this.send({ method: "DELETE", url: await this.urlOf(id), headers }, [404]));
  }

  /** Follows a long-running operation, in either of its two forms. */
  private async finish(id: string, first: Reply): Promise<void> {
    const statusUrl = first.headers.get("azure-asyncoperation");
    const url = statusUrl ?? (first.status === 202 ? first.headers.get("location") : undefined);
    if (!url) return;
    const isDone = async (): Promise<boolean> => {
      const reply = await this.send({ method: "GET", url });
      if (!statusUrl) return reply.status !== 202;
      const { status } = parse<{ status: string }>(reply);
      if (status !== "Succeeded" && FINAL_STATES.includes(status))
        throw new MusterError(`${id} has ended as ${status}: ${refusalText(reply)}`);
      return status === "Succeeded";
    };
    const intervalMs = Math.max(100, (retryAfterSeconds(first) ?? 5) * 1000);
    await poll(isDone, { timeoutSeconds: OPERATION_SECONDS, intervalMs, onTimeout: () => unfinished(id) });
  }

  private async urlOf(id: string, given?: string): Promise<string> {
    const version = given ?? apiVersion(this.cloud, id) ?? (await this.registeredVersion(id));
    return `${this.cloud.endpoint}${encodeURI(id)}?api-version=${version}`;
  }

  /** Anything can be given a cluster's tag. For such a type the provider is asked, and lists its newest version first. */
  private async registeredVersion(id: string): Promise<string> {
    const [namespace, ...path] = id.split("/").slice(6);
    const type = path.filter((_, i) => i % 2 === 0).join("/");
    const provider = await this.get(`/subscriptions/${this.cloud.subscriptionId}/providers/${namespace}`);
    const types = (provider?.resourceTypes ?? []) as { resourceType: string; apiVersions: string[] }[];
    const version = types.find(({ resourceType }) => resourceType.toLowerCase() === type.toLowerCase())?.apiVersions[0];
    if (version) return version;
    throw new MusterError(
      `Azure names no API version for ${id}. Delete it yourself, or take the cluster's tag off it.`,
    );
  }

  private async send(request: Request, tolerate: number[] = []): Promise<Reply> {
    const attempt = async (): Promise<Reply> => {
      const authorization = `Bearer ${await this.token()}`;
      const headers = { ...request.headers, authorization, "content-type": "application/json" };
      return this.transport.send({ ...request, headers });
    };
    // A token can expire while the transport is retrying.
    const first = await attempt();
    const reply = first.status === 401 ? await attempt() : first;
    if (reply.status < 300 || tolerate.includes(reply.status)) return reply;
    throw new MusterError(`Azure refused ${request.method} ${withoutQuery(request.url)}: ${refusalText(reply)}`);
  }
}

/** Some types have no provisioning state, and are done as soon as they exist. */
export function provisioningState(live: ArmObject | undefined): string {
  return (live?.properties?.provisioningState ?? "Succeeded") as string;
}

function parse<T>({ bodyAsText }: Reply): T {
  return JSON.parse(bodyAsText || "{}") as T;
}

function unfinished(id: string): MusterError {
  return new MusterError(`Azure has not finished with ${id} after two hours.`);
}
