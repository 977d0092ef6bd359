import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { checked } from "../../lib/checks";
import type { Data } from "../../lib/merge";
import { planParts, type PlanPart, type PlanParts } from "../../lib/plan-parts";
import { strictMap } from "../../lib/schema";
import { parseArguments } from "./arguments";
import { isPlain } from "./lift";
import { knownOrUndefined } from "./outputs";

/** A plan whose parts are plain values when it comes from a spec, and outputs when it comes from a program. */
export type Planned<Plan> = { [Part in keyof Plan]: pulumi.Input<Plan[Part]> };

type Outputs<Plan> = { [Part in keyof Plan]-?: pulumi.Output<Plan[Part]> };

/**
 * Parses a component's arguments and plans each part once: now if it reads only plain ones, else when they resolve.
 * A part is secret or unknown only if an argument that it reads is. No part resolves unless all known arguments are
 * sound, so a refusal comes before any resource.
 */
export function planInputs<Keys extends z.ZodRawShape, Plan>(
  subject: string,
  keys: Keys,
  args: object,
  parts: PlanParts<NoInfer<z.output<z.ZodObject<Keys>>>, Plan>,
): Outputs<Plan> {
  const parse = (values: Data, absent: string[]): z.output<z.ZodObject<Keys>> => {
    const schema = strictMap({ ...keys, ...Object.fromEntries(absent.map((key) => [key, z.unknown().optional()])) });
    return parseArguments(schema, values, subject) as z.output<z.ZodObject<Keys>>;
  };
  const plain: Data = {};
  const inputs = new Map<string, pulumi.Output<unknown>>();
  for (const [key, value] of Object.entries(args as Data)) {
    // An unknown key only gets a warning, so its value is not looked at.
    if (!(key in keys)) plain[key] = value === undefined ? undefined : true;
    else if (!isPlain(value)) inputs.set(key, pulumi.output(value));
    else plain[key] = value;
  }
  const settings = parse(plain, [...inputs.keys()]);
  const readsPlain = (from: string[]): boolean => !from.some((key) => inputs.has(key));
  const early = checked(subject, (report) => planParts(parts, settings, report, readsPlain));

  const entries = [...inputs].map(([key, input]) => knownOrUndefined(input.apply((value) => [[key, value]])));
  const whole = pulumi.all(entries).apply((found): Data => {
    const known = Object.fromEntries(found.flatMap((entry) => entry ?? [])) as Data;
    const resolved = {
      ...settings,
      ...parse(
        known,
        Object.keys(keys).filter((key) => !(key in known)),
      ),
    };
    const isReady = (from: string[]): boolean => !readsPlain(from) && readsPlain(from.filter((key) => !(key in known)));
    return { ...early, ...checked(subject, (report) => planParts(parts, resolved, report, isReady)) } as Data;
  });
  const outputs = Object.entries<PlanPart<never, unknown>>(parts).map(([name, { from }]) => [
    name,
    pulumi.all([whole, from.map((key) => inputs.get(key))]).apply(([plan]) => plan[name]),
  ]);
  return Object.fromEntries(outputs) as Outputs<Plan>;
}
