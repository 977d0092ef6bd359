import type { Agent } from "node:http";
import { isIP } from "node:net";
import { domainToASCII } from "node:url";
import ipaddr from "ipaddr.js";
import { MusterError } from "./errors";
import type { Env } from "./process";
import { systemRoots, trusting, type TlsOptions } from "./trust";

const SCHEMES = ["http:", "https:", "socks5:", "socks5h:"];

/** The proxy for a URL by Go's rules, so that muster takes the same route as the provider and kubectl. */
export function proxyFor(url: URL, env: Env): string | undefined {
  const names = url.protocol === "http:" ? ["HTTP_PROXY", "http_proxy"] : ["HTTPS_PROXY", "https_proxy"];
  const name = names.find((it) => env[it]);
  const given = name && env[name]!.trim();
  if (!given || isExempt(url, env.NO_PROXY || env.no_proxy || "")) return undefined;
  const proxy = given.includes("://") ? given : `http://${given}`;
  if (!isProxyUrl(proxy)) throw new MusterError(`${name} ${NOT_A_PROXY}.`);
  return proxy;
}

/** It does not quote the value, which may hold a password. */
export const NOT_A_PROXY =
  "is not a proxy's URL; write http://, https:// or socks5:// and host:port, and percent-encode any user:password@";

export function isProxyUrl(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, hostname, pathname, search, hash } = new URL(text);
  // A password with a bare / ? or # ends the host early, and a part of it would be shown as the port.
  return SCHEMES.includes(protocol) && hostname !== "" && !`${pathname}${search}${hash}`.includes("@");
}

function isExempt(url: URL, noProxy: string): boolean {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const port = url.port || (url.protocol === "http:" ? "80" : "443");
  const address = isIP(host) ? ipaddr.process(host) : undefined;
  if (host === "localhost" || address?.range() === "loopback") return true;

  const matches = (rule: string): boolean => {
    if (rule === "*") return true;
    if (isIP(rule.split("/")[0]!) && ipaddr.isValidCIDR(rule)) {
      const [network, bits] = ipaddr.parseCIDR(rule);
      return address?.kind() === network.kind() && address.match(network, bits);
    }
    const [, ruleHost = rule, rulePort] = /^\[(.+)\]:(\d*)$/.exec(rule) ?? /^([^:]*):(\d*)$/.exec(rule) ?? [];
    if (!ruleHost || (rulePort && rulePort !== port)) return false;
    if (address) return isIP(ruleHost) > 0 && ipaddr.process(ruleHost).toString() === address.toString();
    // With a dot in front, a rule is for the subdomains alone.
    const domain = ruleHost.replace(/^\*?\./, "");
    const ascii = domainToASCII(domain) || domain;
    return host.endsWith(`.${ascii}`) || (host === ascii && domain === ruleHost);
  };
  return noProxy.split(",").some((rule) => matches(rule.trim().toLowerCase()));
}

/** `tls` is for the connection to an https proxy itself. Default: the system's roots. */
export function agentFor(proxy: string | undefined, tls: TlsOptions = {}): Agent | undefined {
  if (!proxy) return undefined;
  const { ProxyAgent } = require("./proxy-agent") as typeof import("./proxy-agent");
  const url = new URL(proxy);
  const needsRoots = url.protocol === "https:" && !tls.secureContext;
  return new ProxyAgent(url, needsRoots ? { ...tls, secureContext: trusting(systemRoots(process.env)) } : tls);
}
