import { readFileSync } from "node:fs";
import { STATUS_CODES, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer, request as forward } from "node:https";
import { listenOnLoopback } from "../../../sandbox/ports";
import type { Job } from "./job";

/**
 * Answers a request itself and returns true, or lets it through. `land` hands the request to the API server and drops
 * the answer, for a write that succeeds although its sender is told otherwise. It gives the status that was dropped.
 */
export type Meddler = (request: IncomingMessage, response: ServerResponse, land: () => Promise<number>) => unknown;

/** Answers as a gateway in front of the API server does. Returns true, so that a meddler can return it. */
export function failWith(response: ServerResponse, status: number) {
  response.writeHead(status, { "content-type": "text/plain" }).end(STATUS_CODES[status]);
  return true;
}

const closers: (() => void)[] = [];
afterEach(() => closers.splice(0).forEach((close) => close()));

/** Puts a proxy between a job and the sandbox's API server. */
export async function meddle(job: Job, meddler: Meddler) {
  const tls = job.sandbox.controlPlane.tls();
  const kubeconfig = JSON.parse(readFileSync(job.env.KUBECONFIG!, "utf8"));
  const { cluster } = kubeconfig.clusters[0];
  const upstream = cluster.server;
  const proxy = createServer(tls, async (request, response) => {
    const pass = (onAnswer: (answer: IncomingMessage) => void) =>
      request.pipe(
        forward(upstream + request.url, { method: request.method, headers: request.headers, ca: tls.cert }, onAnswer),
      );
    const land = () =>
      new Promise<number>((resolve) => {
        pass((answer) => resolve(answer.resume().statusCode!)).on("error", () => resolve(502));
      });
    if (await meddler(request, response, land)) return;
    const passed = pass((answer) => {
      response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      answer.pipe(response);
    }).on("error", () => response.destroy());
    response.on("close", () => passed.destroy());
  });
  closers.push(() => proxy.close().closeAllConnections());
  cluster.server = `https://127.0.0.1:${await listenOnLoopback(proxy)}`;
  job.write("kubeconfig", JSON.stringify(kubeconfig));
  job.env.KUBECONFIG = job.path("kubeconfig");
}
