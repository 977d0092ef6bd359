import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { parseDocument } from "yaml";
import { MusterError } from "../errors";
import type { Env } from "../process";
import { findAliasFault, lineAt, toData } from "../yaml";

/** The Kubernetes provider's settings of the same names. All empty means the ambient cluster. */
export interface KubeSource {
  /** A path, or the file's text. */
  kubeconfig?: string;
  context?: string;
  cluster?: string;
}

export interface Cluster {
  server: string;
  "certificate-authority"?: string;
  "certificate-authority-data"?: string;
  "insecure-skip-tls-verify"?: boolean;
  "tls-server-name"?: string;
  "proxy-url"?: string;
}

export interface User {
  token?: string;
  tokenFile?: string;
  as?: string;
  "as-groups"?: string[];
  "client-certificate"?: string;
  "client-certificate-data"?: string;
  "client-key"?: string;
  "client-key-data"?: string;
  "auth-provider"?: { config?: { "id-token"?: string } };
  exec?: { apiVersion: string; command: string; args?: string[]; env?: { name: string; value: string }[] };
}

export interface KubeContext {
  cluster: Cluster;
  user: User;
  namespace?: string;
}

interface Kubeconfig {
  "current-context"?: string;
  contexts?: { name: string; context: { cluster: string; user?: string; namespace?: string } }[];
  clusters?: { name: string; cluster: Cluster }[];
  users?: { name: string; user?: User }[];
}

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Finds the cluster as kubectl does: the files of KUBECONFIG merged, else ~/.kube/config, else the pod's account. */
export function loadContext(source: KubeSource, env: Env): KubeContext | undefined {
  const configs = readConfigs(source.kubeconfig || env.KUBECONFIG || join(homedir(), ".kube", "config"));
  const name = source.context || configs.find((config) => config["current-context"])?.["current-context"];
  if (!name) return podContext(env);

  const context = configs.flatMap((config) => config.contexts ?? []).find((entry) => entry.name === name)?.context;
  const clusterName = source.cluster || context?.cluster;
  const cluster = configs.flatMap((config) => config.clusters ?? []).find((entry) => entry.name === clusterName);
  if (!context || !cluster) {
    throw new MusterError(`The kubeconfig has no cluster for the context "${name}". See: kubectl config get-contexts`);
  }
  const user = configs.flatMap((config) => config.users ?? []).find((entry) => entry.name === context.user)?.user;
  return { cluster: cluster.cluster, user: user ?? {}, namespace: context.namespace };
}

function readConfigs(pathsOrText: string): Kubeconfig[] {
  if (/^\s*\{|\n./.test(pathsOrText)) return [parseConfig(pathsOrText, "The kubeconfig", ".")];
  return pathsOrText
    .split(delimiter)
    .map((path) => path.replace(/^~(?=\/)/, homedir()))
    .filter((path) => existsSync(path))
    .map((path) => parseConfig(readFileSync(path, "utf8"), path, dirname(path)));
}

function parseConfig(text: string, origin: string, folder: string): Kubeconfig {
  // Without prettyErrors, so that no line with a token is quoted.
  const document = parseDocument(text, { prettyErrors: false, uniqueKeys: false });
  const [error] = document.errors;
  const fault = error ? { offset: error.pos[0], problem: error.message } : findAliasFault(document);
  if (fault) throw new MusterError(`${origin} is not valid YAML: line ${lineAt(text, fault.offset)}: ${fault.problem}`);
  const isPath = (key: unknown, value: string): boolean =>
    key === "command"
      ? value.includes("/")
      : ["certificate-authority", "client-certificate", "client-key", "tokenFile"].includes(String(key));
  const reviver = (key: unknown, value: unknown): unknown =>
    typeof value === "string" && value && isPath(key, value) ? resolve(folder, value) : value;
  return toData(document, reviver) ?? {};
}

function podContext({ KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port }: Env): KubeContext | undefined {
  if (!host || !port || !existsSync(`${SERVICE_ACCOUNT}/token`)) return undefined;
  return {
    cluster: {
      server: `https://${host.includes(":") ? `[${host}]` : host}:${port}`,
      "certificate-authority": `${SERVICE_ACCOUNT}/ca.crt`,
    },
    user: { tokenFile: `${SERVICE_ACCOUNT}/token` },
    namespace: readFileSync(`${SERVICE_ACCOUNT}/namespace`, "utf8").trim(),
  };
}
