import { KubeClient } from "../../../../lib/kube/client";
import type { KubeSource } from "../../../../lib/kube/kubeconfig";
import { readyProviderFor, type ReadyInputs as SharedInputs } from "../../../fleet/ready/provider";
import { connectedFleet } from "../fleet/connected";
import type { FleetHost } from "../fleet/fleet-host";

export interface ReadyInputs extends SharedInputs<FleetHost> {
  connection?: KubeSource;
}

export const readyProvider = readyProviderFor<ReadyInputs>(
  ({ connection = {}, hosts }, env) =>
    connectedFleet(KubeClient.connect(connection), hosts[0]!.vm.namespace, connection, env),
  ({ vm }) => vm.instanceUid ?? vm.uid,
);
