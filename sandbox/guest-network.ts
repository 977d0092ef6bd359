import { once } from "node:events";
import { connect, type Socket } from "node:net";

/** Whether a VM of the sandbox can have this address. */
export function isGuestAddress(address: string): boolean {
  return /^127\.[1-9]\d*\.\d+\.\d+$/.test(address);
}

/** Connects as a pod would. Any address but a guest's is unreachable, so that no status can lead off this machine. */
export async function dialGuest(host: string, port: number): Promise<Socket> {
  if (!isGuestAddress(host)) throw new Error("network is unreachable");
  const socket = connect({ host, port, noDelay: true });
  await once(socket, "connect");
  return socket;
}
