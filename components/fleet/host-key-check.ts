import type { ConnectConfig, ServerHostKeyAlgorithm } from "ssh2";
import type { InventoryHost } from "./inventory/inventory";

/** The options with which ssh2 asks for one of a host's pinned keys, and accepts no other. */
export function hostKeyCheck({
  hostKey,
  otherHostKeys = [],
}: Pick<InventoryHost, "hostKey" | "otherHostKeys">): Pick<ConnectConfig, "algorithms" | "hostVerifier"> {
  const pinned = [hostKey, ...otherHostKeys].map((key) => key.split(" "));
  return {
    algorithms: { serverHostKey: pinned.map(([type]) => type as ServerHostKeyAlgorithm) },
    hostVerifier: (key: Buffer) => pinned.some(([, base64]) => base64 === key.toString("base64")),
  };
}
