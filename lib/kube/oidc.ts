import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { json } from "node:stream/consumers";
import { visit } from "yaml";
import { messageOf, MusterError } from "../errors";
import { writeByRename } from "../files";
import { isRecord, type Data } from "../merge";
import type { Env } from "../process";
import { webRequest, type WebRequest } from "../web-request";
import { toData } from "../yaml";
import type { Issued } from "./exec-plugin";
import type { KubeContext } from "./kubeconfig";
import { readKubeconfig } from "./kubeconfig-file";
import { readAuthorities } from "./named-data";

type Settings = Record<string, string | undefined>;

/** A token is not sent in its last seconds. */
const MARGIN_MS = 10_000;

/** The login of the auth provider `oidc`: the kubeconfig's ID token while that lasts, and then a refreshed one. */
export function oidcLogin({ user, userEntry }: KubeContext, env: Env): () => Promise<Issued> {
  let settings: Settings = user["auth-provider"]?.config ?? {};
  const stored = (): Issued | undefined => {
    // Another program may have refreshed it since, and so have used up the refresh token that was read at the start.
    const users = userEntry && readKubeconfig(userEntry.path).config.users;
    settings = users?.find(({ name }) => name === userEntry?.name)?.user?.["auth-provider"]?.config ?? settings;
    const issued = settings["id-token"] ? issuedAs(settings["id-token"]) : undefined;
    return issued && Date.now() < issued.expiresAt ? issued : undefined;
  };
  const renewed = async (path?: string): Promise<Issued> => {
    const spent = settings["refresh-token"];
    if (!spent) throw new Error("it has no valid id-token, and no refresh-token");
    const tokens = await refresh(settings, env);
    settings = { ...settings, ...tokens };
    if (path) save(path, spent, tokens);
    return issuedAs(tokens["id-token"]);
  };
  const issue = async (): Promise<Issued> =>
    stored() ?? (userEntry ? whileLocked(userEntry.path, async (path) => stored() ?? renewed(path)) : renewed());
  return () =>
    issue().catch((error) => {
      throw new MusterError(`The kubeconfig's OIDC login failed: ${messageOf(error)}. Log in again.`);
    });
}

/**
 * A refresh token may work only once. So it is not spent unless its successor can be saved, and of the tunnels that a
 * playbook opens at the same moment, only one spends it.
 */
async function whileLocked(kubeconfig: string, work: (realPath: string) => Promise<Issued>): Promise<Issued> {
  const path = realpathSync(kubeconfig);
  for (const it of [path, dirname(path)]) accessSync(it, constants.W_OK);
  const { lock } = require("proper-lockfile") as typeof import("proper-lockfile");
  const release = await lock(path, {
    // kubectl fails while the usual name, with .lock, exists.
    lockfilePath: `${path}.muster-lock`,
    retries: { retries: 600, minTimeout: 100, maxTimeout: 200 },
    onCompromised: () => undefined,
  });
  return work(path).finally(() => release().catch(() => undefined));
}

function issuedAs(token: string): { token: string; expiresAt: number } {
  try {
    const { exp = 0 } = JSON.parse(Buffer.from(token.split(".")[1]!, "base64url").toString()) as { exp?: number };
    return { token, expiresAt: exp * 1000 - MARGIN_MS };
  } catch {
    throw new Error("its id-token is not a JWT");
  }
}

async function refresh(settings: Settings, env: Env): Promise<Record<"id-token" | "refresh-token", string>> {
  const { "client-id": id = "", "client-secret": secret = "", "refresh-token": spent = "" } = settings;
  const ca = readAuthorities(settings["idp-certificate-authority-data"], settings["idp-certificate-authority"]);
  const ask = async (url: string, extra: Partial<WebRequest> = {}): Promise<{ status?: number; body: Data }> => {
    const response = await webRequest(url, { env, ca, timeoutSeconds: 30, ...extra });
    const body = await json(response).catch(() => undefined);
    return { status: response.statusCode, body: isRecord(body) ? body : {} };
  };
  const discovery = await ask(`${settings["idp-issuer-url"]?.replace(/\/$/, "")}/.well-known/openid-configuration`);
  const endpoint = discovery.body.token_endpoint;
  if (typeof endpoint !== "string") throw new Error(`the issuer names no token endpoint (HTTP ${discovery.status})`);

  // Some issuers want the client's name and secret in a header, and others in the form.
  const form = { grant_type: "refresh_token", refresh_token: spent };
  const authorization = `Basic ${btoa(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`)}`;
  let reply = await ask(endpoint, { form, authorization });
  if (reply.status !== 200 || reply.body.error)
    reply = await ask(endpoint, { form: { ...form, client_id: id, ...(secret && { client_secret: secret }) } });
  const { id_token: token, refresh_token: next, error } = reply.body;
  // The error's code alone is shown, since its description can quote the token.
  const code = typeof error === "string" && /^[a-z]+(_[a-z]+)+$/.test(error) ? `, ${error}` : "";
  if (typeof token !== "string") throw new Error(`the issuer gave no new id-token (HTTP ${reply.status}${code})`);
  return { "id-token": token, "refresh-token": (typeof next === "string" && next) || spent };
}

/** Writes the tokens wherever the spent one stands, and keeps the rest of the file. */
function save(path: string, spent: string, tokens: Record<string, string>): void {
  const { document } = readKubeconfig(path);
  const isJson = /^\s*\{/.test(document.toString());
  visit(document, {
    Map(_, map) {
      if (map.get("refresh-token") === spent) for (const [key, token] of Object.entries(tokens)) map.set(key, token);
    },
  });
  const text = isJson ? `${JSON.stringify(toData(document), null, 2)}\n` : document.toString({ lineWidth: 0 });
  writeByRename(path, text, statSync(path).mode & 0o777);
}
