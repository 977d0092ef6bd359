import { readFile } from "node:fs/promises";
import { badInput } from "../../../../lib/errors";
import type { Env } from "../../../../lib/process";

export type Credentials =
  | { way: "cli"; tenantId?: string }
  | { way: "secret"; tenantId: string; clientId: string; secret: string }
  | { way: "oidc"; tenantId: string; clientId: string; assertion: () => Promise<string> };

/**
 * The variables that azure-native reads, so that both log in as the same principal. There is no chain of guesses:
 * it would end at whichever identity the CI runner's own machine has.
 */
export function findCredentials(env: Env): Credentials | undefined {
  const { ARM_TENANT_ID: tenantId, ARM_CLIENT_ID: clientId, ARM_CLIENT_SECRET: secret } = env;
  const { ARM_OIDC_TOKEN: token, ARM_OIDC_TOKEN_FILE_PATH: tokenFile } = env;
  if (tenantId && clientId) {
    if (secret) return { way: "secret", tenantId, clientId, secret };
    if (token || tokenFile)
      return { way: "oidc", tenantId, clientId, assertion: async () => token || readFile(tokenFile!, "utf8") };
  }
  return env.ARM_USE_CLI === "true" ? { way: "cli", tenantId } : undefined;
}

export function readCredentials(env: Env): Credentials {
  const credentials = findCredentials(env);
  if (credentials) return credentials;
  throw badInput(
    "Found no Azure credentials. Set ARM_TENANT_ID, ARM_CLIENT_ID, and ARM_CLIENT_SECRET or ARM_OIDC_TOKEN; or " +
      "ARM_USE_CLI=true after az login. To try without an account: muster sandbox exec -- <command>",
  );
}
