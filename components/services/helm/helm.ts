import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, MusterError } from "../../../lib/errors";
import { findOnPath } from "../../../lib/files";
import type { KubeContext } from "../../../lib/kube/kubeconfig";
import { capture, type Env } from "../../../lib/process";
import { isRecord } from "../../../lib/merge";
import { URL_CREDENTIALS } from "./chart";

export const NO_HELM = "helm is not on PATH. Install Helm 3.13 or later, or run: muster toolchain nova";

/** Runs the `helm` program against a client's context. `values` is JSON, and reaches it on stdin. */
export async function helm(
  context: KubeContext,
  args: string[],
  values?: string,
  env: Env = process.env,
): Promise<string> {
  if (!findOnPath("helm", env.PATH)) throw new MusterError(NO_HELM);
  const folder = mkdtempSync(join(tmpdir(), "muster-helm-"));
  try {
    // The provider's settings can hold a kubeconfig's text or pick another cluster, and Helm has no flag for either.
    const KUBECONFIG = join(folder, "kubeconfig");
    writeFileSync(KUBECONFIG, JSON.stringify(kubeconfigOf(context)), { mode: 0o600 });
    const kept = Object.entries(env).filter(([name]) => !/^HELM_(KUBE|DRIVER|DEBUG)/.test(name));
    return await capture("helm", args, {
      env: { ...Object.fromEntries(kept), KUBECONFIG },
      input: values && asYaml(values),
    });
  } catch (error) {
    throw new MusterError(withoutSecrets(messageOf(error), JSON.parse(values ?? "{}")));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Helm reads JSON as YAML, which refuses some characters that JSON leaves bare, and takes others for line breaks. */
function asYaml(json: string): string {
  return json.replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function kubeconfigOf({ cluster, user }: KubeContext): object {
  return {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "muster",
    contexts: [{ name: "muster", context: { cluster: "muster", user: "muster" } }],
    clusters: [{ name: "muster", cluster }],
    users: [{ name: "muster", user }],
  };
}

/** Redacts secret values from Helm's message, since the API server quotes what it refuses, such as a Job's whole pod template. */
export function withoutSecrets(message: string, values: unknown): string {
  const secretsIn = (value: unknown, key: string): string[] => {
    if (Array.isArray(value)) return value.flatMap((item) => secretsIn(item, key));
    if (isRecord(value)) return Object.entries(value).flatMap(([name, item]) => secretsIn(item, name));
    const isSecret = typeof value === "string" && value.length > 3 && /(password|secret|token|key)s?$/i.test(key);
    return isSecret ? [value, JSON.stringify(value).slice(1, -1), Buffer.from(value).toString("base64")] : [];
  };
  return secretsIn(values, "")
    .sort((a, b) => b.length - a.length)
    .reduce((text, secret) => text.replaceAll(secret, "[redacted]"), message.replace(URL_CREDENTIALS, "[redacted]"));
}
