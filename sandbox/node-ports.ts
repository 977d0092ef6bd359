import { createServer, type Server, type Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../lib/errors";
import type { KubeClient } from "../lib/kube/client";
import { collectionPath, type LiveObject } from "../lib/kube/objects";
import { watch } from "../lib/kube/watch";
import { dialGuest, isGuestAddress } from "./guest-network";
import { listenOnLoopback } from "./ports";

const INSTANCE_LABEL = "kubevirt.io/created-by";

interface Service extends LiveObject {
  spec: { selector?: Record<string, string>; ports?: { nodePort?: number; targetPort: number }[] };
}

interface Instance extends LiveObject {
  status?: { phase?: string; interfaces?: { ipAddress?: string }[] };
}

interface Endpoint {
  vmi: Instance;
  /** A pod keeps its address while the VMI's status flaps. */
  address?: string;
  hasPod?: boolean;
}

/** Stands in for kube-proxy: the NodePort of a fleet's Service leads from 127.0.0.1 to the VM that it selects. */
export class NodePorts {
  private readonly stopped = new AbortController();
  private readonly services = new Map<string, { service: Service; server: Server }>();
  private readonly endpoints = new Map<string, Endpoint>();
  private client!: KubeClient;
  private instances?: Promise<void>;

  start(client: KubeClient): void {
    this.client = client;
    void this.follow<Service>("v1", "services", (service, deleted) => this.onService(service, deleted));
  }

  stop(): void {
    this.stopped.abort();
    for (const { server } of this.services.values()) server.close();
  }

  private follow<T extends LiveObject>(
    apiVersion: string,
    plural: string,
    onChange: (object: T, deleted: boolean) => void,
  ): Promise<void> {
    const watcher = { onList: (objects: T[]): void => objects.forEach((it) => onChange(it, false)), onChange };
    const [path, query] = [collectionPath(apiVersion, plural), { labelSelector: "muster/fleet" }];
    return watch(this.client, path, query, watcher, this.stopped.signal).catch(this.complain);
  }

  private onService(service: Service, deleted: boolean): void {
    const [{ uid }, port] = [service.metadata, service.spec.ports?.[0]?.nodePort];
    this.services.get(uid)?.server.close();
    this.services.delete(uid);
    if (deleted || !port) return;
    // Only now, since there may be no KubeVirt before.
    this.instances ??= this.follow<Instance>("kubevirt.io/v1", "virtualmachineinstances", (...args) =>
      this.onInstance(...args),
    );
    const server = createServer({ noDelay: true }, (socket) => {
      this.relay(service, socket).catch(() => socket.destroy());
    });
    this.services.set(uid, { service, server });
    listenOnLoopback(server, port).catch(this.complain);
    for (const endpoint of this.endpoints.values()) this.ensurePod(endpoint).catch(this.complain);
  }

  private onInstance(vmi: Instance, deleted: boolean): void {
    if (deleted) return void this.endpoints.delete(vmi.metadata.uid);
    const endpoint: Endpoint = Object.assign(this.endpoints.get(vmi.metadata.uid) ?? {}, { vmi });
    const shown = vmi.status?.interfaces?.[0]?.ipAddress ?? "";
    if (isGuestAddress(shown)) endpoint.address = shown;
    this.endpoints.set(vmi.metadata.uid, endpoint);
    this.ensurePod(endpoint).catch(this.complain);
  }

  private async relay(service: Service, socket: Socket): Promise<void> {
    socket.on("error", () => undefined);
    const { address = "" } = [...this.endpoints.values()].find(({ vmi }) => selects(service, vmi)) ?? {};
    await pipeline(socket, await dialGuest(address, service.spec.ports![0]!.targetPort), socket);
  }

  /** Most of the sandbox's VMs have no launcher pod. One that is behind a NodePort needs it, to name its node. */
  private async ensurePod(endpoint: Endpoint): Promise<void> {
    const { vmi } = endpoint;
    const isSelected = [...this.services.values()].some(({ service }) => selects(service, vmi));
    if (endpoint.hasPod || vmi.status?.phase !== "Running" || !isSelected) return;
    endpoint.hasPod = true;
    const { name: instance, namespace, uid } = vmi.metadata;
    const [pods, name] = [collectionPath("v1", "pods", namespace), `virt-launcher-${instance}-${uid.slice(0, 5)}`];
    const owner = { apiVersion: "kubevirt.io/v1", kind: "VirtualMachineInstance", name: instance, uid };
    const containers = [{ name: "guest-console-log", image: "virt-launcher" }];
    const body = {
      metadata: { name, labels: podLabels(vmi), ownerReferences: [owner] },
      spec: { nodeName: "sandbox", terminationGracePeriodSeconds: 0, containers },
    };
    await this.client.request("POST", pods, { body, tolerate: [403, 409] });
    const status = { hostIP: "127.0.0.1" };
    await this.client.request("PATCH", `${pods}/${name}/status`, { body: { status }, tolerate: [404] });
  }

  private readonly complain = (error: unknown): void => {
    if (!this.stopped.signal.aborted) console.error(`sandbox: ${messageOf(error)}`);
  };
}

function podLabels({ metadata }: Instance): Record<string, string> {
  return { ...metadata.labels, [INSTANCE_LABEL]: metadata.uid };
}

function selects({ metadata, spec: { selector } }: Service, vmi: Instance): boolean {
  const labels = podLabels(vmi);
  const isMatch = selector && Object.entries(selector).every(([key, value]) => labels[key] === value);
  return Boolean(isMatch) && metadata.namespace === vmi.metadata.namespace;
}
