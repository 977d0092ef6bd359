import type { KubeClient } from "../../../../lib/kube/client";
import type { KubeSource } from "../../../../lib/kube/kubeconfig";
import type { Env } from "../../../../lib/process";
import type { ConnectedFleet } from "../../../fleet/definition";
import type { Router } from "../../../fleet/reach/routes";
import { AddressTracker } from "../addresses/tracker";
import { watchVms } from "../addresses/watch";
import { apiServerRouter } from "../reach/api-server";
import { nodePortRouter } from "../reach/node-port";
import type { FleetHost } from "./fleet-host";
import type { ROUTES } from "./schema";

/** `source` and `env` are what `client` was made from. */
export function connectedFleet(client: KubeClient, namespace: string, source: KubeSource, env: Env): ConnectedFleet {
  return {
    watch(hosts) {
      const vms = (hosts as FleetHost[]).map(({ vm }) => vm);
      return watchVms(client, vms[0]!, new AddressTracker(vms));
    },
    hostVars(host) {
      const { vm } = host as FleetHost;
      return { muster_vm_name: vm.name, muster_vm_namespace: vm.namespace, muster_vm_address: vm.address };
    },
    routers: {
      apiserver: apiServerRouter(client, namespace, source, env),
      nodePort: nodePortRouter(client, namespace),
    } satisfies Record<(typeof ROUTES)[number], Router>,
    fallback: "apiserver",
  };
}
