import type { Input, Output, Resource, Unwrap } from "@pulumi/pulumi";
import type { z } from "zod";
import { checked } from "../../lib/checks";
import type { Path, Report } from "../../lib/faults";
import { isRecord } from "../../lib/merge";
import { parseArguments, type DeepInput } from "../pulumi/arguments";
import { isAsync, lift } from "../pulumi/lift";

/** Settings in which every value may be an input, except those under the keys in `Plain`. */
export type WithInputs<Settings, Plain> = {
  [Key in keyof Settings]: Key extends Plain ? PlainValue<Settings[Key], Plain> : DeepInput<NonNullable<Settings[Key]>>;
};

/** A plain map or list may still hold inputs. */
type PlainValue<T, Plain> = T extends (infer Item)[] ? Input<Item>[] : T extends object ? WithInputs<T, Plain> : T;

interface Validation<Settings, Result> {
  /** What errors and warnings call the arguments' owner. */
  subject: string;
  resource?: Resource;
  schema: z.ZodType<Settings>;
  plainKeys: readonly string[];
  /** The checks that the schema cannot make. */
  check: (settings: Settings, report: Report) => Result;
}

/**
 * Checks arguments as a spec is checked: at once if they are plain, else when they have resolved. `check` gets them as
 * given, because parsing sorts a map's keys, and stacks have stored some maps as JSON in their program's order.
 */
export function validateArguments<Settings, Result>(
  args: object,
  { subject, resource, schema, plainKeys, check }: Validation<Settings, Result>,
): Result | Output<Unwrap<Result>> {
  const inputs = findInputs(args, plainKeys, []);
  checked(subject, (report) => {
    for (const { path } of inputs.filter((input) => plainKeys.includes(String(input.path.at(-1)))))
      report(path, "must be a plain value, not an Output or a promise");
  });
  return lift({ settings: args, values: inputs.map(({ value }) => value) }, ({ settings, values }) => {
    parseArguments(schema, settings, subject, resource);
    return checked(subject, (report) => {
      // Whether a key is given decides defaults and resources before its value is known.
      for (const [i, { path }] of inputs.entries())
        if (values[i] == null) report(path, "is an input that resolved to nothing; leave the key out");
      return check(settings as Settings, report);
    });
  });
}

function findInputs(map: object, plainKeys: readonly string[], at: Path): { path: Path; value: unknown }[] {
  return Object.entries(map).flatMap(([key, value]: [string, unknown]) => {
    if (isAsync(value)) return [{ path: [...at, key], value }];
    return plainKeys.includes(key) && isRecord(value) ? findInputs(value, plainKeys, [...at, key]) : [];
  });
}
