import type { STSClientConfig } from "@aws-sdk/client-sts";
import { badInput } from "../../../../lib/errors";
import type { Env } from "../../../../lib/process";
import { readProfile, type Profile } from "./profile";

export type Credentials =
  | { way: "keys"; accessKeyId: string; secretAccessKey: string; sessionToken?: string }
  | { way: "webIdentity"; tokenFile: string; roleArn: string; sessionName: string }
  | { way: "profile"; profile: Profile }
  | { way: "container" }
  | { way: "instance" };

/** A profile with none of these holds only settings, such as a region. */
const LOGIN_KEYS = [
  "aws_access_key_id",
  "role_arn",
  "credential_process",
  "sso_session",
  "sso_start_url",
  "login_session",
];

/**
 * Looks in the order in which the provider does, so that both log in as the same principal. The machine's own role is
 * used only when asked for, since on a CI runner it is somebody else's.
 */
export function findCredentials(env: Env): Credentials | undefined {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  const { AWS_WEB_IDENTITY_TOKEN_FILE: tokenFile, AWS_ROLE_ARN: roleArn } = env;
  if (accessKeyId && secretAccessKey)
    return { way: "keys", accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN || undefined };
  if (tokenFile && roleArn)
    return { way: "webIdentity", tokenFile, roleArn, sessionName: env.AWS_ROLE_SESSION_NAME || "muster" };
  const profile = readProfile(env);
  if (LOGIN_KEYS.some((key) => profile.settings?.[key])) return { way: "profile", profile };
  if (env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI || env.AWS_CONTAINER_CREDENTIALS_FULL_URI) return { way: "container" };
  return allowsInstanceMetadata(env) ? { way: "instance" } : undefined;
}

function allowsInstanceMetadata(env: Env): boolean {
  return env.AWS_EC2_METADATA_DISABLED?.toLowerCase() === "false";
}

/** Also refuses half a login, where going on to the next way could lead into another account. */
export function readCredentials(env: Env): Credentials {
  const requireBoth = (given: string, other: string): void => {
    if (env[given] && !env[other]) throw badInput(`${given} is set, but ${other} is not. Set both, or neither.`);
  };
  requireBoth("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY");
  requireBoth("AWS_SECRET_ACCESS_KEY", "AWS_ACCESS_KEY_ID");
  if (!env.AWS_ACCESS_KEY_ID) requireBoth("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN");
  const { name, settings, configFile, credentialsFile } = readProfile(env);
  if (name !== "default" && !settings)
    throw badInput(`The AWS profile ${name} is neither in ${configFile} nor in ${credentialsFile}. Check AWS_PROFILE.`);
  const credentials = findCredentials(env);
  if (
    credentials?.way === "profile" &&
    settings?.credential_source === "Ec2InstanceMetadata" &&
    !allowsInstanceMetadata(env)
  )
    throw badInput(
      `The AWS profile ${name} uses this machine's own role. To allow that, set AWS_EC2_METADATA_DISABLED=false.`,
    );
  if (credentials) return credentials;
  throw badInput(
    "Found no AWS credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or " +
      "AWS_WEB_IDENTITY_TOKEN_FILE and AWS_ROLE_ARN; or AWS_EC2_METADATA_DISABLED=false for this machine's own role. " +
      "To try without an account: muster sandbox exec --aws -- <command>",
  );
}

/** What an SDK client takes as its credentials. Those that expire renew themselves. `sts` is for assuming a role. */
export function sdkCredentials(credentials: Credentials, env: Env, sts: object): STSClientConfig["credentials"] {
  if (credentials.way === "keys") {
    const { accessKeyId, secretAccessKey, sessionToken } = credentials;
    return { accessKeyId, secretAccessKey, sessionToken };
  }
  const providers = require("@aws-sdk/credential-providers") as typeof import("@aws-sdk/credential-providers");
  switch (credentials.way) {
    case "webIdentity": {
      const { tokenFile: webIdentityTokenFile, roleArn, sessionName: roleSessionName } = credentials;
      return providers.fromTokenFile({ webIdentityTokenFile, roleArn, roleSessionName, clientConfig: sts });
    }
    case "profile": {
      const { name: profile, configFile: configFilepath, credentialsFile: filepath } = credentials.profile;
      return providers.fromIni({ profile, configFilepath, filepath, clientConfig: sts });
    }
    case "container":
      return providers.fromHttp({
        awsContainerCredentialsRelativeUri: env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI,
        awsContainerCredentialsFullUri: env.AWS_CONTAINER_CREDENTIALS_FULL_URI,
        awsContainerAuthorizationToken: env.AWS_CONTAINER_AUTHORIZATION_TOKEN,
        awsContainerAuthorizationTokenFile: env.AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE,
      });
    case "instance":
      return providers.fromInstanceMetadata({ ec2MetadataV1Disabled: true });
  }
}
