import { clusterDomain, type ClusterIdentity } from "../../components/cluster/identity";
import { textAt, textsAt } from "../../components/cluster/assets/values";
import { oneLine, type Read } from "./api";
import { CLUSTER_VERSION } from "./milestones";

const CONSOLE = "/apis/config.openshift.io/v1/consoles/cluster";
const ROUTE = "/apis/route.openshift.io/v1/namespaces/openshift-console/routes/console";

/** Undefined if the install-config has left the console out. Where the cluster does not say, it is the usual URL. */
export async function findConsoleUrl(read: Read, identity: ClusterIdentity): Promise<string | undefined> {
  const [config, route, version] = await Promise.all(
    [CONSOLE, ROUTE, CLUSTER_VERSION].map((path) => read(path).catch(() => undefined)),
  );
  const has = (list: string): boolean => textsAt(version, `status.capabilities.${list}`).includes("Console");
  if (has("knownCapabilities") && !has("enabledCapabilities")) return undefined;
  const host = textAt(route, "spec.host") ?? `console-openshift-console.apps.${clusterDomain(identity)}`;
  return oneLine(textAt(config, "status.consoleURL") ?? `https://${host}`);
}
