import { STATUS_CODES, type IncomingMessage } from "node:http";
import { createServer, type Server } from "node:https";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { createWebSocketStream, WebSocketServer, type WebSocket } from "ws";
import { messageOf } from "../../lib/errors";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath, type Condition, type LiveObject } from "../../lib/kube/objects";
import type { ControlPlane } from "../control-plane";
import { dialGuest } from "../guest-network";
import { listenOnLoopback } from "../ports";
import { Refusal } from "./refusal";
import { ACTIONS, perform } from "./restart";
import { SerialConsoles } from "./serial-console";

const GROUP = "subresources.kubevirt.io";
const ROOT = `/apis/${GROUP}/v1`;
const PORT_FORWARD = /^\/namespaces\/([^/]+)\/virtualmachine(?:instance)?s\/([^/]+)\/portforward\/(\d+)(?:\/tcp)?$/;
const OTHER = /^\/namespaces\/([^/]+)\/([^/]+)\/([^/]+)\/([^/]+)$/;
const CONSOLE = "virtualmachineinstances/console";
const SUBPROTOCOL = "plain.kubevirt.io";
const PONG_LIMIT_MS = 60_000;

const RESOURCES = {
  kind: "APIResourceList",
  apiVersion: "v1",
  groupVersion: `${GROUP}/v1`,
  resources: ["virtualmachineinstances/portforward", "virtualmachines/portforward", CONSOLE, ...ACTIONS].map(
    (name) => ({
      name,
      singularName: "",
      namespaced: true,
      kind: "",
      verbs: [],
    }),
  ),
};

interface Instance extends LiveObject {
  status?: { conditions?: Condition[]; interfaces?: { ipAddress?: string }[] };
}

/**
 * Stands in for virt-api's subresources. It is an aggregated API, so the real API server authenticates and
 * authorizes each request, and carries the connection.
 */
export class Subresources {
  private readonly sockets = new WebSocketServer({
    noServer: true,
    handleProtocols: (offered) => offered.has(SUBPROTOCOL) && SUBPROTOCOL,
  });
  private readonly consoles = new SerialConsoles();
  private server?: Server;

  constructor(private readonly controlPlane: ControlPlane) {}

  async start(signal?: AbortSignal): Promise<void> {
    const client = this.controlPlane.client("kubevirt");
    this.server = createServer({ ...this.controlPlane.tls(), keepAliveTimeout: 0 }, (request, response) => {
      void answer(client, request)
        .catch(asRefusal)
        .then(({ code, body }) => response.writeHead(code, { "content-type": "application/json" }).end(body));
    });
    this.server.on("upgrade", (request, socket, head) => void this.forward(client, request, socket, head));
    await register(client, await listenOnLoopback(this.server));
    await this.controlPlane.until("KubeVirt's subresources", () => isAvailable(client), signal);
  }

  stop(): void {
    for (const socket of this.sockets.clients) socket.terminate();
    this.server?.close().closeAllConnections();
  }

  private async forward(client: KubeClient, request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    socket.on("error", () => undefined);
    try {
      const { subresource, target } = parsePath(request.url ?? "");
      const opening = subresource === CONSOLE ? this.consoles.open(client, target) : dial(client, request.url ?? "");
      const guest: Duplex = await opening;
      guest.on("error", () => undefined);
      if (socket.destroyed) return void guest.destroy();
      socket.on("close", () => guest.destroy());
      this.sockets.handleUpgrade(request, socket, head, (webSocket) => relay(webSocket, guest));
    } catch (error) {
      const { code, body } = asRefusal(error);
      const headers = `content-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}`;
      socket.end(`HTTP/1.1 ${code} ${STATUS_CODES[code]}\r\n${headers}\r\n\r\n${body}`);
    }
  }
}

/** Answers a request that asks for no WebSocket. */
async function answer(client: KubeClient, request: IncomingMessage): Promise<Pick<Refusal, "code" | "body">> {
  const { url = "", method } = request;
  if (url.split("?")[0] === ROOT) return { code: 200, body: JSON.stringify(RESOURCES) };
  const { subresource, target } = parsePath(url);
  if (url.includes("/portforward/") || subresource === CONSOLE)
    throw new Refusal(400, "the request does not ask for a WebSocket");
  if (!ACTIONS.includes(subresource)) throw new Refusal(404, "no such path");
  if (method !== "PUT") throw new Refusal(405, "the method is not allowed");
  await perform(client, subresource, target, await text(request));
  return { code: 202, body: "" };
}

/** `target` is the path of the VM or VMI that the subresource is of. */
function parsePath(url: string): { subresource: string; target: string } {
  const [, namespace, plural = "", name, verb] = OTHER.exec(url.split("?")[0]!.slice(ROOT.length)) ?? [];
  return { subresource: `${plural}/${verb}`, target: `${collectionPath("kubevirt.io/v1", plural, namespace)}/${name}` };
}

function asRefusal(error: unknown): Refusal {
  return error instanceof Refusal ? error : new Refusal(500, messageOf(error));
}

/** Like virt-api, it takes the first address of the status as it is at this moment, whatever that may be. */
async function dial(client: KubeClient, url: string): Promise<Socket> {
  const [, namespace, name, port] = PORT_FORWARD.exec(url.split("?")[0]!.slice(ROOT.length)) ?? [];
  if (!name) throw new Refusal(404, "no such path");
  const vmi = await client.get<Instance>(
    `${collectionPath("kubevirt.io/v1", "virtualmachineinstances", namespace)}/${name}`,
  );
  if (!vmi) throw new Refusal(404, `the VMI "${name}" is not found`);
  if (vmi.status?.conditions?.some(({ type }) => type === "Paused")) throw new Refusal(409, "the VMI is paused");
  const [first] = vmi.status?.interfaces ?? [];
  if (!first) throw new Refusal(400, "the VMI has no network interface");
  return dialGuest(first.ipAddress ?? "", Number(port)).catch((error) => {
    throw new Refusal(500, `dialing VM: ${messageOf(error)}`);
  });
}

/** When either direction ends, both are cut, with no closing message. So is a client that answers no pings. */
function relay(webSocket: WebSocket, guest: Duplex): void {
  const stream = createWebSocketStream(webSocket).on("error", () => undefined);
  const cut = (): void => webSocket.terminate();
  const silence = setTimeout(cut, PONG_LIMIT_MS);
  const pings = setInterval(() => webSocket.ping(), 1000);
  webSocket.on("pong", () => silence.refresh());
  webSocket.on("close", () => [silence, pings].forEach(clearTimeout));
  stream.pipe(guest).pipe(stream, { end: false });
  // The empty write is done when all before it has been sent.
  guest.on("close", () => stream.write("", cut));
}

/** A Service of the type ExternalName needs no endpoints, which cannot be on loopback. */
async function register(client: KubeClient, port: number): Promise<void> {
  const service = { name: "virt-api", namespace: "kube-system" };
  await client.request("POST", collectionPath("v1", "services", service.namespace), {
    body: { metadata: service, spec: { type: "ExternalName", externalName: "127.0.0.1" } },
  });
  const spec = {
    group: GROUP,
    version: "v1",
    service: { ...service, port },
    insecureSkipTLSVerify: true,
    groupPriorityMinimum: 1000,
    versionPriority: 15,
  };
  await client.request("POST", collectionPath("apiregistration.k8s.io/v1", "apiservices"), {
    body: { metadata: { name: `v1.${GROUP}` }, spec },
  });
}

function isAvailable(client: KubeClient): Promise<unknown> {
  return client.request("GET", ROOT, { retrySeconds: 0 });
}
