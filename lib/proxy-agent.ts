import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { isIP, isIPv6, type Socket } from "node:net";
import { unescape } from "node:querystring";
import { connect as connectTls } from "node:tls";
import { Agent, type AgentConnectOpts } from "agent-base";
import { HttpProxyAgent } from "http-proxy-agent";
import { messageOf, MusterError } from "./errors";
import type { TlsOptions } from "./trust";

const CONNECT_LIMIT_MS = 15_000;

/**
 * Connects through an http, https or SOCKS5 proxy. The package https-proxy-agent will not do: it passes off the proxy's
 * refusal as the server's answer, where a 404 would mean that an object is gone, and it waits for ever on a silent proxy.
 */
export class ProxyAgent extends Agent {
  constructor(
    private readonly proxy: URL,
    private readonly tls: TlsOptions,
  ) {
    super({ keepAlive: true, timeout: 5000 });
  }

  async connect(_request: http.ClientRequest, options: AgentConnectOpts): Promise<Socket | http.Agent> {
    const isSocks = this.proxy.protocol.startsWith("socks");
    // Plain HTTP is handed to the proxy, since most allow a tunnel only to the ports of TLS.
    if (!isSocks && !options.secureEndpoint) return new HttpProxyAgent(this.proxy, this.tls);
    const [host, port] = [options.host!, Number(options.port)];
    const socket = await (isSocks ? this.socksTunnel(host, port) : this.httpTunnel(host, port)).catch((error) => {
      if (error instanceof MusterError) throw error;
      throw new Error(`the proxy ${this.proxy.host} failed: ${messageOf(error)}`);
    });
    if (!options.secureEndpoint) return socket;
    const servername = options.servername ?? (isIP(host) ? "" : host);
    return connectTls({ ...options, path: undefined, servername, socket });
  }

  private get address(): { host: string; port?: number } {
    return { host: this.proxy.hostname.replace(/^\[|\]$/g, ""), port: Number(this.proxy.port) || undefined };
  }

  private async httpTunnel(host: string, port: number): Promise<Socket> {
    const { protocol, username, password } = this.proxy;
    const path = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
    const login = Buffer.from(`${unescape(username)}:${unescape(password)}`).toString("base64");
    const headers = { host: path, ...((username || password) && { "proxy-authorization": `Basic ${login}` }) };
    // Node would take the name that it expects of the proxy from the Host header, which is the server's.
    const tls = { servername: isIP(this.address.host) ? "" : this.address.host, ...this.tls };
    const options = { ...this.address, ...tls, method: "CONNECT", path, headers, agent: false };
    const request = (protocol === "https:" ? https : http).request({ ...options, timeout: CONNECT_LIMIT_MS });
    request.on("timeout", () => request.destroy(new Error("no answer in time"))).end();
    const [{ statusCode }, socket] = (await once(request, "connect")) as [http.IncomingMessage, Socket];
    if (statusCode === 200) return socket.setTimeout(0);
    socket.destroy();
    if (statusCode !== 407) throw new Error(`it answered HTTP ${statusCode} for ${path}`);
    throw new MusterError(`The proxy ${this.proxy.host} wants another login. Put user:password@ into its URL.`);
  }

  /** The proxy looks the host's name up, also for socks5://, as it does for Go. */
  private async socksTunnel(host: string, port: number): Promise<Socket> {
    const { SocksClient } = require("socks") as typeof import("socks");
    const login = { userId: unescape(this.proxy.username), password: unescape(this.proxy.password) };
    const { socket } = await SocksClient.createConnection({
      proxy: { host: this.address.host, port: this.address.port ?? 1080, type: 5, ...login },
      command: "connect",
      destination: { host, port },
      timeout: CONNECT_LIMIT_MS,
      set_tcp_nodelay: true,
    });
    return socket;
  }
}
