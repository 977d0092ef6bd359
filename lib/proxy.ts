import type { Agent } from "node:http";
import ipaddr from "ipaddr.js";
import type { Env } from "./process";

/** The proxy for an https URL by Go's rules, so that muster takes the same route as the provider and kubectl. */
export function proxyFor(url: URL, env: Env): string | undefined {
  const proxy = env.HTTPS_PROXY || env.https_proxy;
  if (!proxy || url.protocol !== "https:") return undefined;

  const host = url.hostname.replace(/^\[|\]$/g, "");
  const exempt = (rule: string): boolean => {
    if (ipaddr.isValidCIDR(rule)) {
      const [network, bits] = ipaddr.parseCIDR(rule);
      const address = ipaddr.isValid(host) ? ipaddr.parse(host) : undefined;
      return address?.kind() === network.kind() && address.match(network, bits);
    }
    const suffix = `.${rule.replace(/^\*?\./, "")}`;
    return rule === "*" || [host, `${host}:${url.port || 443}`].some((name) => name === rule || name.endsWith(suffix));
  };
  const rules = `localhost,127.0.0.0/8,::1,${env.NO_PROXY || env.no_proxy || ""}`.toLowerCase().split(/\s*,\s*/);
  if (rules.filter(Boolean).some(exempt)) return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

export function agentFor(proxy: string | undefined): Agent | undefined {
  if (!proxy) return undefined;
  const { HttpsProxyAgent } = require("https-proxy-agent") as typeof import("https-proxy-agent");
  return new HttpsProxyAgent(proxy);
}
