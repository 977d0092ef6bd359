import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { badInput, messageOf } from "../../../../lib/errors";
import type { Env } from "../../../../lib/process";
import { agentFor, proxyFor } from "../../../../lib/proxy";
import { certificatesIn, systemRoots, trusting } from "../../../../lib/trust";

/** How an SDK client reaches its service. */
export interface Transport {
  endpoint?: string;
  requestHandler: { httpAgent: http.Agent; httpsAgent: http.Agent; connectionTimeout: number; socketTimeout: number };
}

/** `service` is as in the name of AWS_ENDPOINT_URL_<SERVICE>, such as `ROUTE_53`. */
export function endpointOf(service: string, env: Env): string | undefined {
  const name = [`AWS_ENDPOINT_URL_${service}`, "AWS_ENDPOINT_URL"].find((it) => env[it]);
  if (!name || env.AWS_IGNORE_CONFIGURED_ENDPOINT_URLS === "true") return undefined;
  if (/^https?:\/\//.test(env[name]!) && URL.canParse(env[name]!)) return env[name];
  throw badInput(`${name} must be a URL that starts with https:// or http://.`);
}

/** Takes the same endpoint, proxy and roots as the provider does. `host` is the service's usual one. */
export function transportFor(service: string, host: string, env: Env): Transport {
  const endpoint = endpointOf(service, env);
  const url = new URL(endpoint ?? `https://${host}`);
  const tls = url.protocol === "https:" ? { secureContext: trusting(rootsOf(env)) } : {};
  const proxied = agentFor(proxyFor(url, env), tls) as https.Agent | undefined;
  // The SDK gives a request no options for TLS, so the agent has to carry them.
  if (proxied) Object.assign(proxied.options, tls);
  const httpAgent = proxied ?? new http.Agent({ keepAlive: true });
  const httpsAgent = proxied ?? new https.Agent({ keepAlive: true, ...tls });
  return { endpoint, requestHandler: { httpAgent, httpsAgent, connectionTimeout: 15_000, socketTimeout: 60_000 } };
}

function rootsOf(env: Env): string[] {
  if (!env.AWS_CA_BUNDLE) return systemRoots(env);
  try {
    return certificatesIn(readFileSync(env.AWS_CA_BUNDLE, "latin1"));
  } catch (error) {
    throw badInput(`Cannot read AWS_CA_BUNDLE: ${messageOf(error)}`);
  }
}
