import { readAssets, recallCluster, StagedCluster } from "@muster-ci/muster/cluster";
import { kubeVirt } from "@muster-ci/muster/kubevirt-cluster";
import * as pulumi from "@pulumi/pulumi";

export = async (): Promise<object> => {
  const config = new pulumi.Config();
  const image = "registry.example.com/rhcos-kubevirt:4.19";

  const assets = readAssets("assets", await recallCluster());
  const { inventory, memory } = new StagedCluster("demo", {
    ...assets.args,
    platform: kubeVirt(assets, { namespace: config.require("namespace"), image }),
    // To remove the bootstrap stage, add: bootstrapIgnition: undefined
  });
  // recallCluster reads the output memory.
  return { inventory, memory };
};
