import { homedir } from "node:os";
import { delimiter, resolve } from "node:path";
import type { Env } from "./process";

/**
 * The variables that name a file or a folder to the engine or its plugins. They are not listed by platform, since a state
 * backend or a kubeconfig's login command may read those of any cloud.
 */
const PATHS = [
  ...["PULUMI_CONFIG_PASSPHRASE_FILE", "PULUMI_HOME", "MUSTER_CACHE_DIR", "TMPDIR", "HOME"],
  ...["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"],
  ...["ARM_OIDC_TOKEN_FILE_PATH", "ARM_CLIENT_CERTIFICATE_PATH", "AZURE_CONFIG_DIR", "AZURE_FEDERATED_TOKEN_FILE"],
  ...["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CA_BUNDLE"],
  ...["GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG", "DOCKER_CONFIG"],
  ...["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "HELM_REGISTRY_CONFIG", "HELM_REPOSITORY_CONFIG"],
];
const PATH_LISTS = ["KUBECONFIG", "PATH", "SSL_CERT_DIR"];

/** `env` for a program that runs in another folder, where a relative path would mean something else. */
export function withAbsolutePaths(env: Env): Env {
  const result = { ...env };
  for (const name of PATHS) result[name] &&= absolutePath(result[name]);
  for (const name of PATH_LISTS.filter((it) => !isKubeconfigText(env[it] ?? "")))
    result[name] &&= result[name].split(delimiter).filter(Boolean).map(absolutePath).join(delimiter);
  return result;
}

/** KUBECONFIG and the provider's setting may hold the file's text in place of paths. */
export function isKubeconfigText(value: string): boolean {
  return /^\s*\{|\n./.test(value);
}

export function absolutePath(path: string): string {
  return resolve(path.replace(/^~(?=\/|$)/, homedir()));
}
