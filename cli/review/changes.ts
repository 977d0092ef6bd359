import type { InventoryHost } from "../../components/fleet/inventory/inventory";
import { isRecord, type Data } from "../../lib/merge";
import { UNKNOWN } from "../../components/pulumi/stored";
import { stepSubject, type Step } from "../engine/events";
import { hostOf } from "../engine/show";

/** What a reviewer must not miss comes first. */
export const ACTIONS = ["replace", "delete", "create", "update"] as const;

export type Action = (typeof ACTIONS)[number];

/** A field that differs. A value is null where there is none, and both are left out if one is secret or not yet known. */
export interface Field {
  path: string;
  before?: unknown;
  after?: unknown;
}

export interface Change {
  action: Action;
  kind: string;
  name: string;
  fields: Field[];
}

/** Follows from any other change to a VM, so it would only hide the cause. */
const DERIVED = /^metadata\.(name|annotations\.muster\/holder)$|[sS]ecretRef\.name$/;
/** These only wait or check, and their inputs are nothing that a user wrote. */
const BOOKKEEPING = ["FleetClaim", "FleetAddresses", "ArmClaim", "InstallClaim", "Readiness", "PlaybookRun"];
/** The engine writes a secret as a map with this key, or as `[secret]`. */
export const SPECIAL_VALUE = "4dabf18193072939515e22adb298388d";

/** Whether a step is about something real. Pulumi's groupings, providers and reads are not. */
export function isResource(step: Step): boolean {
  return Boolean((step.new ?? step.old)?.custom) && !step.type.startsWith("pulumi:");
}

export function subjectOf(step: Step): { kind: string; name: string } {
  const { kind, name } = stepSubject(step);
  const inputs = (step.new ?? step.old)?.inputs as Data | undefined;
  return { kind: kind === "ArmResource" ? String(inputs?.kind) : kind, name: hostOf(step) ?? name };
}

/** What a previewed step would change, if anything. */
export function changeOf(step: Step): Change | undefined {
  const action = ACTIONS.find((it) => it === step.op);
  if (action && isResource(step)) return { action, ...subjectOf(step), fields: fieldsOf(step) };
  return step.type === "pulumi:pulumi:Stack" ? inventoryChange(step) : undefined;
}

/** A host's variables are in no resource. */
function inventoryChange({ old, new: next }: Step): Change | undefined {
  const [before, after] = [old, next].map((state) => {
    const { hosts } = (state?.outputs ?? {}) as { hosts?: InventoryHost[] };
    return Array.isArray(hosts) && Object.fromEntries(hosts.map((host) => [host.name, { ...host, vm: null }]));
  });
  if (!before || !after) return undefined;
  // A host that comes or goes shows in its resources.
  const common = (hosts: Data): Data =>
    Object.fromEntries(Object.entries(hosts).filter(([name]) => name in before && name in after));
  const fields = differences(common(before), common(after), "").filter((field) => "after" in field);
  return fields.length > 0 ? { action: "update", kind: "Output", name: "inventory", fields } : undefined;
}

function fieldsOf(step: Step): Field[] {
  const { kind } = stepSubject(step);
  if (!step.old || !step.new || step.op === "create" || BOOKKEEPING.includes(kind)) return [];
  const isReplaced = step.op === "replace";
  const all = differences(step.old.inputs, step.new.inputs, "");
  const causes = all.filter(({ path }) => !DERIVED.test(path));
  // A VMI's name is a digest of its manifest and its boot data.
  if (kind === "VirtualMachineInstance" && isReplaced) return causes.length > 0 ? causes : [{ path: "boot data" }];

  // The engine names the fields that count, also a secret one, whose two values look alike here.
  const named = (isReplaced ? step.keys : step.diffs)?.filter((key) => !key.startsWith("__")) ?? [];
  if (named.length === 0) return causes;
  return [...new Set(named)].flatMap((key) => {
    const within = all.filter(({ path }) => `${path}.`.replaceAll("[", ".").startsWith(`${key}.`));
    return within.length > 0 ? within : [{ path: key }];
  });
}

function differences(before: unknown, after: unknown, path: string): Field[] {
  if (path.startsWith("__") || JSON.stringify(before) === JSON.stringify(after)) return [];
  if ([before, after].some(isHidden)) return [{ path }];
  if (Array.isArray(before) && Array.isArray(after)) {
    const length = Math.max(before.length, after.length);
    return Array.from({ length }, (_, i) => differences(before[i], after[i], `${path}[${i}]`)).flat();
  }
  if (isRecord(before) && isRecord(after)) {
    return Object.keys({ ...before, ...after }).flatMap((key) =>
      differences(before[key], after[key], path ? `${path}.${key}` : key),
    );
  }
  return [{ path, before: before ?? null, after: after ?? null }];
}

function isHidden(value: unknown): boolean {
  return value === UNKNOWN || value === "[secret]" || (isRecord(value) && SPECIAL_VALUE in value);
}
