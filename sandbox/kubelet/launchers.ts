import { createServer, type Server } from "node:https";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../lib/kube/objects";
import { listenOnLoopback } from "../ports";

const NODE = "sandbox";

/** Launcher pods, with an event each and a serial console that the API server fetches as it would from a kubelet. */
export class Launchers {
  private readonly consoles = new Map<string, string>();
  private readonly server: Server;

  constructor(
    private readonly client: KubeClient,
    tls: { cert: string; key: string },
  ) {
    this.server = createServer(tls, ({ url = "" }, response) => {
      const [, key = ""] = /^\/containerLogs\/([^/]+\/[^/]+)\/guest-console-log/.exec(url) ?? [];
      response.writeHead(this.consoles.has(key) ? 200 : 404).end(this.consoles.get(key));
    });
  }

  async start(): Promise<void> {
    const status = {
      addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
      daemonEndpoints: { kubeletEndpoint: { Port: await listenOnLoopback(this.server) } },
    };
    await this.client.request("POST", collectionPath("v1", "nodes"), {
      body: { metadata: { name: NODE }, status },
      tolerate: [409],
    });
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  async create({ metadata: { name: vmi, namespace, uid, labels } }: LiveObject, serialConsole: string): Promise<void> {
    const name = `virt-launcher-${vmi}-${uid.slice(0, 5)}`;
    this.consoles.set(`${namespace}/${name}`, serialConsole);
    const owner = { apiVersion: "kubevirt.io/v1", kind: "VirtualMachineInstance", name: vmi, uid };
    const pod = {
      metadata: { name, labels: { ...labels, "kubevirt.io/created-by": uid }, ownerReferences: [owner] },
      spec: {
        nodeName: NODE,
        terminationGracePeriodSeconds: 0,
        containers: [{ name: "guest-console-log", image: "virt-launcher" }],
      },
    };
    const event = {
      metadata: { name },
      involvedObject: { ...owner, namespace },
      type: "Normal",
      reason: "SuccessfulCreate",
      message: `Created virtual machine pod ${name}`,
      lastTimestamp: new Date().toISOString().replace(/\.\d+/, ""),
    };
    for (const [plural, body] of Object.entries({ pods: pod, events: event })) {
      await this.client.request("POST", collectionPath("v1", plural, namespace), { body, tolerate: [403, 409] });
    }
  }
}
