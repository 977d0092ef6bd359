import { aws } from "@muster-ci/muster/aws";
import { readAssets, recallCluster, StagedCluster } from "@muster-ci/muster/cluster";

export = async (): Promise<object> => {
  const assets = readAssets("assets", await recallCluster());
  const { apiUrl, inventory, memory } = new StagedCluster("demo", {
    ...assets.args,
    platform: aws(assets, { tags: { team: "platform" } }),
  });
  // recallCluster reads the output memory.
  return { apiUrl, inventory, memory };
};
