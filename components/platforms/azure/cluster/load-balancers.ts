import { interpolate, type Input, type Output, type Resource } from "@pulumi/pulumi";
import { API_PORT, MACHINE_CONFIG_PORT } from "../../../cluster/identity";
import type { AzureResource } from "./renderer";
import type { StageScope } from "./scope";
import { createPublicIp } from "./subnets";

export interface LoadBalancers {
  internal: AzureResource<"LoadBalancer">;
  public?: AzureResource<"LoadBalancer">;
  publicIp?: AzureResource<"PublicIPAddress">;
  /** The backend pools that every machine joins. */
  pools: Output<string>[];
}

interface LoadBalancerArgs {
  name: string;
  frontend: { name: string } & ({ subnet: { id: Input<string> } } | { publicIPAddress: { id: Input<string> } });
  services: (typeof API)[];
  isOutboundOnly?: boolean;
  dependsOn?: Resource;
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

export function createLoadBalancers(
  scope: StageScope,
  masterSubnet: Input<string>,
  lastSubnet?: Resource,
): LoadBalancers {
  const { infraId, plan } = scope;
  const { isPrivate, outboundType } = plan.network;
  const internal = createLoadBalancer(scope, "internal-lb", {
    name: `${infraId}-internal`,
    frontend: { name: "internal-lb-ip-v4", subnet: { id: masterSubnet } },
    services: [API, MACHINE_CONFIG],
    dependsOn: lastSubnet,
  });
  const pool = (balancer: AzureResource<"LoadBalancer">): Output<string> =>
    interpolate`${balancer.id}/backendAddressPools/${infraId}`;
  // Behind a Standard internal balancer, machines reach the internet only through a public one or the user's routes.
  const needsOutbound = plan.profile.standardLoadBalancers && outboundType !== "UserDefinedRouting";
  if (isPrivate && !needsOutbound && !plan.needs.publicLoadBalancer) return { internal, pools: [pool(internal)] };

  const publicIp = createPublicIp(scope, "public-ip", `${infraId}-pip-v4`, infraId);
  const external = createLoadBalancer(scope, "public-lb", {
    name: infraId,
    frontend: { name: "public-lb-ip-v4", publicIPAddress: { id: publicIp.id } },
    services: isPrivate ? [] : [API],
    isOutboundOnly: isPrivate && needsOutbound,
  });
  return { internal, public: external, publicIp, pools: [pool(internal), pool(external)] };
}

function createLoadBalancer(scope: StageScope, key: string, given: LoadBalancerArgs): AzureResource<"LoadBalancer"> {
  const { name, frontend, services, isOutboundOnly, dependsOn } = given;
  const isStandard = scope.plan.profile.standardLoadBalancers;
  const part = (path: string): { id: Input<string> } => ({
    id: scope.id(`Microsoft.Network/loadBalancers/${name}/${path}`),
  });
  const frontendIPConfiguration = part(`frontendIPConfigurations/${frontend.name}`);
  const backendAddressPool = part(`backendAddressPools/${scope.infraId}`);
  const outboundRule = {
    name: "outbound-rule-v4",
    protocol: "All",
    frontendIPConfigurations: [frontendIPConfiguration],
    backendAddressPool,
  };
  const args = {
    ...scope.commonArgs,
    loadBalancerName: name,
    sku: isStandard ? { name: "Standard" } : undefined,
    frontendIPConfigurations: [{ ...frontend, privateIPAllocationMethod: "Dynamic" }],
    backendAddressPools: [{ name: scope.infraId }],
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
  return scope.add("LoadBalancer", key, args, { dependsOn, ignoreChanges: CLUSTER_EDITS });
}
