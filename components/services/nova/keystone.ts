import { MusterError } from "../../../lib/errors";
import type { Federation, OidcGrant } from "./cloud-login";
import type { Cloud } from "./clouds";
import { refusal, type Reply, type Transport } from "./transport";

export interface Session {
  token: string;
  /** Nova's URL, with its version. */
  url: string;
}

interface Token {
  project?: { id: string };
  catalog?: {
    type: string;
    name?: string;
    endpoints: { interface: string; region?: string; region_id?: string; url: string }[];
  }[];
}

/** Logs in and finds Nova. Each step returns undefined if it is worth another try. */
export async function openSession(cloud: Cloud, transport: Transport): Promise<Session | undefined> {
  const found = cloud.fixed ?? (await logIn(cloud, transport));
  if (!found) return undefined;
  const { token } = found;
  const url = found.url.replace(/\/+$/, "");
  if (/\/v\d[\d.]*(\/|$)/.test(new URL(url).pathname)) return { token, url };
  // Nova's root lists its versions. The links in that list can be wrong behind a proxy.
  const root = await transport.exchange("Nova", "GET", url, { "x-auth-token": token });
  return root && { token, url: root.body.includes('"versions"') ? `${url}/v2.1` : url };
}

async function logIn(cloud: Cloud, transport: Transport): Promise<Session | undefined> {
  const { authUrl, federation, origin, region, service, interfaces } = cloud;
  const unscoped = federation && (await federate(federation, cloud, transport));
  if (federation && !unscoped) return undefined;
  const auth = { ...(unscoped && { identity: { methods: ["token"], token: { id: unscoped } } }), ...cloud.auth };
  const reply = await transport.exchange("Keystone", "POST", `${authUrl}/auth/tokens`, {}, { auth });
  if (!reply) return undefined;
  const token = tokenIn(reply, cloud);
  const { catalog, project } = transport.parse<{ token: Token }>("Keystone", authUrl, reply.body).token;
  if (!catalog && !project && !auth.scope) {
    throw new MusterError(`The user has no default project, and the login names none. Add project_name to ${origin}.`);
  }

  const endpoints = (catalog ?? [])
    .filter(({ type, name }) => type === service.type && (!service.name || name === service.name))
    .flatMap((it) => it.endpoints)
    .filter((it) => !region || it.region_id === region || it.region === region);
  const [listed] = interfaces.flatMap((wanted) => endpoints.filter((it) => it.interface === wanted));
  const url = cloud.computeUrl ?? listed?.url;
  if (url) return { token, url };
  // A hook of the chart registers the endpoint, and may not have run yet.
  const where = region ? ` in the region ${region}` : "";
  return transport.noteRetry(`Keystone's catalog has no ${interfaces.join(" or ")} ${service.type} endpoint${where}`);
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
