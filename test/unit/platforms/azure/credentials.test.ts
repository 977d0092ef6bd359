import {
  expiryOf,
  findCredentials,
  providerEnv,
  requireProviderLogin,
} from "../../../../components/platforms/azure/connection/credentials";

const jwt = (claims: object) => `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.`;
const PRINCIPAL = { ARM_TENANT_ID: "t", ARM_CLIENT_ID: "c" };
const GITHUB = { ACTIONS_ID_TOKEN_REQUEST_URL: "https://github.invalid/token", ACTIONS_ID_TOKEN_REQUEST_TOKEN: "job" };
const fromGitHub = jwt({ iss: "https://token.actions.githubusercontent.com", aud: "api://AzureADTokenExchangeChina" });
const fromGitLab = jwt({ iss: "https://gitlab.example.com", exp: 1_800_000_000 });

test.each<[object, string | undefined]>([
  [GITHUB, "github"],
  [{ ...GITHUB, ARM_OIDC_TOKEN: fromGitHub }, "github"],
  [{ ...GITHUB, ARM_OIDC_TOKEN: fromGitLab }, "variable"],
  [{ ...GITHUB, ARM_OIDC_TOKEN: fromGitLab, ARM_OIDC_TOKEN_FILE_PATH: "token" }, "file"],
  [{ ...GITHUB, ARM_CLIENT_SECRET: "s" }, "secret"],
  [{ ...GITHUB, ARM_USE_CLI: "true" }, "cli"],
  [{ ...GITHUB, ARM_CLIENT_ID: undefined }, undefined],
])("%j logs in by %s", (env, expected) => {
  const credentials = findCredentials({ ...PRINCIPAL, ...env });
  expect(credentials?.way === "oidc" ? credentials.source.from : credentials?.way).toBe(expected);
});

test("azure-native is led to the same source", () => {
  expect(providerEnv({ ...PRINCIPAL, ...GITHUB, ARM_OIDC_TOKEN: fromGitHub })).toStrictEqual({
    ARM_USE_OIDC: "true",
    ARM_OIDC_TOKEN: undefined,
    ARM_OIDC_AUDIENCE: "api://AzureADTokenExchangeChina",
  });
  expect(providerEnv({ ...PRINCIPAL, ARM_OIDC_TOKEN: fromGitLab })).toStrictEqual({ ARM_USE_OIDC: "true" });
  expect(providerEnv({ ...PRINCIPAL, ...GITHUB, ARM_CLIENT_SECRET: "s" })).toStrictEqual({});
  expect(() => requireProviderLogin({ ...PRINCIPAL, ...GITHUB })).toThrow("Set ARM_USE_OIDC=true");
  expect(() => requireProviderLogin({ ...PRINCIPAL, ...GITHUB, ARM_USE_OIDC: "true" })).not.toThrow();
});

test("only a fixed token has an end", () => {
  const endOf = (env: object) => expiryOf(findCredentials({ ...PRINCIPAL, ...env }));
  expect(endOf({ ARM_OIDC_TOKEN: fromGitLab })).toEqual(new Date(1_800_000_000_000));
  expect([endOf(GITHUB), endOf({ ARM_OIDC_TOKEN: "opaque" })]).toEqual([undefined, undefined]);
});
