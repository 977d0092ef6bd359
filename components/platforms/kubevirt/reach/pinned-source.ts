import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { parseDocument } from "yaml";
import type { KubeSource } from "../../../../lib/kube/kubeconfig";
import { absolutePath } from "../../../../lib/path-variables";
import type { Env } from "../../../../lib/process";

/**
 * The same cluster and account for a later process, in another folder and after `kubectl config use-context`. It holds
 * no secret: where the kubeconfig is given as text, or there is none, that process must find one in its environment.
 */
export function pinnedSource({ kubeconfig, context, cluster }: KubeSource, env: Env): KubeSource {
  const given = kubeconfig || env.KUBECONFIG || join(homedir(), ".kube", "config");
  if (/^\s*\{|\n./.test(given)) return { context, cluster };
  const files = given.split(delimiter).filter(Boolean).map(absolutePath).filter(existsSync);
  return { kubeconfig: files.join(delimiter), context: context || files.map(currentContext).find(Boolean), cluster };
}

function currentContext(file: string): string | undefined {
  const document = parseDocument(readFileSync(file, "utf8"), { uniqueKeys: false });
  const name = document.get("current-context") as string | number | null | undefined;
  return name?.toString();
}
