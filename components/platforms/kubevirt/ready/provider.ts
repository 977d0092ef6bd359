import type { dynamic } from "@pulumi/pulumi";
import { KubeClient } from "../../../../lib/kube/client";
import type { KubeSource } from "../../../../lib/kube/kubeconfig";
import { digest } from "../../../../lib/names";
import { progressLine } from "../../../../lib/progress-line";
import { confirmHosts } from "../../../fleet/confirm";
import type { Via } from "../../../fleet/reach/route";
import type { WaitLimits } from "../../../fleet/readiness";
import { redactor } from "../../../fleet/redact";
import { host } from "../../../pulumi/host";
import { hasUnknowns } from "../../../pulumi/stored";
import { connectedFleet } from "../fleet/connected";
import type { FleetHost } from "../fleet/fleet-host";

export interface ReadyInputs {
  connection?: KubeSource;
  /** Those that have a `ready`. */
  hosts: FleetHost[];
  limits: WaitLimits;
  privateKey: string;
  /** As JSON. What a guest prints is cleared of it. */
  bootData: string;
  via?: Via;
  /** The CLI waits by itself, and for what its --wait says. */
  isLeftToCli?: boolean;
}

interface ReadyState {
  /** Of the instances that were waited for, and their conditions. */
  digest: string;
}

/** A guest is waited for once: again only when it is a new instance, or its condition was edited. */
export const readyProvider: dynamic.ResourceProvider<ReadyInputs, ReadyState> = {
  diff: (_id, state, { hosts }) => Promise.resolve({ changes: hasUnknowns(hosts) || state.digest !== digestOf(hosts) }),
  create: async (inputs) => ({ id: "ready", outs: await awaitReady(inputs) }),
  update: async (_id, _state, inputs) => ({ outs: await awaitReady(inputs) }),
};

function digestOf(hosts: FleetHost[]): string {
  return digest(
    hosts.map(({ vm, ready }) => [vm.instanceUid ?? vm.uid, ready]),
    32,
  );
}

async function awaitReady(inputs: ReadyInputs): Promise<ReadyState> {
  const { connection = {}, hosts, limits, via } = inputs;
  if (hosts.length > 0 && !inputs.isLeftToCli) {
    const { env, print, signal } = host();
    const live = connectedFleet(KubeClient.connect(connection), hosts[0]!.vm.namespace, connection, env);
    await confirmHosts(
      live,
      { hosts, sshPrivateKey: inputs.privateKey },
      {
        conditionOf: ({ ready }) => ({ until: ready!, isChosen: true }),
        limits,
        via,
        redact: redactor(JSON.parse(inputs.bootData)),
        signal,
        note: print,
        onProgress: (name, text) => print(progressLine(name, text)),
      },
    );
  }
  return { digest: digestOf(hosts) };
}
