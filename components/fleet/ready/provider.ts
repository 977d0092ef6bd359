import type { dynamic } from "@pulumi/pulumi";
import { digest } from "../../../lib/names";
import type { Env } from "../../../lib/process";
import { progressLine } from "../../../lib/progress-line";
import { host } from "../../pulumi/host";
import { hasUnknowns } from "../../pulumi/stored";
import { confirmHosts } from "../confirm";
import type { ConnectedFleet } from "../definition";
import type { InventoryHost } from "../inventory/inventory";
import type { Via } from "../reach/route";
import type { WaitLimits } from "../readiness";
import { redactor } from "../redact";

export interface ReadyInputs<Host extends InventoryHost = InventoryHost> {
  /** Those that have a `ready`. */
  hosts: Host[];
  limits: WaitLimits;
  privateKey: string;
  /** As JSON. What a guest prints is cleared of it. */
  bootData: string;
  via?: Via;
  /** The CLI waits by itself, and for what its --wait says. */
  isLeftToCli?: boolean;
}

export interface ReadyState {
  /** Of the VMs that were waited for, and their conditions. */
  digest: string;
}

/**
 * The resource that waits for each host's `ready` under plain Pulumi. A guest is waited for once: again only when its
 * condition was edited, or `vmOf` gives another text for it.
 */
export function readyProviderFor<Inputs extends ReadyInputs>(
  connect: (inputs: Inputs, env: Env) => ConnectedFleet,
  vmOf: (host: Inputs["hosts"][number]) => string | undefined,
): dynamic.ResourceProvider<Inputs, ReadyState> {
  const digestOf = ({ hosts }: Inputs): string =>
    digest(
      hosts.map((it) => [vmOf(it), it.ready]),
      32,
    );
  const wait = async (inputs: Inputs): Promise<ReadyState> => {
    const [{ hosts, limits, via, privateKey }, { env, print, signal }] = [inputs, host()];
    if (hosts.length > 0 && !inputs.isLeftToCli) {
      await confirmHosts(
        connect(inputs, env),
        { hosts, sshPrivateKey: privateKey },
        {
          conditionOf: ({ ready }) => ({ until: ready!, isChosen: true }),
          limits,
          via,
          redact: redactor(JSON.parse(inputs.bootData)),
          note: print,
          onProgress: (name, text) => print(progressLine(name, text)),
          signal,
        },
      );
    }
    return { digest: digestOf(inputs) };
  };
  return {
    diff: (_id, state, inputs) =>
      Promise.resolve({ changes: hasUnknowns(inputs.hosts) || state.digest !== digestOf(inputs) }),
    create: async (inputs) => ({ id: "ready", outs: await wait(inputs) }),
    update: async (_id, _state, inputs) => ({ outs: await wait(inputs) }),
  };
}
