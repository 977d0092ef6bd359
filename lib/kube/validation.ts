import type { Fault } from "../faults";
import { isProxyUrl, NOT_A_PROXY } from "../proxy";
import type { Cluster, Exec, User } from "./kubeconfig-file";
import { serverOf } from "./server-url";

// What kubectl refuses in the entries that it uses. The provider refuses it too, but only once an update has begun.

export const EXEC_V1 = "client.authentication.k8s.io/v1";
const EXEC_V1BETA1 = "client.authentication.k8s.io/v1beta1";
const INTERACTIVE_MODES = ["Never", "IfAvailable", "Always"];
const REMOVED_PROVIDERS: Record<string, string> = { gcp: "gke-gcloud-auth-plugin", azure: "kubelogin" };

/** Whether it is broken, the key that it is about, and what to say. */
type Rule = [isBroken: unknown, key: string, message: string];

function firstBroken(rules: Rule[], ...parents: string[]): Fault | undefined {
  const rule = rules.find(([isBroken]) => isBroken);
  return rule && { path: [...parents, ...rule[1].split(".")], message: rule[2] };
}

function oneOf<T>(entry: T, a: keyof T & string, b: keyof T & string): Rule {
  return [entry[a] && entry[b], a, `cannot be used together with ${b}; remove one of them`];
}

export function clusterFault(cluster: Cluster): Fault | undefined {
  const [{ url }, proxy] = [serverOf(cluster), cluster["proxy-url"]];
  const isUrl = /^https?:\/\/[^/\s][^\s]*$/.test(url) && URL.canParse(url);
  const hasPathButNoScheme = isUrl && !cluster.server.includes("://") && new URL(url).pathname !== "/";
  const tlsRules = [
    oneOf(cluster, "insecure-skip-tls-verify", "certificate-authority"),
    oneOf(cluster, "insecure-skip-tls-verify", "certificate-authority-data"),
  ];
  return firstBroken([
    [!isUrl || hasPathButNoScheme, "server", "must be a URL such as https://api.example.com:6443"],
    [proxy && (!isProxyUrl(proxy) || /^socks5h:/i.test(proxy)), "proxy-url", NOT_A_PROXY],
    oneOf(cluster, "certificate-authority", "certificate-authority-data"),
    ...(url.startsWith("https:") ? tlsRules : []),
  ]);
}

export function userFault(user: User): Fault | undefined {
  const hasCertificate = user["client-certificate"] || user["client-certificate-data"];
  const hasKey = user["client-key"] || user["client-key-data"];
  const impersonates = user["as-uid"] || user["as-groups"]?.length || Object.keys(user["as-user-extra"] ?? {}).length;
  const fault = firstBroken([
    oneOf(user, "token", "username"),
    oneOf(user, "token", "password"),
    oneOf(user, "tokenFile", "username"),
    oneOf(user, "exec", "auth-provider"),
    oneOf(user, "client-certificate", "client-certificate-data"),
    ...(hasCertificate ? [oneOf(user, "client-key", "client-key-data")] : []),
    [hasCertificate && !hasKey, "client-key", "is missing; a client certificate needs it, or client-key-data"],
    [impersonates && !user.as, "as", "is missing; as-uid, as-groups and as-user-extra need a user to act as"],
  ]);
  return (
    fault ?? (user.exec && execFault(user.exec)) ?? (user["auth-provider"] && providerFault(user["auth-provider"]))
  );
}

function execFault({ command, apiVersion, interactiveMode, env = [] }: Exec): Fault | undefined {
  const mode = interactiveMode || (apiVersion === EXEC_V1BETA1 ? "IfAvailable" : "");
  const rules: Rule[] = [
    [!command, "command", "is missing"],
    [![EXEC_V1, EXEC_V1BETA1].includes(apiVersion), "apiVersion", `must be ${EXEC_V1} or ${EXEC_V1BETA1}`],
    [!INTERACTIVE_MODES.includes(mode), "interactiveMode", `must be one of ${INTERACTIVE_MODES.join(", ")}`],
    [env.some(({ name }) => !name), "env", "has a variable without a name"],
  ];
  return firstBroken(rules, "exec");
}

function providerFault({ name = "", config = {} }: NonNullable<User["auth-provider"]>): Fault | undefined {
  const successor = Object.hasOwn(REMOVED_PROVIDERS, name) && REMOVED_PROVIDERS[name];
  const rules: Rule[] = [
    [successor, "name", `kubectl no longer has the provider ${name}; use the login command ${successor} under exec`],
    [name !== "oidc", "name", "must be oidc; for any other login, use a command under exec"],
    [!config["idp-issuer-url"], "config.idp-issuer-url", "is missing"],
    [!config["client-id"], "config.client-id", "is missing"],
  ];
  return firstBroken(rules, "auth-provider");
}
