import { badInput } from "../../../../lib/errors";
import type { Env } from "../../../../lib/process";

/** Where a federated token comes from. A file is read, and GitHub is asked, at each login. */
export type TokenSource =
  | { from: "variable"; token: string }
  | { from: "file"; path: string }
  | { from: "github"; url: string; requestToken: string; audience: string };

export type Credentials =
  | { way: "cli"; tenantId?: string }
  | { way: "secret"; tenantId: string; clientId: string; secret: string }
  | { way: "oidc"; tenantId: string; clientId: string; source: TokenSource };

const GITHUB_ISSUER = /^https:\/\/token\.actions\.|\/_services\/token$/;

export const RENEWAL_HELP =
  "Set ARM_OIDC_TOKEN_FILE_PATH to a file that is kept fresh, or on GitHub give the job id-token: write";

/**
 * The variables that azure-native reads, so that both log in as the same principal. There is no chain of guesses:
 * it would end at whichever identity the CI runner's own machine has.
 */
export function findCredentials(env: Env): Credentials | undefined {
  const { ARM_TENANT_ID: tenantId, ARM_CLIENT_ID: clientId, ARM_CLIENT_SECRET: secret } = env;
  const usesCli = env.ARM_USE_CLI === "true";
  if (tenantId && clientId) {
    if (secret) return { way: "secret", tenantId, clientId, secret };
    const source = usesCli && env.ARM_USE_OIDC !== "true" ? undefined : findTokenSource(env);
    if (source) return { way: "oidc", tenantId, clientId, source };
  }
  return usesCli ? { way: "cli", tenantId } : undefined;
}

export function readCredentials(env: Env): Credentials {
  const credentials = findCredentials(env);
  if (credentials) return credentials;
  throw badInput(
    "Found no Azure credentials. Set ARM_TENANT_ID, ARM_CLIENT_ID, and ARM_CLIENT_SECRET or ARM_OIDC_TOKEN_FILE_PATH " +
      "(on GitHub, id-token: write will do); or ARM_USE_CLI=true after az login. " +
      "To try without an account: muster sandbox exec -- <command>",
  );
}

/** A source that can be asked again wins over a fixed token, unless it would speak for another issuer. */
function findTokenSource(env: Env): TokenSource | undefined {
  const { ARM_OIDC_TOKEN: token, ARM_OIDC_TOKEN_FILE_PATH: path } = env;
  const { ACTIONS_ID_TOKEN_REQUEST_URL: url, ACTIONS_ID_TOKEN_REQUEST_TOKEN: requestToken } = env;
  if (path) return { from: "file", path };
  const { iss, aud } = claimsOf(token);
  if (url && requestToken && (iss === undefined || GITHUB_ISSUER.test(iss))) {
    const audience = env.ARM_OIDC_AUDIENCE || (typeof aud === "string" ? aud : "api://AzureADTokenExchange");
    return { from: "github", url, requestToken, audience };
  }
  return token ? { from: "variable", token } : undefined;
}

/** When the credentials can no longer log in. Undefined for those that last, or can be renewed. */
export function expiryOf(credentials: Credentials | undefined): Date | undefined {
  if (credentials?.way !== "oidc" || credentials.source.from !== "variable") return undefined;
  const { exp } = claimsOf(credentials.source.token);
  return typeof exp === "number" ? new Date(exp * 1000) : undefined;
}

/**
 * The variables that make azure-native log in as muster does. It prefers a fixed token to a fresh one, and without
 * ARM_USE_OIDC it takes the identity of `az`. They are not provider settings, which would bind later runs through state.
 */
export function providerEnv(env: Env): Env {
  const credentials = findCredentials(env);
  if (credentials?.way !== "oidc") return {};
  const { source } = credentials;
  return {
    ARM_USE_OIDC: "true",
    ...(source.from !== "variable" && { ARM_OIDC_TOKEN: undefined }),
    ...(source.from === "github" && { ARM_OIDC_AUDIENCE: source.audience }),
  };
}

/** Under plain Pulumi, muster cannot set the provider's environment. `env` is the engine's. */
export function requireProviderLogin(env: Env): void {
  if (findCredentials(env)?.way !== "oidc" || env.ARM_USE_OIDC === "true") return;
  throw badInput("Set ARM_USE_OIDC=true. Without it azure-native ignores the federated token, and logs in through az.");
}

/** Nothing is verified here. A token that is no JWT has no claims, and Azure will say what is wrong with it. */
function claimsOf(token: string = ""): { iss?: string; aud?: unknown; exp?: unknown } {
  try {
    return { ...(JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString()) as object) };
  } catch {
    return {};
  }
}
