import { ExitStatus, MusterError } from "../../../lib/errors";
import { unwrapped } from "../../../lib/upstream-messages";
import { describePlace, type Connection } from "./connection";
import type { CloudPlan } from "./plan";
import { VM_TAG } from "./tags";

/** One of an update's errors. `name` is its resource's. */
export interface Cause {
  name?: string;
  text: string;
}

/**
 * The error for an update that failed only for a lack of capacity or quota. A provider's own text may not say so, and
 * then the VM's state does. `hostOf` gives the host that a resource belongs to.
 */
export async function explainNoRoom(
  connection: Connection,
  plan: CloudPlan,
  causes: Cause[],
  hostOf: (resource: string) => string | undefined,
): Promise<MusterError | undefined> {
  const { cloud, place } = connection;
  const isSaid = ({ text }: Cause): boolean => cloud.isNoRoom(text);
  const name = { fleet: plan.name, ciJob: plan.ciJob };
  const vms = causes.every(isSaid) ? [] : await connection.vmsNamed(name).catch(() => []);
  const reasons = causes.map((cause) => {
    const host = hostOf(cause.name ?? "");
    const vm = vms.find(({ state, tags }) => state === "noRoom" && tags[VM_TAG.host] === host);
    const text = isSaid(cause) ? gist(cause, cloud.isNoRoom.bind(cloud)) : vm && (vm.reason ?? "has no room");
    return { host, subject: host ?? cause.name, text };
  });
  // A provider may report one failure twice, and only once with its reason.
  const explained = reasons.filter(({ text }) => text);
  const isExplained = ({ subject }: (typeof reasons)[number]): boolean =>
    explained.some((it) => it.subject === subject);
  if (explained.length === 0 || !reasons.every(isExplained)) return undefined;

  const lines = new Map(explained.map(({ subject, text }) => [subject, `  ${subject ?? plan.name}: ${text}`]));
  const hosts = [...new Set(explained.flatMap(({ host }) => host ?? []))];
  const message = [
    `No room ${describePlace(cloud, place)}: it lacks the capacity, or the account lacks the quota.`,
    ...lines.values(),
    `Try again later, ask for another ${cloud.sizeNoun} or ${cloud.namespaceKey}, or list a second platform to fall back on.`,
  ];
  return new MusterError(message.join("\n"), ExitStatus.noRoom, { code: "noRoom", hosts });
}

/** The line of a provider's error that has the reason. */
function gist({ name, text }: Cause, isReason: (line: string) => boolean): string {
  const whole = unwrapped(text.replace(`${name}: `, ""));
  return (whole.split("\n").find(isReason) ?? whole).replace(/^\s*\* /, "").replace(/\s+/g, " ");
}
