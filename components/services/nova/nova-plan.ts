import { quote, type Report } from "../../../lib/faults";
import { checkDnsName, isDnsName, under } from "../../../lib/checks";
import { combine } from "../helm/combine";
import type { IngressSettings } from "../helm/ingress";
import type { ReleaseSettings } from "../helm/plan";
import type { Data } from "../../../lib/merge";
import { isLabelKey } from "../../../lib/names";
import type { Flavor } from "./flavor";
import { builtInValues, ENDPOINTS, migrationKey, type Endpoint } from "./nova-values";

export type NovaIngressOptions = Pick<IngressSettings, "className" | "tlsSecret" | "clusterIssuer" | "annotations">;

/** What stands here applies to both Ingresses, unless `api` or `novnc` has its own. Annotations are merged. */
export interface NovaIngress extends NovaIngressOptions {
  api?: NovaIngressOptions;
  novnc?: NovaIngressOptions;
}

export interface NovaSettings extends ReleaseSettings {
  /** Gives the public hosts `compute.<domain>` and `vnc.<domain>`, unless the values' `endpoints` name others. */
  domain?: string;
  /** Merged over muster's own, as by Ansible's recursive `combine`. */
  values?: Data;
  /** The key with which compute nodes log in to each other, for resizing and cold migration. Default: none. */
  ssh?: { privateKey?: string };
  /** `false` for no Ingresses. */
  ingress?: NovaIngress | false;
  flavors?: Flavor[];
  /** The cloud in clouds.yaml that gets the flavors. Default: OS_CLOUD, else the OS_* variables. */
  cloud?: string;
  /** Also create a KubeVirt instancetype for each flavor. Default: false. */
  instancetypes?: boolean;
}

export interface NovaPlan {
  values: Data;
  sshPublicKey?: string;
  ingresses: Partial<Record<Endpoint, IngressSettings>>;
}

export const API_DEPLOYMENT = "nova-api-osapi";

/** A console stays open for longer than nginx's minute. */
const CONSOLE_ANNOTATIONS = {
  "nginx.ingress.kubernetes.io/proxy-read-timeout": "3600",
  "nginx.ingress.kubernetes.io/proxy-send-timeout": "3600",
};

export function novaRelease(settings: ReleaseSettings): ReleaseSettings & { name: string; namespace: string } {
  const { chart, repository, version, fluxRelease, timeout } = settings;
  const { name = "nova", namespace = "openstack", immutableJobs = ["nova-bootstrap", "nova-cell-setup"] } = settings;
  return { name, namespace, chart, repository, version, immutableJobs, fluxRelease, timeout };
}

export function ingressName(endpoint: Endpoint): string {
  return ENDPOINTS[endpoint].key.replaceAll("_", "-");
}

export function exposedEndpoints({ ingress }: Pick<NovaSettings, "ingress">): Endpoint[] {
  return ingress === false ? [] : (Object.keys(ENDPOINTS) as Endpoint[]);
}

/** The values and the Ingresses. The plan is sound only if nothing was reported. */
export function planNova(
  settings: Pick<NovaSettings, "domain" | "values" | "ssh" | "ingress">,
  report: Report,
): NovaPlan {
  const { domain, ssh } = settings;
  const shared = settings.ingress || {};
  checkDnsName(domain, ["domain"], report);
  checkIngress(shared, under(["ingress"], report));
  const key = ssh?.privateKey === undefined ? undefined : migrationKey(ssh.privateKey, report);
  const values = combine(builtInValues(domain, key), settings.values);

  const ingresses = exposedEndpoints(settings).map((endpoint): [Endpoint, IngressSettings] => {
    const own = shared[endpoint] ?? {};
    checkIngress(own, under(["ingress", endpoint], report));
    const builtIn = { annotations: endpoint === "novnc" ? CONSOLE_ANNOTATIONS : {} };
    const { className, tlsSecret, clusterIssuer, annotations }: NovaIngressOptions = combine(
      builtIn,
      { ...shared },
      own,
    );
    const { service, port } = ENDPOINTS[endpoint];
    const host = publicHost(values, endpoint, domain, report);
    return [endpoint, { host, service, port, className, tlsSecret, clusterIssuer, annotations }];
  });
  return { values, sshPublicKey: key?.publicKey, ingresses: Object.fromEntries(ingresses) };
}

/** From the merged values, so that an Ingress always answers for the host that the chart registers in Keystone. */
function publicHost(values: Data, endpoint: Endpoint, domain: string | undefined, report: Report): string {
  const path = ["endpoints", ENDPOINTS[endpoint].key, "host_fqdn_override", "public"];
  const override = path.reduce<unknown>((node, key) => (node as Data | undefined)?.[key], values);
  const host = typeof override === "string" ? override : (override as Data | undefined)?.host;
  if (host === undefined && domain === undefined) {
    report(
      ["domain"],
      "is missing; the Ingresses need hosts. Set it, such as to cloud.example.org, or set ingress: false",
    );
  } else if (typeof host !== "string" || (!isDnsName(host) && !host.endsWith(`.${domain}`))) {
    report(["values", ...path, "host"], `${quote(host)} is not a host name, and the Ingress needs one`);
  }
  return host as string;
}

function checkIngress(options: NovaIngressOptions, report: Report): void {
  for (const key of ["className", "tlsSecret", "clusterIssuer"] as const) checkDnsName(options[key], [key], report);
  for (const key of Object.keys(options.annotations ?? {}).filter((it) => !isLabelKey(it))) {
    report(["annotations", key], "is not an annotation's key; write one such as example.org/name");
  }
}
