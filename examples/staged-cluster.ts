import { readFileSync } from "node:fs";
import { recallCluster, StagedCluster } from "@muster-ci/muster/cluster";
import { kubeVirt } from "@muster-ci/muster/kubevirt-cluster";
import * as pulumi from "@pulumi/pulumi";

export = async (): Promise<object> => {
  const config = new pulumi.Config();
  const identity = { infraId: "demo-x7k2p", clusterName: "demo", baseDomain: "example.com" };
  const image = "registry.example.com/rhcos-kubevirt:4.19";

  const { inventory, memory } = new StagedCluster("demo", {
    identity,
    platform: kubeVirt(identity, { namespace: config.require("namespace"), image }),
    // Leave it out to remove the bootstrap stage.
    bootstrapIgnition: readFileSync("assets/bootstrap.ign", "utf8"),
    masterIgnition: readFileSync("assets/master.ign", "utf8"),
    masters: 3,
    earlier: await recallCluster(),
  });
  // recallCluster reads the output memory.
  return { inventory, memory };
};
