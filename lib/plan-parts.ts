import type { Report } from "./faults";

/**
 * A planner that makes each part of a plan from the settings that it names. In a program, a setting that is secret or
 * not known yet then affects only the parts that read it.
 */
export type PlanParts<Settings, Plan> = { [Part in keyof Plan]-?: PlanPart<Settings, Plan[Part]> };

export interface PlanPart<Settings, Value> {
  from: (keyof Settings & string)[];
  plan: (settings: Settings, report: Report) => Value;
}

/** Plans the parts that are `wanted`, by the keys that they read. The plan is sound only if nothing was reported. */
export function planParts<Settings, Plan>(
  parts: PlanParts<Settings, Plan>,
  settings: NoInfer<Settings>,
  report: Report,
  wanted: (from: string[]) => boolean = () => true,
): Plan {
  const planned = Object.entries<PlanPart<Settings, unknown>>(parts)
    .filter(([, { from }]) => wanted(from))
    .map(([name, { from, plan }]) => {
      const named = Object.fromEntries(from.map((key) => [key, settings[key]]));
      return [name, plan(named as Settings, report)];
    });
  return Object.fromEntries(planned) as Plan;
}
