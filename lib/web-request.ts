import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { messageOf, MusterError } from "./errors";
import type { Env } from "./process";
import { agentFor, proxyFor } from "./proxy";
import { systemRoots, trusting } from "./trust";

export interface WebRequest {
  /** Has the proxy and the system's roots. */
  env: Env;
  timeoutSeconds: number;
  /** Default: the system's roots. */
  ca?: string[];
  /** Makes it a POST, which follows no redirect. */
  form?: Record<string, string>;
  /** It does not follow a redirect to another server. */
  authorization?: string;
  accept?: string;
  /** Takes the place of the time limit, for an answer that may take long while it keeps coming. */
  signal?: AbortSignal;
}

const MAX_REDIRECTS = 10;

/** In place of `fetch`, which knows neither the environment's proxy nor the system's roots. */
export async function webRequest(start: string, request: WebRequest): Promise<IncomingMessage> {
  const signal = request.signal ?? AbortSignal.timeout(request.timeoutSeconds * 1000);
  let url = new URL(start);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const authorization = url.origin === new URL(start).origin ? request.authorization : undefined;
    const response = await send(url, { ...request, authorization }, signal).catch((error) => {
      if (error instanceof MusterError) throw error;
      throw new Error(`cannot reach ${url.host} (${signal.aborted ? "no answer in time" : messageOf(error)})`);
    });
    const { statusCode = 0, headers } = response;
    if (request.form || statusCode < 300 || statusCode >= 400 || !headers.location) return response;
    response.destroy();
    url = new URL(headers.location, url);
  }
  throw new Error(`${new URL(start).host} redirects more than ${MAX_REDIRECTS} times`);
}

async function send(url: URL, request: WebRequest, signal: AbortSignal): Promise<IncomingMessage> {
  const { env, ca, form, authorization, accept } = request;
  const tls = { secureContext: trusting(ca ?? systemRoots(env)) };
  const headers = {
    "user-agent": "muster",
    ...(authorization && { authorization }),
    ...(accept && { accept }),
    ...(form && { "content-type": "application/x-www-form-urlencoded" }),
  };
  const agent = agentFor(proxyFor(url, env), tls) ?? false;
  return new Promise((resolve, reject) => {
    (url.protocol === "http:" ? http : https)
      .request(url, { ...tls, method: form ? "POST" : "GET", headers, agent, signal }, resolve)
      .on("error", reject)
      .end(form && new URLSearchParams(form).toString());
  });
}
