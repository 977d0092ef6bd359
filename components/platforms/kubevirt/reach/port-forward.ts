import { isIP } from "node:net";
import type { Duplex } from "node:stream";
import { MusterError } from "../../../../lib/errors";
import { NoAnswer, type KubeClient } from "../../../../lib/kube/client";
import { collectionPath } from "../../../../lib/kube/objects";
import { openWebSocket, UpgradeRefused } from "../../../../lib/kube/websocket";
import { RouteBarred } from "../../../fleet/reach/route";
import { whyUnusable } from "../addresses/choose";
import { vmisPath, type LiveVmi } from "../live-objects";
import { PORT_FORWARD_RIGHT } from "./rights";

export interface VmPort {
  namespace: string;
  name: string;
  port: number;
  /** Whether it is a VirtualMachine's, so that an instance that has ended may get a successor. */
  restarts: boolean;
}

/** The VM itself is in the way, as it would be of a direct connection: it is off, or nothing listens on the port. */
export class VmUnavailable extends MusterError {}

/**
 * Connects once through KubeVirt's portforward subresource. Any error but `RouteBarred` and `VmUnavailable` may pass.
 *
 * virt-api dials whatever address the status has first at that moment. During a flap that is none, or one that leads
 * to another machine, so the status is read before it is asked.
 */
export async function forwardPort(client: KubeClient, vm: VmPort, signal: AbortSignal): Promise<Duplex> {
  const { namespace, name, port } = vm;
  const before = await readRunning(client, vm, signal);
  if (!hasOwnAddressFirst(before)) throw new MusterError("KubeVirt does not report its address");
  const path = `${collectionPath(`${PORT_FORWARD_RIGHT.group}/v1`, "virtualmachineinstances", namespace)}/${name}`;
  try {
    return await openWebSocket(client, `${path}/portforward/${port}/tcp`, "plain.kubevirt.io", signal);
  } catch (error) {
    if (!(error instanceof UpgradeRefused)) throw error;
    const { status, message } = error;
    // A gateway that passes no WebSockets may answer 403 too, but only the API server names the subresource.
    if (status === 403 && message.includes(PORT_FORWARD_RIGHT.subresource))
      throw new RouteBarred(`missing right: ${PORT_FORWARD_RIGHT.text}`, PORT_FORWARD_RIGHT.advice);
    const isVmFault = status === 409 || message.includes("dialing VM");
    if (!isVmFault && (status >= 500 || [401, 408, 429].includes(status))) throw error;
    // These are about the VM as it was checked above only if its status has not changed since.
    const after = await readRunning(client, vm, signal);
    if (after.metadata.resourceVersion !== before.metadata.resourceVersion) throw error;
    if (isVmFault) throw new VmUnavailable(message);
    const advice = `Check that the cluster serves ${PORT_FORWARD_RIGHT.group}, and that any proxy before it passes WebSockets.`;
    throw new RouteBarred(message, advice);
  }
}

async function readRunning(
  client: KubeClient,
  { namespace, name, restarts }: VmPort,
  signal: AbortSignal,
): Promise<LiveVmi> {
  const vmi = await client
    .request<LiveVmi>("GET", `${vmisPath(namespace)}/${name}`, { signal, tolerate: [404], retrySeconds: 2 })
    .catch((error) => {
      if (!(error instanceof MusterError) || error instanceof NoAnswer) throw error;
      // The request was refused or the login failed. Another try would only run the login command again.
      throw new RouteBarred(error.message.replace(/\.$/, ""), "Check that kubectl works with this kubeconfig.");
    });
  const { phase = "Pending" } = vmi?.status ?? {};
  if (vmi && phase === "Running") return vmi;
  const problem = vmi ? `it is in phase ${phase}` : `it has no instance in the cluster at ${client.server}`;
  const hasEnded = !vmi || ["Failed", "Succeeded"].includes(phase);
  throw hasEnded && !restarts ? new VmUnavailable(problem) : new MusterError(problem);
}

function hasOwnAddressFirst(vmi: LiveVmi): boolean {
  const { name: network, ipAddress = "" } = vmi.status?.interfaces?.[0] ?? {};
  return Boolean(network && isIP(ipAddress) && !whyUnusable(ipAddress, vmi, { network }));
}
