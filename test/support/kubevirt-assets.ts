import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import type { Install, InstallNames } from "./assets";
import { ROOT } from "./files";

const example = (name: string) => readFileSync(join(ROOT, "examples", "kubevirt-install", name), "utf8");

/** The install of the manual. The newer naming has the join range under the key that later releases added. */
export function kubeVirtInstall({ naming }: Pick<InstallNames, "naming">): Install {
  const { platform, compute, networking } = parse(example("install-config.yaml"));
  const [network, routers] = ["cluster-network-03-config.yml", "cluster-ingress-default-ingresscontroller.yml"];
  const renamed = example(network).replace(/v4InternalSubnet: (\S+)/, "ipv4: { internalJoinSubnet: $1 }");
  return {
    installConfig: { platform, compute, networking },
    files: {
      [`manifests/${network}`]: naming === "newer" ? renamed : example(network),
      [`manifests/${routers}`]: example(routers),
      "manifests/cluster-scheduler-02-config.yml": {
        apiVersion: "config.openshift.io/v1",
        kind: "Scheduler",
        metadata: { name: "cluster" },
        spec: { mastersSchedulable: true, policy: { name: "" } },
      },
    },
  };
}
