import { SecurityGroup } from "@pulumi/aws/ec2/securityGroup";
import { SecurityGroupEgressRule } from "@pulumi/aws/vpc/securityGroupEgressRule";
import { SecurityGroupIngressRule } from "@pulumi/aws/vpc/securityGroupIngressRule";
import type { Input } from "@pulumi/pulumi";
import { API_PORT, MACHINE_CONFIG_PORT } from "../../../../cluster/identity";
import { GROUPS_OF, type Naming } from "../names";
import type { StageScope } from "./scope";

// Each rule is a resource. A list in the group would make every update delete the rules that the cluster has added.

type Ports = Record<string, [protocol: string, from: number, to?: number]>;

const AMONG_NODES: Ports = {
  vxlan: ["udp", 4789],
  geneve: ["udp", 6081],
  ike: ["udp", 500],
  "ike-nat": ["udp", 4500],
  esp: ["50", -1],
  kubelet: ["tcp", 10250],
  "host-tcp": ["tcp", 9000, 9999],
  "host-udp": ["udp", 9000, 9999],
  "node-ports-tcp": ["tcp", 30000, 32767],
  "node-ports-udp": ["udp", 30000, 32767],
};
const NODES_TO_MASTERS: Ports = { ovn: ["tcp", 6641, 6642], controllers: ["tcp", 10257], scheduler: ["tcp", 10259] };
const AMONG_MASTERS: Ports = { etcd: ["tcp", 2379, 2380] };
const RANGES_TO_NODES: Ports = { icmp: ["icmp", -1], ssh: ["tcp", 22] };
/** The balancers' connections come from their own addresses, which are in the machine ranges. */
const RANGES_TO_MASTERS: Ports = { api: ["tcp", API_PORT], "machine-config": ["tcp", MACHINE_CONFIG_PORT] };
const TO_BOOTSTRAP: Ports = { ssh: ["tcp", 22], journal: ["tcp", 19531] };

/** Every node has one group of `nodes`, and one of `tagged`, which have the cluster's tag. */
const LAYOUTS: Record<Naming, { nodes: string[]; masters: string; tagged: string[] }> = {
  older: { nodes: ["master-sg", "worker-sg"], masters: "master-sg", tagged: ["master-sg", "worker-sg"] },
  newer: { nodes: ["node"], masters: "controlplane", tagged: ["lb"] },
};

interface Group {
  key: string;
  id: Input<string>;
}

/** Returns the ids of a control-plane machine's groups. */
export function createSecurityGroups(scope: StageScope, vpcId: Input<string>): Input<string>[] {
  const { naming, machineCidrs } = scope.plan;
  const layout = LAYOUTS[naming];
  const keys = new Set([...GROUPS_OF[naming].master, ...GROUPS_OF[naming].worker]);
  const groups = new Map([...keys].map((key) => [key, createGroup(scope, key, vpcId, layout.tagged.includes(key))]));
  const [nodes, masters] = [layout.nodes.map((key) => groups.get(key)!), groups.get(layout.masters)!];
  for (const group of nodes) {
    allow(scope, group, AMONG_NODES, nodes);
    allow(scope, group, RANGES_TO_NODES, machineCidrs);
    const args = { securityGroupId: group.id, ipProtocol: "-1", cidrIpv4: "0.0.0.0/0", tags: scope.tags("egress") };
    scope.add(SecurityGroupEgressRule, `${group.key}-egress`, args);
  }
  allow(scope, masters, NODES_TO_MASTERS, nodes);
  allow(scope, masters, AMONG_MASTERS, [masters]);
  allow(scope, masters, RANGES_TO_MASTERS, machineCidrs);
  return GROUPS_OF[naming].master.map((key) => groups.get(key)!.id);
}

/** The group exists also while SSH is closed, so that opening it changes no machine. */
export function createBootstrapGroup(scope: StageScope, vpcId: Input<string>): Input<string> {
  const group = createGroup(scope, "bootstrap-sg", vpcId, false);
  allow(scope, group, TO_BOOTSTRAP, scope.plan.bootstrap.sshSourceRanges);
  return group.id;
}

function createGroup(scope: StageScope, key: string, vpcId: Input<string>, isTagged: boolean): Group {
  const tags = isTagged ? scope.tags(key) : scope.tagsOfFurtherGroup(key);
  const args = { name: `${scope.infraId}-${key}`, description: `Of the cluster ${scope.infraId}`, vpcId, tags };
  return { key, id: scope.add(SecurityGroup, key, args, { deleteBeforeReplace: true }).id };
}

function allow(scope: StageScope, group: Group, ports: Ports, sources: (Group | Input<string>)[]): void {
  for (const [i, source] of sources.entries()) {
    const isGroup = typeof source === "object" && Object.hasOwn(source, "key");
    // A rule is named after its range where that is known, since AWS refuses the duplicate that a shift in the list makes.
    const from = isGroup ? (source as Group).key : typeof source === "string" ? source : `range-${i}`;
    for (const [name, [ipProtocol, fromPort, toPort = fromPort]] of Object.entries(ports)) {
      scope.add(SecurityGroupIngressRule, `${group.key}-${name}-from-${from}`, {
        securityGroupId: group.id,
        ipProtocol,
        fromPort,
        toPort,
        ...(isGroup ? { referencedSecurityGroupId: (source as Group).id } : { cidrIpv4: source as Input<string> }),
        tags: scope.tags(name),
      });
    }
  }
}
