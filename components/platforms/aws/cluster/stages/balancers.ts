import { Listener } from "@pulumi/aws/lb/listener";
import { LoadBalancer } from "@pulumi/aws/lb/loadBalancer";
import { TargetGroup } from "@pulumi/aws/lb/targetGroup";
import { API_PORT, MACHINE_CONFIG_PORT } from "../../../../cluster/identity";
import type { StageScope } from "./scope";
import type { Placement } from "./vpc";

export interface Balancers {
  internal: LoadBalancer;
  /** Undefined for a private cluster. */
  external?: LoadBalancer;
  /** By what follows the infraID in their names. Every machine is in all of them. */
  targetGroups: Record<string, TargetGroup>;
}

const CHECKED_PATHS = { [API_PORT]: "/readyz", [MACHINE_CONFIG_PORT]: "/healthz" };

export function createBalancers(scope: StageScope, placement: Placement): Balancers {
  const targetGroups: Balancers["targetGroups"] = {};
  const create = (key: "int" | "ext", ports: Record<string, keyof typeof CHECKED_PATHS>): LoadBalancer => {
    const internal = key === "int";
    const balancer = scope.add(
      LoadBalancer,
      key,
      {
        name: `${scope.infraId}-${key}`,
        loadBalancerType: "network",
        internal,
        subnets: internal ? placement.internal : placement.external,
        enableCrossZoneLoadBalancing: true,
        tags: scope.tags(key),
      },
      { dependsOn: internal ? undefined : placement.gateway, deleteBeforeReplace: true },
    );
    for (const [name, port] of Object.entries(ports)) {
      const group = (targetGroups[name] = createTargetGroup(scope, name, port, placement));
      scope.add(Listener, `listener-${name}`, {
        loadBalancerArn: balancer.arn,
        protocol: "TCP",
        port,
        defaultActions: [{ type: "forward", targetGroupArn: group.arn }],
        tags: scope.tags(name),
      });
    }
    return balancer;
  };
  const internal = create("int", { aint: API_PORT, sint: MACHINE_CONFIG_PORT });
  return { internal, external: scope.plan.isPrivate ? undefined : create("ext", { aext: API_PORT }), targetGroups };
}

/** Targets are addresses. For instances the balancer would keep the client's address, and no node could reach itself. */
function createTargetGroup(
  scope: StageScope,
  name: string,
  port: keyof typeof CHECKED_PATHS,
  { vpcId }: Placement,
): TargetGroup {
  const thresholds = { interval: 10, healthyThreshold: 2, unhealthyThreshold: 2 };
  return scope.add(
    TargetGroup,
    `targets-${name}`,
    {
      name: `${scope.infraId}-${name}`,
      vpcId,
      protocol: "TCP",
      port,
      targetType: "ip",
      healthCheck: { protocol: "HTTPS", port: String(port), path: CHECKED_PATHS[port], ...thresholds },
      tags: scope.tags(name),
    },
    { deleteBeforeReplace: true },
  );
}
