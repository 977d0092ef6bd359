import type { KubeClient } from "../../lib/kube/client";
import type { Condition, LiveObject } from "../../lib/kube/objects";
import { Refusal } from "./refusal";
import { PLAY_ANNOTATION } from "./script";

const RESTART = "virtualmachines/restart";
const SOFT_REBOOT = "virtualmachineinstances/softreboot";
export const ACTIONS = [RESTART, SOFT_REBOOT, "virtualmachineinstances/reset"];

/** On a VirtualMachine, the uid of the instance that its controller is asked to replace. */
export const RESTART_ANNOTATION = "sandbox.muster/restart";

interface Machine extends LiveObject {
  spec: { runStrategy?: string };
  status?: { phase?: string; conditions?: Condition[] };
}

/** Does one of `ACTIONS` to the object at `path`, or refuses where virt-api would. */
export async function perform(client: KubeClient, action: string, path: string, body: string): Promise<void> {
  const machine = await client.get<Machine>(path);
  if (!machine) throw new Refusal(404, "the VM is not found");
  const annotate = (key: string, value: string | null): Promise<unknown> =>
    client.request("PATCH", path, { body: { metadata: { annotations: { [key]: value } } } });

  if (action === RESTART) {
    const { gracePeriodSeconds = 0 } = JSON.parse(body || "{}") as { gracePeriodSeconds?: number };
    const { runStrategy = "Always" } = machine.spec;
    if (gracePeriodSeconds !== 0) throw new Refusal(400, "a grace period must be 0");
    if (["Halted", "Once"].includes(runStrategy)) throw new Refusal(409, `${runStrategy} takes no restart`);
    const instance = await client.get<LiveObject>(
      path.replace(/\/virtualmachines(?=\/[^/]+$)/, "/virtualmachineinstances"),
    );
    if (!instance) throw new Refusal(409, "the VM does not run");
    await annotate(RESTART_ANNOTATION, instance.metadata.uid);
    return;
  }
  const { phase, conditions = [] } = machine.status ?? {};
  if (phase !== "Running") throw new Refusal(action === SOFT_REBOOT ? 409 : 500, "the VMI does not run");
  if (action === SOFT_REBOOT && conditions.some(({ type }) => type === "Paused"))
    throw new Refusal(409, "the VMI is paused");
  // Steps are played when the annotation changes.
  await annotate(PLAY_ANNOTATION, null);
  await annotate(PLAY_ANNOTATION, "reboot");
}
