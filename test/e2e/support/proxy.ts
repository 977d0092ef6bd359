import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer, request as forward } from "node:https";
import { listenOnLoopback } from "../../../sandbox/ports";
import type { Job } from "./job";

/** Answers a request itself and returns true, or lets it through. */
export type Meddler = (request: IncomingMessage, response: ServerResponse) => unknown;

const closers: (() => void)[] = [];
afterEach(() => closers.splice(0).forEach((close) => close()));

/** Puts a proxy between a job and the sandbox's API server. */
export async function meddle(job: Job, meddler: Meddler) {
  const tls = job.sandbox.controlPlane.tls();
  const kubeconfig = JSON.parse(readFileSync(job.env.KUBECONFIG!, "utf8"));
  const { cluster } = kubeconfig.clusters[0];
  const upstream = cluster.server;
  const proxy = createServer(tls, async (request, response) => {
    if (await meddler(request, response)) return;
    const passed = forward(
      upstream + request.url,
      { method: request.method, headers: request.headers, ca: tls.cert },
      (answer) => {
        response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
        answer.pipe(response);
      },
    );
    request.pipe(passed).on("error", () => response.destroy());
    response.on("close", () => passed.destroy());
  });
  closers.push(() => proxy.close().closeAllConnections());
  cluster.server = `https://127.0.0.1:${await listenOnLoopback(proxy)}`;
  job.write("kubeconfig", JSON.stringify(kubeconfig));
  job.env.KUBECONFIG = job.path("kubeconfig");
}
