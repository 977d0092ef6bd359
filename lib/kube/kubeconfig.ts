import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { MusterError } from "../errors";
import type { Path } from "../faults";
import { absolutePath, isKubeconfigText } from "../path-variables";
import type { Env } from "../process";
import { parseKubeconfig, readKubeconfig, type Cluster, type KubeconfigFile, type User } from "./kubeconfig-file";
import { serverOf } from "./server-url";
import { clusterFault, userFault } from "./validation";

export type { Cluster, User };

/** The Kubernetes provider's settings of the same names. All empty means the ambient cluster. */
export interface KubeSource {
  /** A path, or the file's text. */
  kubeconfig?: string;
  context?: string;
  cluster?: string;
}

export interface KubeContext {
  cluster: Cluster;
  user: User;
  namespace?: string;
  /** Where the user is written, if it has an auth provider, whose new tokens go back there. */
  userEntry?: { path: string; name: string };
}

/** A context of a kubeconfig, or the pod's account, which has no names. */
export interface Selection {
  context: KubeContext;
  names?: { context: string; cluster: string };
  /** Where its cluster and its user are written. */
  places?: Partial<Record<"cluster" | "user", { file: KubeconfigFile; place: Path }>>;
}

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Finds the cluster as kubectl does: the files of KUBECONFIG merged, else ~/.kube/config, else the pod's account. */
export function loadContext(source: KubeSource, env: Env): KubeContext | undefined {
  return select(readFiles(source, env), source, env)?.context;
}

/** The same for one who connects: it throws what kubectl would refuse, and has only the credentials that it would send. */
export function selectUsable(source: KubeSource, env: Env): Selection {
  const files = readFiles(source, env);
  const selection = select(files, source, env);
  if (!selection) {
    const hasContexts = files.some(({ config }) => config.contexts?.length);
    const fix = hasContexts
      ? "The kubeconfig has no current context. Choose one: kubectl config use-context <name>"
      : "Set KUBECONFIG, or try without one: muster sandbox exec -- <command>";
    throw new MusterError(`Found no Kubernetes cluster. ${fix}`);
  }
  const { context, places } = selection;
  const faults = [
    [places?.cluster, clusterFault(context.cluster)],
    [places?.user, userFault(context.user)],
  ] as const;
  for (const [at, fault] of faults) if (at && fault) throw at.file.fault([...at.place, ...fault.path], fault.message);
  const isCleartext = serverOf(context.cluster).url.startsWith("http:");
  return isCleartext ? { ...selection, context: { ...context, user: impersonationOf(context.user) } } : selection;
}

/** The user without any credentials. */
export function impersonationOf(user: User): User {
  return Object.fromEntries(Object.entries(user).filter(([key]) => /^as(-|$)/.test(key)));
}

/** The files that are read, as absolute paths. There are none if the kubeconfig is given as text. */
export function kubeconfigPaths(source: KubeSource, env: Env): string[] {
  const given = pathsOrText(source, env);
  return isKubeconfigText(given) ? [] : given.split(delimiter).filter(Boolean).map(absolutePath).filter(existsSync);
}

function pathsOrText({ kubeconfig }: KubeSource, env: Env): string {
  return kubeconfig || env.KUBECONFIG || join(env.HOME || homedir(), ".kube", "config");
}

function readFiles(source: KubeSource, env: Env): KubeconfigFile[] {
  const given = pathsOrText(source, env);
  return isKubeconfigText(given) ? [parseKubeconfig(given)] : kubeconfigPaths(source, env).map(readKubeconfig);
}

function select(files: KubeconfigFile[], source: KubeSource, env: Env): Selection | undefined {
  const name = source.context || files.map(({ config }) => config["current-context"]).find(Boolean);
  if (!name) return podAccount(env);

  const context = findEntry(files, "contexts", name);
  const { cluster: ownCluster, user: userName = "", namespace } = context?.entry.context ?? {};
  const clusterName = source.cluster || ownCluster || "";
  const cluster = findEntry(files, "clusters", clusterName);
  // In a pod, `kubectl config set-context --namespace` leaves a context that has nothing else.
  const pod = context && !cluster && !clusterName && podAccount(env, namespace);
  if (pod) return pod;
  if (!context || !cluster) {
    throw new MusterError(`The kubeconfig has no cluster for the context "${name}". See: kubectl config get-contexts`);
  }
  const user = findEntry(files, "users", userName);
  const path = user?.entry.user?.["auth-provider"] && user.file.path;
  return {
    context: {
      cluster: cluster.entry.cluster ?? { server: "" },
      user: user?.entry.user ?? {},
      namespace: namespace || undefined,
      ...(path && { userEntry: { path, name: userName } }),
    },
    names: { context: name, cluster: clusterName },
    places: {
      cluster: { file: cluster.file, place: ["clusters", cluster.index, "cluster"] },
      user: user && { file: user.file, place: ["users", user.index, "user"] },
    },
  };
}

/** The first file that has the name gives the whole entry. */
function findEntry<List extends "contexts" | "clusters" | "users">(
  files: KubeconfigFile[],
  list: List,
  name: string,
): { file: KubeconfigFile; index: number; entry: NonNullable<KubeconfigFile["config"][List]>[number] } | undefined {
  for (const file of files) {
    const index = file.config[list]?.findIndex((entry) => (entry.name ?? "") === name) ?? -1;
    if (index >= 0) return { file, index, entry: file.config[list]![index]! };
  }
  return undefined;
}

function podAccount(env: Env, namespace?: string): Selection | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const mounted = (name: string): string | undefined =>
    existsSync(`${SERVICE_ACCOUNT}/${name}`) ? `${SERVICE_ACCOUNT}/${name}` : undefined;
  if (!host || !port || !mounted("token")) return undefined;
  const namespaceFile = mounted("namespace");
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  return {
    context: {
      cluster: { server, "certificate-authority": mounted("ca.crt") },
      user: { tokenFile: mounted("token") },
      namespace: namespace || (namespaceFile && readFileSync(namespaceFile, "utf8").trim()),
    },
  };
}
