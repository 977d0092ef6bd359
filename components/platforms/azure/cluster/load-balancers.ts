import { interpolate, type Input, type Output } from "@pulumi/pulumi";
import { API_PORT, MACHINE_CONFIG_PORT } from "../../../cluster/identity";
import type { Made } from "./renderer";
import type { Site } from "./site";
import { createPublicIp } from "./subnets";

export interface LoadBalancers {
  internal: Made<"LoadBalancer">;
  public?: Made<"LoadBalancer">;
  publicIp?: Made<"PublicIPAddress">;
  /** The backend pools that every machine joins. */
  pools: Output<string>[];
}

interface Layout {
  name: string;
  frontend: { name: string } & ({ subnet: { id: Input<string> } } | { publicIPAddress: { id: Input<string> } });
  services: (typeof API)[];
  isOutboundOnly?: boolean;
}

const API = { name: "api-internal", port: API_PORT, healthPath: "/readyz" };
const MACHINE_CONFIG = { name: "sint", port: MACHINE_CONFIG_PORT, healthPath: "/healthz" };

/** The running cluster adds to these lists. Any update, even of tags, would write muster's lists over them. */
const CLUSTER_EDITS = [
  "frontendIPConfigurations",
  "backendAddressPools",
  "loadBalancingRules",
  "probes",
  "outboundRules",
  "tags",
];

export function createLoadBalancers(site: Site, masterSubnet: Input<string>): LoadBalancers {
  const { infraId, plan } = site;
  const { isPrivate, outboundType } = plan.network;
  const internal = createLoadBalancer(site, "internal-lb", {
    name: `${infraId}-internal`,
    frontend: { name: "internal-lb-ip-v4", subnet: { id: masterSubnet } },
    services: [API, MACHINE_CONFIG],
  });
  const pool = (balancer: Made<"LoadBalancer">): Output<string> =>
    interpolate`${balancer.id}/backendAddressPools/${infraId}`;
  // Behind a Standard internal balancer, machines have no way out but a public one or the user's routes.
  const needsWayOut = plan.profile.standardLoadBalancers && outboundType !== "UserDefinedRouting";
  if (isPrivate && !needsWayOut) return { internal, pools: [pool(internal)] };

  const publicIp = createPublicIp(site, "public-ip", `${infraId}-pip-v4`, infraId);
  const external = createLoadBalancer(site, "public-lb", {
    name: infraId,
    frontend: { name: "public-lb-ip-v4", publicIPAddress: { id: publicIp.id } },
    services: isPrivate ? [] : [API],
    isOutboundOnly: isPrivate,
  });
  return { internal, public: external, publicIp, pools: [pool(internal), pool(external)] };
}

function createLoadBalancer(site: Site, key: string, layout: Layout): Made<"LoadBalancer"> {
  const { name, frontend, services, isOutboundOnly } = layout;
  const isStandard = site.plan.profile.standardLoadBalancers;
  const part = (path: string): { id: string } => ({ id: site.id(`Microsoft.Network/loadBalancers/${name}/${path}`) });
  const frontendIPConfiguration = part(`frontendIPConfigurations/${frontend.name}`);
  const backendAddressPool = part(`backendAddressPools/${site.infraId}`);
  const outboundRule = {
    name: "outbound-rule-v4",
    protocol: "All",
    frontendIPConfigurations: [frontendIPConfiguration],
    backendAddressPool,
  };
  const args = {
    ...site.placed,
    loadBalancerName: name,
    sku: isStandard ? { name: "Standard" } : undefined,
    frontendIPConfigurations: [{ ...frontend, privateIPAllocationMethod: "Dynamic" }],
    backendAddressPools: [{ name: site.infraId }],
    probes: services.map(({ name: service, port, healthPath }) => ({
      name: `${service}-probe`,
      port,
      intervalInSeconds: 5,
      numberOfProbes: 2,
      ...(isStandard ? { protocol: "Https", requestPath: healthPath, probeThreshold: 2 } : { protocol: "Tcp" }),
    })),
    loadBalancingRules: services.map(({ name: service, port }) => ({
      name: `${service}-v4`,
      protocol: "Tcp",
      frontendPort: port,
      backendPort: port,
      idleTimeoutInMinutes: 30,
      enableFloatingIP: false,
      loadDistribution: "Default",
      frontendIPConfiguration,
      backendAddressPool,
      probe: part(`probes/${service}-probe`),
    })),
    outboundRules: isOutboundOnly ? [outboundRule] : undefined,
  };
  return site.add("LoadBalancer", key, args, { ignoreChanges: CLUSTER_EDITS });
}
