import { readFileSync } from "node:fs";
import { poll } from "../../../lib/poll";
import { call } from "../http";
import { at, type Properties } from "../resource";

// The plugin's side of Resource Manager. It tries nothing again, so that a wrong order shows.

const { env } = process;
const ORIGIN = `https://${env.ARM_METADATA_HOSTNAME}`;
const ca = readFileSync(env.MUSTER_AZURE_CA_FILE!);
let token: Promise<string> | undefined;

/** The reply, or undefined for a 404 to anything but a PUT. */
export async function send(
  method: string,
  url: string,
  headers: Record<string, string>,
  body?: string,
): Promise<Awaited<ReturnType<typeof call>> | undefined> {
  const reply = await call(url, { method, headers, ca }, body);
  if (reply.status === 404 && method !== "PUT") return undefined;
  if (reply.status >= 300) throw new Error(`Status=${reply.status} ${reply.text}`);
  return reply;
}

/** Returns once the operation has ended. */
export async function arm(method: string, id: string, body?: Properties): Promise<Properties | undefined> {
  const headers = { authorization: `Bearer ${await (token ??= logIn())}` };
  const reply = await send(method, `${ORIGIN}${encodeURI(id)}?api-version=2024-05-01`, headers, JSON.stringify(body));
  const operation = reply?.headers["azure-asyncoperation"] ?? reply?.headers.location;
  const hasEnded = async (): Promise<boolean> => {
    const { text } = (await send("GET", String(operation), headers))!;
    const status = at(JSON.parse(text || "{}"), "status");
    if (status === "Failed") throw new Error(text);
    return status === "Succeeded";
  };
  const onTimeout = (): Error => new Error(`${id} is still in progress`);
  if (operation) await poll(hasEnded, { timeoutSeconds: 300, intervalMs: 30, onTimeout });
  return reply?.text ? (JSON.parse(reply.text) as Properties) : undefined;
}

async function logIn(): Promise<string> {
  const form = { client_id: env.ARM_CLIENT_ID!, ...(await proof()), scope: `${ORIGIN}/.default` };
  const url = `${ORIGIN}/${env.ARM_TENANT_ID}/oauth2/v2.0/token`;
  const reply = await send("POST", url, {}, new URLSearchParams(form).toString());
  return at<string>(JSON.parse(reply!.text), "access_token")!;
}

/** In the real plugin's order. */
async function proof(): Promise<Record<string, string>> {
  if (env.ARM_CLIENT_SECRET) return { client_secret: env.ARM_CLIENT_SECRET };
  if (env.ARM_USE_OIDC !== "true") throw new Error("azure-native would log in through az, which the sandbox lacks.");
  if (env.ARM_OIDC_TOKEN) return { client_assertion: env.ARM_OIDC_TOKEN };
  if (env.ARM_OIDC_TOKEN_FILE_PATH)
    return { client_assertion: readFileSync(env.ARM_OIDC_TOKEN_FILE_PATH, "utf8").trim() };
  const url = new URL(env.ACTIONS_ID_TOKEN_REQUEST_URL!);
  url.searchParams.set("audience", env.ARM_OIDC_AUDIENCE ?? "api://AzureADTokenExchange");
  const reply = await send("GET", url.href, { authorization: `Bearer ${env.ACTIONS_ID_TOKEN_REQUEST_TOKEN}` });
  return { client_assertion: at<string>(JSON.parse(reply!.text), "value")! };
}
