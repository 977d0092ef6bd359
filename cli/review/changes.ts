import type { Inventory, InventoryHost } from "../../components/fleet/inventory/inventory";
import { isRecord, type Data } from "../../lib/merge";
import { UNKNOWN } from "../../components/pulumi/stored";
import type { Reviewer } from "../../components/review";
import { stepSubject, type Step } from "../engine/events";
import { displayedResource } from "../engine/show";

/** In the order of a preview, which has the destructive actions first. */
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

/** The engine writes a secret as a map with this key, or as `[secret]`. */
export const SPECIAL_VALUE = "4dabf18193072939515e22adb298388d";

/** Whether a step is about a resource on the platform. Components, providers and stack references are not. */
export function isResource(step: Step): boolean {
  return Boolean((step.new ?? step.old)?.custom) && !step.type.startsWith("pulumi:");
}

/** What a previewed step would change, if anything. */
export function changeOf(step: Step, reviewer: Reviewer): Change | undefined {
  if (step.type === "pulumi:pulumi:Stack") return inventoryChange(step, listedHosts, reviewer);
  if (step.type === "muster:index:VmFleet") return inventoryChange(step, inventoryHosts, reviewer);
  if (step.op === "import") return { action: "update", ...stepSubject(step), fields: [{ path: "is imported" }] };
  const action = ACTIONS.find((it) => it === step.op);
  if (!action || !isResource(step)) return undefined;
  const { kind, name } = displayedResource(step, reviewer);
  return { action, kind, name, fields: fieldsOf(step, reviewer) };
}

function listedHosts({ hosts }: Data): Data | undefined {
  if (!Array.isArray(hosts)) return undefined;
  return Object.fromEntries((hosts as InventoryHost[]).map((host) => [host.name, { ...host, vm: null }]));
}

/** A component that 0.1.0 stored has no list of hosts. */
function inventoryHosts({ inventory }: Data): Data | undefined {
  const hosts = (inventory as Partial<Inventory> | undefined)?.all?.hosts;
  return hosts && Object.fromEntries(Object.entries(hosts).map(([name, vars]) => [name, { vars }]));
}

/** A host's variables are in no resource, so their changes are read from the outputs of the stack or the component. */
function inventoryChange(
  { old, new: next }: Step,
  hostsIn: (outputs: Data) => Data | undefined,
  reviewer: Reviewer,
): Change | undefined {
  const [before, after] = [old, next].map((state) => hostsIn(state?.outputs ?? {}));
  if (!before || !after) return undefined;
  // A host that is added or removed is left out, because its resources show that already.
  const common = (hosts: Data): Data =>
    Object.fromEntries(Object.entries(hosts).filter(([name]) => name in before && name in after));
  const fields = differences(common(before), common(after), "").filter((field) => "after" in field);
  const { name = "inventory" } = reviewer.displayAs?.({ kind: "Output", name: "inventory", inputs: {} }) ?? {};
  return fields.length > 0 ? { action: "update", kind: "Output", name, fields } : undefined;
}

function fieldsOf(step: Step, { internalKinds, derivedFields, hiddenCauses }: Reviewer): Field[] {
  const { kind } = stepSubject(step);
  if (!step.old || !step.new || step.op === "create" || internalKinds?.includes(kind)) return [];
  const isReplaced = step.op === "replace";
  const all = differences(step.old.inputs, step.new.inputs, "");
  const causes = all.filter(({ path }) => !derivedFields?.test(path));
  const hiddenCause = hiddenCauses?.[kind];
  if (hiddenCause && isReplaced) return causes.length > 0 ? causes : [{ path: hiddenCause }];

  // The engine's list has only the fields that cause the step. It includes secret ones, which are masked in the inputs.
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
