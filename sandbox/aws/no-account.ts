import type { Env } from "../../lib/process";

/** Unset even where the sandbox's own caller has none, since another shell may take the sandbox's environment too. */
const LOGIN_VARIABLES = [
  "AWS_ACCESS_KEY_ID",
  "AWS_SECRET_ACCESS_KEY",
  "AWS_SESSION_TOKEN",
  "AWS_PROFILE",
  "AWS_DEFAULT_PROFILE",
  "AWS_ROLE_ARN",
  "AWS_WEB_IDENTITY_TOKEN_FILE",
  "AWS_CONTAINER_CREDENTIALS_FULL_URI",
  "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
  "AWS_ENDPOINT_URL",
];

/** Takes every way to a real account from a command, in every sandbox. */
export function withoutAwsAccount(env: Env): Env {
  const inherited = Object.keys(env).filter((name) => name.startsWith("AWS_"));
  return {
    ...Object.fromEntries([...LOGIN_VARIABLES, ...inherited].map((name) => [name, undefined])),
    AWS_CONFIG_FILE: "/dev/null",
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
    AWS_EC2_METADATA_DISABLED: "true",
  };
}
