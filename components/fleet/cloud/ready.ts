import type { dynamic } from "@pulumi/pulumi";
import { digest } from "../../../lib/names";
import { progressLine } from "../../../lib/progress-line";
import { host } from "../../pulumi/host";
import { hasUnknowns } from "../../pulumi/stored";
import { confirmHosts } from "../confirm";
import type { WaitLimits } from "../readiness";
import { redactor } from "../redact";
import type { Place } from "./adapter";
import type { Cloud } from "./cloud";
import { connect } from "./connection";
import { connectedFleet, type CloudHost } from "./watch";

export interface ReadyInputs {
  place: Place;
  /** Those that have a `ready`. */
  hosts: CloudHost[];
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
export function readyProvider(cloud: Cloud): dynamic.ResourceProvider<ReadyInputs, ReadyState> {
  return {
    diff: (_id, state, { hosts }) =>
      Promise.resolve({ changes: hasUnknowns(hosts) || state.digest !== digestOf(hosts) }),
    create: async (inputs) => ({ id: "ready", outs: await awaitReady(cloud, inputs) }),
    update: async (_id, _state, inputs) => ({ outs: await awaitReady(cloud, inputs) }),
  };
}

function digestOf(hosts: CloudHost[]): string {
  return digest(
    hosts.map(({ vm, ready }) => [vm.uid ?? vm.id, ready]),
    32,
  );
}

async function awaitReady(cloud: Cloud, inputs: ReadyInputs): Promise<ReadyState> {
  const { place, hosts, limits, privateKey } = inputs;
  const { env, print, signal } = host();
  if (!inputs.isLeftToCli) {
    await confirmHosts(
      connectedFleet(connect(cloud, place, env)),
      { hosts, sshPrivateKey: privateKey },
      {
        conditionOf: ({ ready }) => ({ until: ready!, isChosen: true }),
        limits,
        via: hosts[0]?.via,
        redact: redactor(JSON.parse(inputs.bootData)),
        note: print,
        onProgress: (name, text) => print(progressLine(name, text)),
        signal,
      },
    );
  }
  return { digest: digestOf(hosts) };
}
