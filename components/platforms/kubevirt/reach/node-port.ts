import { MusterError } from "../../../../lib/errors";
import type { KubeClient } from "../../../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../../../lib/kube/objects";
import { poll } from "../../../../lib/poll";
import { dialTcp } from "../../../fleet/reach/direct";
import type { Router } from "../../../fleet/reach/routes";
import type { FleetHost } from "../fleet/fleet-host";
import { INSTANCE_LABEL, sshServiceName } from "../fleet/service";
import { isAllowed } from "../preflight";

interface Service extends LiveObject {
  spec: { ports?: { nodePort?: number }[] };
}

interface Pod extends LiveObject {
  spec: { nodeName?: string };
  status?: { hostIP?: string };
}

interface Node extends LiveObject {
  status?: { addresses?: { type: string; address: string }[] };
}

/** Routes through each host's NodePort Service, on the node that runs its VM. */
export function nodePortRouter(client: KubeClient, namespace: string): Router {
  return {
    // The rights on Services are checked with those on the fleet's other objects.
    async check() {
      if (await isAllowed(client, { verb: "list", resource: "pods", namespace })) return;
      throw new MusterError(
        `Missing rights in the namespace ${namespace}: list on pods, to find each VM's node. Bind the Roles in muster's deploy folder to this account.`,
      );
    },

    async routeTo(given) {
      const host = given as FleetHost;
      const [port, address] = [await findPort(client, host), await findNodeAddress(client, host)];
      return {
        where: () => `at the node ${address}, port ${port}`,
        advice:
          "Check that the guest boots, and that this machine can reach that port. If it cannot, use --via apiserver.",
        retrySeconds: 0.5,
        dial: (_address, signal) => dialTcp(address, port, signal),
        sshOptions: [],
        endpoint: { address, port },
      };
    },
  };
}

async function findPort(client: KubeClient, { name, vm }: FleetHost): Promise<number> {
  const path = `${collectionPath("v1", "services", vm.namespace)}/${sshServiceName(vm, name)}`;
  const port = (await client.get<Service>(path))?.spec.ports?.[0]?.nodePort;
  if (port) return port;
  throw new MusterError(`${name} has no NodePort Service. Set ssh.via to nodePort, and update the stack.`);
}

/** The node's external address if this account may read nodes, else the one that the VM's pod names. */
async function findNodeAddress(client: KubeClient, { name, vm }: FleetHost): Promise<string> {
  const labelSelector = `${INSTANCE_LABEL}=${vm.instanceUid ?? vm.uid}`;
  const findPod = async (): Promise<Pod | undefined> =>
    (await client.list<Pod>(collectionPath("v1", "pods", vm.namespace), { labelSelector })).items.find(
      ({ status }) => status?.hostIP,
    );
  const onTimeout = (): Error => new MusterError(`No node runs a pod of ${name}. Run the same command again.`);
  const { spec, status } = await poll(findPod, { timeoutSeconds: 10, intervalMs: 500, onTimeout });
  const path = `${collectionPath("v1", "nodes")}/${spec.nodeName}`;
  const node = await client.request<Node>("GET", path, { tolerate: [403, 404] });
  return node?.status?.addresses?.find(({ type }) => type === "ExternalIP")?.address ?? status!.hostIP!;
}
