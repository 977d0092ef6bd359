import { once } from "node:events";
import { connect, type Socket } from "node:net";
import type { Route } from "./route";

/** Time for two lost packets to be sent again. */
const CONNECT_MS = 4000;

export function directRoute(port: number): Route {
  return {
    where: (address) => `at ${address}`,
    advice: `Check that the guest boots, and that this machine can reach port ${port} there. If it cannot, choose a way with --via, or use --wait address.`,
    retrySeconds: 0.5,
    dial: (address, signal) => dialTcp(address, port, signal),
    sshOptions: [],
  };
}

/** Gives up early, because a network with no route to an address mostly drops its packets and says nothing. */
export async function dialTcp(host: string, port: number, signal: AbortSignal): Promise<Socket> {
  const socket = connect({ host, port, noDelay: true, timeout: CONNECT_MS });
  socket.on("timeout", () => socket.destroy(Object.assign(new Error("no answer"), { code: "ETIMEDOUT" })));
  try {
    await once(socket, "connect", { signal });
    return socket.setTimeout(0);
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
