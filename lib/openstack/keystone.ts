import { MusterError } from "../errors";
import type { Federation, OidcGrant } from "./cloud-login";
import type { Cloud, EndpointChoice } from "./clouds";
import { refusal, type Reply, type Transport } from "./transport";

interface CatalogEntry {
  type: string;
  name?: string;
  endpoints: { interface: string; region?: string; region_id?: string; url: string }[];
}

/** A token, and what Keystone says of it. A fixed token comes with nothing else. */
export interface Session {
  token: string;
  /** In milliseconds since 1970. */
  expiresAt?: number;
  project?: { id: string; name: string };
  catalog: CatalogEntry[];
}

interface Token extends Partial<Pick<Session, "project" | "catalog">> {
  expires_at?: string;
}

/** Returns undefined if it is worth another try. */
export async function logIn(cloud: Cloud, transport: Transport): Promise<Session | undefined> {
  const { authUrl, federation, fixed, origin } = cloud;
  if (fixed) return { token: fixed.token, catalog: [] };
  const unscoped = federation && (await federate(federation, cloud, transport));
  if (federation && !unscoped) return undefined;
  const auth = { ...(unscoped && { identity: { methods: ["token"], token: { id: unscoped } } }), ...cloud.auth };
  const reply = await transport.exchange("Keystone", "POST", `${authUrl}/auth/tokens`, {}, { auth });
  if (!reply) return undefined;
  const token = tokenIn(reply, cloud);
  const { catalog, project, expires_at } = transport.parse<{ token: Token }>("Keystone", authUrl, reply.body).token;
  if (!catalog && !project && !auth.scope) {
    throw new MusterError(`The user has no default project, and the login names none. Add project_name to ${origin}.`);
  }
  // The time is in UTC, but has no Z where an application credential has shortened it.
  const expiresAt = expires_at ? Date.parse(expires_at.replace(/(:\d\d:[\d.]+)$/, "$1Z")) : undefined;
  return { token, expiresAt, project, catalog: catalog ?? [] };
}

/** The catalog's endpoint that fits the choice. */
export function findEndpoint(
  { catalog }: Session,
  { type, name, region, interfaces }: EndpointChoice,
): CatalogEntry["endpoints"][number] | undefined {
  const endpoints = catalog
    .filter((it) => it.type === type && (!name || it.name === name))
    .flatMap((it) => it.endpoints)
    .filter((it) => !region || it.region_id === region || it.region === region);
  return interfaces.flatMap((wanted) => endpoints.filter((it) => it.interface === wanted))[0];
}

function tokenIn(reply: Reply, { authUrl, origin }: Cloud): string {
  if (reply.token) return reply.token;
  throw new MusterError(`Keystone at ${authUrl} refused the login: ${refusal(reply)} Check ${origin}.`);
}

/** A token of Keystone's that has no scope yet. */
async function federate({ path, source }: Federation, cloud: Cloud, transport: Transport): Promise<string | undefined> {
  const access = typeof source === "string" ? source : await accessToken(source, cloud, transport);
  if (!access) return undefined;
  const reply = await transport.exchange("Keystone", "POST", cloud.authUrl + path, {
    authorization: `Bearer ${access}`,
  });
  return reply && tokenIn(reply, cloud);
}

async function accessToken(grant: OidcGrant, { origin }: Cloud, transport: Transport): Promise<string | undefined> {
  const ask = async (url: string, key: string, form?: URLSearchParams): Promise<string | undefined> => {
    const headers = form ? { authorization: `Basic ${Buffer.from(grant.client).toString("base64")}` } : {};
    const reply = await transport.exchange("The identity provider", form ? "POST" : "GET", url, headers, form);
    if (!reply) return undefined;
    const answer =
      reply.status < 300 ? transport.parse<Record<string, unknown>>("an identity provider", url, reply.body) : {};
    const value = answer[key];
    if (typeof value === "string") return value;
    throw new MusterError(`The identity provider at ${url} gave no ${key}: HTTP ${reply.status}. Check ${origin}.`);
  };
  const url = grant.tokenUrl ?? (await ask(grant.discoveryUrl!, "token_endpoint"));
  return url && ask(url, grant.tokenKey, new URLSearchParams(grant.form));
}
