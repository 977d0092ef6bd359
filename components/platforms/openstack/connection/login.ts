import { statSync } from "node:fs";
import { badInput, MusterError } from "../../../../lib/errors";
import { OpenStackClient } from "../../../../lib/openstack/client";
import { loadCloud, readTls, type Cloud } from "../../../../lib/openstack/clouds";
import { findEndpoint, type Session } from "../../../../lib/openstack/keystone";
import type { Env } from "../../../../lib/process";
import { host } from "../../../pulumi/host";

/** Which cloud is meant. What is left out comes from the environment. */
export interface CloudChoice {
  cloud?: string;
  region?: string;
}

/** Holds the CLI's login while the engine runs, whose OS_* variables are then the provider's and not the user's. */
const HANDED_OVER = "MUSTER_OPENSTACK_LOGIN";

const RETRY_SECONDS = 30;
/** A token with less time left might end in the middle of an update. */
const MIN_TOKEN_MS = 30 * 60_000;
const VOLUME_TYPES = ["block-storage", "volumev3", "block-store", "volume"];

interface Login {
  cloud: Cloud;
  session?: Session;
}

export function isHandedOver(env: Env): boolean {
  return Boolean(env[HANDED_OVER]);
}

function readLogin({ cloud: name, region }: CloudChoice, env: Env): Login {
  if (isHandedOver(env)) {
    const { cloud, session } = JSON.parse(env[HANDED_OVER]!) as Login;
    return { cloud: { ...cloud, tls: readTls(cloud.tlsFiles, cloud.tls.rejectUnauthorized, []) }, session };
  }
  const cloud = loadCloud(name, env, region);
  if (cloud.fixed) throw badInput(`A fleet needs a login through Keystone, and ${cloud.origin} has an admin_token.`);
  return { cloud };
}

/** A spec can be rendered and previewed with no login. What is wrong with one is said when it is first needed. */
export function cloudIfAny(choice: CloudChoice, env: Env): Cloud | undefined {
  try {
    return readLogin(choice, env).cloud;
  } catch (error) {
    if (error instanceof MusterError) return undefined;
    throw error;
  }
}

export function openClient(choice: CloudChoice, env: Env): OpenStackClient {
  const { cloud, session } = readLogin(choice, env);
  // A client that the CLI has opened for itself outlasts the engine.
  const signal = env === host().env ? host().signal : undefined;
  return new OpenStackClient(cloud, { purpose: "OpenStack", timeoutSeconds: RETRY_SECONDS, session, env, signal });
}

export async function projectOf(client: OpenStackClient): Promise<NonNullable<Session["project"]>> {
  const { project } = await client.session();
  if (project) return project;
  throw badInput(`A fleet needs a login to a project. Add project_name to ${client.cloud.origin}.`);
}

/** Whether the cloud has Cinder. Only Nova talks to it, so any interface will do. */
export async function hasVolumes(client: OpenStackClient): Promise<boolean> {
  const session = await client.session();
  const place = { region: client.cloud.region, interfaces: ["public", "internal", "admin"] };
  return VOLUME_TYPES.some((type) => findEndpoint(session, { type, ...place }));
}

/**
 * The variables by which the provider uses muster's own token. The provider reads clouds.yaml by other rules and has no
 * federated login, so left to itself it might fail, or work in another project. Its settings would be kept in state.
 */
export async function handOver(client: OpenStackClient, env: Env): Promise<Env> {
  const { origin, authUrl, region, endpoints, tlsFiles, federation } = client.cloud;
  const left = ((await client.session()).expiresAt ?? Infinity) - Date.now();
  // An access token usually ends long before Keystone's does, so it is tried again only as a last resort.
  if (left < (typeof federation?.source === "string" ? 60_000 : MIN_TOKEN_MS)) client.forgetSession();
  const session = await client.session();
  // A variable holds at most 128 KiB, and the catalog of a large cloud has more.
  const types = [...Object.values(endpoints).map(({ type }) => type), ...VOLUME_TYPES];
  const catalog = session.catalog.filter(({ type }) => types.includes(type));
  const auth = { identity: { methods: ["token"], token: { id: session.token } } };
  const { rejectUnauthorized } = client.cloud.tls;
  const cloud: Cloud = { origin, authUrl, region, endpoints, auth, tlsFiles, tls: { rejectUnauthorized } };
  const usersOwn = Object.keys(env).filter((name) => /^OS_(?!CLIENT_)/.test(name));
  return {
    ...Object.fromEntries(usersOwn.map((name) => [name, undefined])),
    [HANDED_OVER]: JSON.stringify({ cloud, session: { ...session, catalog } }),
    OS_AUTH_URL: authUrl,
    OS_TOKEN: session.token,
    OS_ALLOW_REAUTH: "false",
    OS_ENDPOINT_TYPE: findEndpoint(session, endpoints.compute)?.interface,
    OS_INSECURE: rejectUnauthorized ? undefined : "true",
    // The provider reads no folder of certificates, but takes their text in place of a path.
    OS_CACERT: tlsFiles.cacert && statSync(tlsFiles.cacert).isDirectory() ? client.cloud.tls.ca : tlsFiles.cacert,
    OS_CERT: tlsFiles.cert,
    OS_KEY: tlsFiles.key ?? tlsFiles.cert,
  };
}
