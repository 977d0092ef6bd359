import { parseDuration } from "../../lib/duration";
import { badInput } from "../../lib/errors";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath } from "../../lib/kube/objects";
import type { Vmi } from "./vmi";

export const STEPS = [
  "boot",
  "flap",
  "lose-address",
  "restore-address",
  "new-address",
  "no-address",
  "masquerade-address",
  "dual-stack",
  "shared-address",
  "stall",
  "unschedulable",
  "no-matching-node",
  "unbound-claim",
  "missing-network",
  "over-quota",
  "pull-error",
  "pause",
  "resume",
  "reboot",
  "evict",
  "fail",
  "power-off",
  "vanish",
  "refuse-login",
  "accept-login",
  "wrong-host-key",
  "inject-mac",
  "mark",
] as const;

/** A number is a pause, in seconds. */
export type Step = (typeof STEPS)[number] | number;

/** Set on a running VMI, it has the VM play those steps now. */
export const PLAY_ANNOTATION = "sandbox.muster/play";
/** Set by the step `mark`, so that one can wait for the steps before it. */
export const MARK_ANNOTATION = "sandbox.muster/mark";
const CONFIG_MAP = "muster-sandbox";

/** What a real VM does: it shows its address, drops it when the guest agent connects, and shows it again. */
const USUAL: Step[] = ["boot", 0.2, "lose-address", 0.3, "restore-address"];

export function parseScript(text: string): Step[] {
  return text.split(/\s*,\s*/).map((word) => {
    const step = STEPS.find((name) => name === word) ?? parseDuration(word);
    if (step !== undefined) return step;
    throw badInput(`"${word}" is not a step. Use pauses such as 2s, and: ${STEPS.join(", ")}`);
  });
}

/** Sets the scripts, by host, that new VMs of a namespace play. */
export async function scriptVms(admin: KubeClient, namespace: string, scripts: Record<string, string>): Promise<void> {
  const path = collectionPath("v1", "configmaps", namespace);
  await admin.request("DELETE", `${path}/${CONFIG_MAP}`, { tolerate: [404] });
  await admin.request("POST", path, { body: { metadata: { name: CONFIG_MAP }, data: scripts } });
}

export async function readScript(client: KubeClient, { metadata }: Vmi): Promise<Step[]> {
  const path = `${collectionPath("v1", "configmaps", metadata.namespace)}/${CONFIG_MAP}`;
  const scripts = new Map(Object.entries((await client.get<{ data?: Record<string, string> }>(path))?.data ?? {}));
  const text = scripts.get(metadata.annotations?.["muster/host"] ?? metadata.name) ?? scripts.get("all");
  return text ? parseScript(text) : USUAL;
}
