import { delimiter } from "node:path";
import { kubeconfigPaths, selectUsable, type KubeSource } from "../../../../lib/kube/kubeconfig";
import type { Env } from "../../../../lib/process";

/**
 * The same cluster and account for a later process, in another folder and after `kubectl config use-context`. It holds
 * no secret: where the kubeconfig is given as text, or there is none, that process must find one in its environment.
 */
export function pinnedSource(source: KubeSource, env: Env): KubeSource {
  return {
    kubeconfig: kubeconfigPaths(source, env).join(delimiter),
    context: selectUsable(source, env).names?.context,
    cluster: source.cluster,
  };
}
