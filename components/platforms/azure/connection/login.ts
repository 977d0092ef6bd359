import {
  AzureCliCredential,
  ClientAssertionCredential,
  ClientSecretCredential,
  type AccessToken,
  type TokenCredential,
} from "@azure/identity";
import { messageOf, MusterError } from "../../../../lib/errors";
import { serviceVersion, type ArmCloud } from "./cloud";
import { expiryOf, RENEWAL_HELP, type Credentials } from "./credentials";
import { federatedToken } from "./federated-token";
import { refusalText, tlsOptions, type Transport } from "./transport";

interface Metadata {
  authentication?: { loginEndpoint?: string; audiences?: string[] };
}

/** Gives an access token that has some minutes left. The default audience is Resource Manager. */
export type Tokens = (audience?: string) => Promise<string>;

const RENEW_BEFORE_MS = 120_000;

/** Asks the cloud where to log in. */
export async function logIn(cloud: ArmCloud, credentials: Credentials, transport: Transport): Promise<Tokens> {
  const { loginEndpoint, audience: manager } = await discover(cloud, transport);
  const credential = credentialFor(cloud, credentials, loginEndpoint);
  const fetchToken = (audience: string): Promise<AccessToken | null> =>
    credential.getToken(`${audience.replace(/\/$/, "")}/.default`).catch((error) => {
      const reason = messageOf(error).split("\n")[0];
      throw new MusterError(`Cannot log in at ${loginEndpoint}: ${reason}. ${loginHelp(credentials)}.`);
    });
  const latest = new Map<string, Promise<AccessToken | null>>();
  return async (audience = manager) => {
    // Each call waits for the one before it, so that requests in parallel log in once.
    const next = Promise.resolve(latest.get(audience)?.catch(() => null)).then((known) =>
      known && known.expiresOnTimestamp > Date.now() + RENEW_BEFORE_MS ? known : fetchToken(audience),
    );
    latest.set(audience, next);
    return (await next)!.token;
  };
}

function loginHelp(credentials: Credentials): string {
  const expiry = expiryOf(credentials);
  if (!expiry || expiry.getTime() > Date.now()) return "Check the ARM_ variables";
  return `ARM_OIDC_TOKEN expired at ${expiry.toISOString()}, and cannot be renewed. ${RENEWAL_HELP}`;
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
    : new ClientAssertionCredential(
        tenantId,
        credentials.clientId,
        () => federatedToken(credentials.source, cloud),
        options,
      );
}
