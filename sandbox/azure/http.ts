import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer, request, type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import { listenOnLoopback } from "../ports";

export interface Tls {
  cert: string;
  key: string;
}

export interface Listener {
  origin: string;
  close(): void;
}

export interface Answer {
  status: number;
  headers?: Record<string, string>;
  body?: unknown;
}

/** What Azure answers to a request that it does not take. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export async function listen(
  tls: Tls,
  handle: (request: IncomingMessage, response: ServerResponse) => void,
): Promise<Listener> {
  const server = createServer(tls, handle);
  const port = await listenOnLoopback(server);
  return { origin: `https://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}

/** One HTTPS request. Nothing in the sandbox may leave this machine. */
export async function call(
  url: string,
  options: RequestOptions = {},
  body: string = "",
): Promise<{ status: number; headers: IncomingMessage["headers"]; text: string }> {
  const { hostname } = new URL(url);
  if (hostname !== "127.0.0.1") throw new Error(`the sandbox does not reach ${hostname}`);
  const headers = { "content-length": Buffer.byteLength(body), ...options.headers };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { ...options, headers, agent: false }, resolve)
      .on("error", reject)
      .end(body);
  });
  return { status: response.statusCode!, headers: response.headers, text: await text(response) };
}
