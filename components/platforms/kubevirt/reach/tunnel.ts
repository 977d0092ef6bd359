import type { Duplex } from "node:stream";
import { formatDuration } from "../../../../lib/duration";
import { messageOf, MusterError } from "../../../../lib/errors";
import type { KubeClient } from "../../../../lib/kube/client";
import { poll } from "../../../../lib/poll";
import { RouteBarred } from "../../../fleet/reach/route";
import { forwardPort, VmUnavailable, type VmPort } from "./port-forward";

/** virt-api sets no limit of its own on a dial that gets no answer. */
const ATTEMPT_MS = 15_000;

/** Connects to a VM's port, and outlasts a flapping address, a restart, and an API server that is away. */
export function openTunnel(
  client: KubeClient,
  vm: VmPort,
  timeoutSeconds: number,
  onWait: (reason: string) => void,
): Promise<Duplex> {
  let reason = "";
  const attempt = async (): Promise<Duplex | undefined> => {
    const signal = AbortSignal.timeout(ATTEMPT_MS);
    try {
      return await forwardPort(client, vm, signal);
    } catch (error) {
      if (error instanceof RouteBarred || error instanceof VmUnavailable) throw error;
      const latest = signal.aborted ? "no answer in time" : messageOf(error);
      if (latest !== reason) onWait((reason = latest));
      return undefined;
    }
  };
  const onTimeout = (): Error => new MusterError(`gave up after ${formatDuration(timeoutSeconds)}: ${reason}`);
  return poll(attempt, { timeoutSeconds, intervalMs: 250, onTimeout });
}
