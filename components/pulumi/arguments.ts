import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { faultsError } from "../../lib/faults";
import { isRecord, valueAt } from "../../lib/merge";
import { parseShape } from "../../lib/schema";

/** A value in which every part, at any depth, may be a Pulumi input. */
export type DeepInput<T> = pulumi.Input<T extends object ? Inputs<T> : T>;
export type Inputs<T> = { [K in keyof T]: DeepInput<T[K]> };

/**
 * Checks a component's resolved arguments against the schema that checks a spec. An unknown key is only a warning, and
 * stays in the result, because programs that pass one have always worked.
 */
export function parseArguments<T>(schema: z.ZodType<T>, args: unknown, subject: string, resource?: pulumi.Resource): T {
  const { value, faults } = parseShape(schema, args);
  const unknown = faults.filter(({ code }) => code === "unknownKey");
  if (value === undefined || unknown.length < faults.length) throw faultsError(faults, () => subject);
  for (const fault of unknown) {
    const [given, holder] = [valueAt(args, fault.path), valueAt(value, fault.path.slice(0, -1))];
    if (given === undefined) continue;
    if (isRecord(holder)) holder[String(fault.path.at(-1))] = given;
    void pulumi.log.warn(faultsError([fault], () => subject).message, resource);
  }
  return value;
}
