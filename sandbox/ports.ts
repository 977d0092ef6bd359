import { once } from "node:events";
import { createServer, type AddressInfo, type Server } from "node:net";

export async function listenOnLoopback(server: Server, port: number = 0): Promise<number> {
  await once(server.listen(port, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

/** Ports that were free a moment ago. Whoever uses them must expect to lose one now and then. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer());
  const ports = await Promise.all(servers.map((server) => listenOnLoopback(server)));
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}
