import ipaddr from "ipaddr.js";
import { badInput } from "../../../../lib/errors";
import type { KubeClient } from "../../../../lib/kube/client";
import { collectionPath } from "../../../../lib/kube/objects";
import { listAt, numberAt, textAt, textsAt, valueAt } from "../../../cluster/assets/values";

/** The addresses that a cluster takes for itself. Its nodes cannot reach anything else that lies in them. */
export interface ClusterRanges {
  pod: string[];
  service: string[];
  /** These two are OVN-Kubernetes' own. */
  join?: string;
  genevePort?: number;
}

interface HostRanges extends ClusterRanges {
  /** The host is OpenShift, and this account may not read how it is set up. */
  isAssumed?: boolean;
}

const OVN = "OVNKubernetes";
const OPENSHIFT_DEFAULTS = {
  pod: ["10.128.0.0/14"],
  service: ["172.30.0.0/16"],
  join: "100.64.0.0/16",
  genevePort: 6081,
};
const OPERATOR_API = "/apis/operator.openshift.io/v1";

/** What OVN-Kubernetes uses. Each of `settings` may have an `ovnKubernetesConfig`, and the first that says counts. */
export function overlayOf(type: string = OVN, ...settings: unknown[]): Pick<ClusterRanges, "join" | "genevePort"> {
  if (type !== OVN) return {};
  const configs = settings.map((it) => valueAt(it, "ovnKubernetesConfig"));
  const joins = configs.map((it) => textAt(it, "ipv4.internalJoinSubnet") ?? textAt(it, "v4InternalSubnet"));
  return {
    join: joins.find(Boolean) ?? OPENSHIFT_DEFAULTS.join,
    genevePort: configs.map((it) => numberAt(it, "genevePort")).find(Boolean) ?? OPENSHIFT_DEFAULTS.genevePort,
  };
}

/** Refuses a cluster whose ranges are known to be those of the cluster that will run its VMs. It writes nothing. */
export async function requireOwnRanges(client: KubeClient, namespace: string, guest: ClusterRanges): Promise<void> {
  const host = (await openShiftRanges(client)) ?? (await kubernetesRanges(client, namespace));
  const lines = collisions(guest, host);
  if (lines.length === 0) return;
  const assumed =
    "Those are OpenShift's defaults. If the host has others, let this account get networks.operator.openshift.io.";
  throw badInput(
    [
      "The network of the assets collides with that of the cluster that would run the VMs. Nothing was created.",
      ...lines.map((line) => `  ${line}`),
      "Create the assets again with other values, as in docs/kubevirt-clusters.md.",
      ...(host.isAssumed ? [assumed] : []),
    ].join("\n"),
  );
}

function collisions(guest: ClusterRanges, host: ClusterRanges): string[] {
  const named = ({ pod, service, join }: ClusterRanges): { name: string; cidr: string }[] => [
    ...pod.map((cidr) => ({ name: "clusterNetwork", cidr })),
    ...service.map((cidr) => ({ name: "serviceNetwork", cidr })),
    ...(join ? [{ name: "internalJoinSubnet", cidr: join }] : []),
  ];
  const lines = named(guest).flatMap((own) => {
    const other = named(host).find(({ cidr }) => overlaps(own.cidr, cidr));
    return other ? [`${own.name} ${own.cidr} overlaps ${other.cidr} of the host's ${other.name}`] : [];
  });
  const isSamePort = guest.genevePort !== undefined && guest.genevePort === host.genevePort;
  return isSamePort ? [...lines, `genevePort ${guest.genevePort} is the host's too`] : lines;
}

/** Either may be IPv6, and what is no range overlaps nothing. */
function overlaps(a: string, b: string): boolean {
  if (!ipaddr.isValidCIDR(a) || !ipaddr.isValidCIDR(b)) return false;
  const [[first, firstLength], [second, secondLength]] = [ipaddr.parseCIDR(a), ipaddr.parseCIDR(b)];
  return first.kind() === second.kind() && first.match(second, Math.min(firstLength, secondLength));
}

function ifAllowed(client: KubeClient, path: string): Promise<unknown> {
  return client.request("GET", path, { tolerate: [403, 404] });
}

/** Undefined if the host is no OpenShift. Discovery tells that without any right. */
async function openShiftRanges(client: KubeClient): Promise<HostRanges | undefined> {
  const read = async (api: string): Promise<{ network: unknown } | undefined> =>
    textsAt(await ifAllowed(client, api), "resources", "name").includes("networks")
      ? { network: await ifAllowed(client, `${api}/networks/cluster`) }
      : undefined;
  const [operator, config] = await Promise.all([OPERATOR_API, "/apis/config.openshift.io/v1"].map(read));
  if (!operator && !config) return undefined;
  const spec = valueAt(operator?.network ?? config?.network, "spec");
  if (!spec) return { ...OPENSHIFT_DEFAULTS, isAssumed: true };
  const defaultNetwork = valueAt(spec, "defaultNetwork");
  return {
    pod: textsAt(spec, "clusterNetwork", "cidr"),
    service: textsAt(spec, "serviceNetwork"),
    ...overlayOf(textAt(defaultNetwork, "type") ?? textAt(spec, "networkType"), defaultNetwork),
  };
}

/** Any account that may create a Service learns one address of their range from a dry run. */
async function kubernetesRanges(client: KubeClient, namespace: string): Promise<HostRanges> {
  const body = { metadata: { generateName: "muster-" }, spec: { ports: [{ port: 443 }] } };
  const dryRun = `${collectionPath("v1", "services", namespace)}?dryRun=All`;
  const [nodes, declared, probe] = await Promise.all([
    ifAllowed(client, "/api/v1/nodes?limit=100"),
    ifAllowed(client, "/apis/networking.k8s.io/v1/servicecidrs"),
    client.request("POST", dryRun, { body, tolerate: [400, 403, 404, 422] }),
  ]);
  const inItems = (list: unknown, path: string): string[] => listAt(list, "items").flatMap((it) => textsAt(it, path));
  const probed = textsAt(probe, "spec.clusterIPs").map((address) => `${address}/${address.includes(":") ? 128 : 32}`);
  return { pod: inItems(nodes, "spec.podCIDRs"), service: [...inItems(declared, "spec.cidrs"), ...probed] };
}
