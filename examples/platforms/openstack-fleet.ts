import { OpenStackFleet } from "@muster-ci/muster/openstack";
import * as openstack from "@pulumi/openstack";

const group = new openstack.networking.SecGroup("lab", { name: "lab" });
new openstack.networking.SecGroupRule("ssh", {
  securityGroupId: group.id,
  direction: "ingress",
  ethertype: "IPv4",
  protocol: "tcp",
  portRangeMin: 22,
  portRangeMax: 22,
  remoteIpPrefix: "203.0.113.0/24",
});

const fleet = new OpenStackFleet("lab", {
  openstack: { network: "private", securityGroups: [group.id] },
  machines: { web: { count: 2, os: "debian-12" } },
});

export const inventory = fleet.inventory;
