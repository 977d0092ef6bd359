import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { createWebSocketStream, WebSocket } from "ws";
import { MusterError } from "../errors";
import type { KubeClient } from "./client";

/** The server answered with an HTTP status where it should have switched protocols. */
export class UpgradeRefused extends MusterError {
  constructor(
    readonly status: number,
    body: string,
  ) {
    super(statusMessage(body) ?? `HTTP ${status}`);
  }
}

/** Opens a WebSocket on the API server, as a stream of its binary messages' bytes. It tries once. */
export async function openWebSocket(
  client: KubeClient,
  path: string,
  subprotocol: string,
  signal: AbortSignal,
): Promise<Duplex> {
  const { protocol, host, port, path: fullPath, ...options } = await client.requestOptions(path);
  signal.throwIfAborted();
  const url = `${protocol}//${host!.includes(":") ? `[${host}]` : host}:${port}${fullPath}`;
  const socket = new WebSocket(url, subprotocol, { ...options, perMessageDeflate: false });
  // Made before the socket opens, so that it misses no message.
  const stream = createWebSocketStream(socket, { allowHalfOpen: false });
  const giveUp = (): void => socket.terminate();
  signal.addEventListener("abort", giveUp);
  try {
    return await new Promise((resolve, reject) => {
      stream.on("error", reject);
      socket.on("open", () => resolve(stream));
      socket.on("unexpected-response", (_request, response) => {
        text(response).then((body) => reject(new UpgradeRefused(response.statusCode!, body)), reject);
      });
    });
  } catch (error) {
    giveUp();
    throw error;
  } finally {
    signal.removeEventListener("abort", giveUp);
  }
}

function statusMessage(body: string): string | undefined {
  try {
    return (JSON.parse(body) as { message?: string }).message;
  } catch {
    return undefined;
  }
}
