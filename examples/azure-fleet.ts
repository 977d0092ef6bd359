import { AzureFleet } from "@muster-ci/muster/azure";
import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();

const fleet = new AzureFleet("test", {
  azure: { region: "eastus", subnet: pulumi.output(config.require("subnet")) },
  ssh: { allow: ["10.0.0.0/8"] },
  ready: "cloud-init",
  defaults: {
    os: "debian-12",
    cloudInit: { write_files: [{ path: "/etc/registry-token", content: config.requireSecret("registryToken") }] },
  },
  machines: { web: { count: 2, groups: ["nginx"] } },
});

export const { inventory, sshPrivateKey, knownHosts, hosts } = fleet;
