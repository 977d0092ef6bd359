import {
  AzureCliCredential,
  ClientAssertionCredential,
  ClientSecretCredential,
  type TokenCredential,
} from "@azure/identity";
import { messageOf, MusterError } from "../../../../lib/errors";
import { serviceVersion, type ArmCloud } from "./cloud";
import type { Credentials } from "./credentials";
import { refusalText, tlsOptions, type Transport } from "./transport";

interface Metadata {
  authentication?: { loginEndpoint?: string; audiences?: string[] };
}

/** Asks the cloud where to log in, and returns a source of access tokens. */
export async function logIn(
  cloud: ArmCloud,
  credentials: Credentials,
  transport: Transport,
): Promise<() => Promise<string>> {
  const { loginEndpoint, audience } = await discover(cloud, transport);
  const credential = credentialFor(cloud, credentials, loginEndpoint);
  const scope = `${audience.replace(/\/$/, "")}/.default`;
  const fetchToken = (): ReturnType<TokenCredential["getToken"]> =>
    credential.getToken(scope).catch((error) => {
      const reason = messageOf(error).split("\n")[0];
      throw new MusterError(`Cannot log in at ${loginEndpoint}: ${reason}. Check the ARM_ variables.`);
    });
  let current = await fetchToken();
  return async () => {
    if (!current || current.expiresOnTimestamp < Date.now() + 120_000) current = await fetchToken();
    return current!.token;
  };
}

async function discover(cloud: ArmCloud, transport: Transport): Promise<{ loginEndpoint: string; audience: string }> {
  const url = `${cloud.endpoint}/metadata/endpoints?api-version=${serviceVersion(cloud, "metadata")}`;
  const reply = await transport.send({ method: "GET", url });
  let metadata: Metadata | undefined;
  try {
    metadata = JSON.parse(reply.bodyAsText ?? "") as Metadata;
  } catch {
    // A portal or a proxy answers with a page.
  }
  const { loginEndpoint, audiences: [audience] = [] } = metadata?.authentication ?? {};
  if (loginEndpoint && audience) return { loginEndpoint, audience };
  throw new MusterError(
    `${cloud.endpoint} is not a Resource Manager: its metadata names no login (${refusalText(reply)}). Check the endpoint.`,
  );
}

function credentialFor(cloud: ArmCloud, credentials: Credentials, loginEndpoint: string): TokenCredential {
  if (credentials.way === "cli") return new AzureCliCredential({ tenantId: credentials.tenantId });
  // ADFS has no tenants: its path stands where Entra ID has one.
  const [, authorityHost, adfs] = /^(.*?)(?:\/(adfs))?\/?$/i.exec(loginEndpoint)!;
  const tenantId = adfs?.toLowerCase() ?? credentials.tenantId;
  // Instance discovery asks the public cloud, which a stamp may be cut off from.
  const options = { authorityHost, disableInstanceDiscovery: true, tlsOptions: tlsOptions(cloud) };
  return credentials.way === "secret"
    ? new ClientSecretCredential(tenantId, credentials.clientId, credentials.secret, options)
    : new ClientAssertionCredential(tenantId, credentials.clientId, credentials.assertion, options);
}
