import type { dynamic } from "@pulumi/pulumi";
import { digest } from "../../../../lib/names";
import { progressLine } from "../../../../lib/progress-line";
import { confirmHosts } from "../../../fleet/confirm";
import type { WaitLimits } from "../../../fleet/readiness";
import { redactor } from "../../../fleet/redact";
import { host } from "../../../pulumi/host";
import { hasUnknowns } from "../../../pulumi/stored";
import { connectedFleet, type QemuHost } from "../watch";

export interface ReadyInputs {
  /** Those that have a `ready`. */
  hosts: QemuHost[];
  limits: WaitLimits;
  privateKey: string;
  /** As JSON. What a guest prints is cleared of it. */
  bootData: string;
  /** The CLI waits by itself, and for what its --wait says. */
  isLeftToCli: boolean;
}

interface ReadyState {
  /** Of the VMs that were waited for, and their conditions. */
  digest: string;
}

/** A guest is waited for once: again only when it is a new VM, or its condition was edited. */
export const readyProvider: dynamic.ResourceProvider<ReadyInputs, ReadyState> = {
  diff: (_id, state, inputs) =>
    Promise.resolve({ changes: hasUnknowns(inputs.hosts) || state.digest !== digestOf(inputs) }),
  create: async (inputs) => ({ id: "ready", outs: await awaitReady(inputs) }),
  update: async (_id, _state, inputs) => ({ outs: await awaitReady(inputs) }),
};

function digestOf({ hosts }: ReadyInputs): string {
  return digest(
    hosts.map(({ vm, ready }) => [vm.instance, ready]),
    32,
  );
}

async function awaitReady(inputs: ReadyInputs): Promise<ReadyState> {
  const [{ print, signal }, { hosts, limits, privateKey }] = [host(), inputs];
  if (!inputs.isLeftToCli) {
    await confirmHosts(
      connectedFleet,
      { hosts, sshPrivateKey: privateKey },
      {
        conditionOf: ({ ready }) => ({ until: ready!, isChosen: true }),
        redact: redactor(JSON.parse(inputs.bootData)),
        note: print,
        onProgress: (name, text) => print(progressLine(name, text)),
        limits,
        signal,
      },
    );
  }
  return { digest: digestOf(inputs) };
}
