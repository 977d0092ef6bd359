import { VmFleet } from "@muster-ci/muster";
import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();
const provider = new kubernetes.Provider("lab", {
  kubeconfig: config.requireSecret("kubeconfig"),
  namespace: config.require("namespace"),
});

const fleet = new VmFleet(
  "test",
  {
    ready: "cloud-init",
    defaults: {
      image: "quay.io/containerdisks/ubuntu:24.04",
      cloudInit: { write_files: [{ path: "/etc/registry-token", content: config.requireSecret("registryToken") }] },
    },
    machines: {
      db: { memory: "4Gi", groups: ["postgres"] },
      web: { count: 2, groups: ["nginx"] },
    },
  },
  { providers: [provider] },
);

export const { inventory, sshPrivateKey, knownHosts, hosts } = fleet;
