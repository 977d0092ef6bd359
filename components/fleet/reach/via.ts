import { z } from "zod";
import { badInput } from "../../../lib/errors";
import { quote } from "../../../lib/faults";
import { strictMap, suggest, text } from "../../../lib/schema";
import { jumpProblem } from "./jump";
import type { Via } from "./route";

export const DIRECT = "direct";

/** The key `ssh.via`, for a platform with these routes of its own. */
export function viaKey<const Name extends string>(
  routes: readonly Name[],
  description: string,
): z.ZodOptional<z.ZodType<typeof DIRECT | Name | { jump: string }>> {
  const jump = strictMap({
    jump: text.describe("A host to go through: [user@]host[:port], or one of your ssh config."),
  });
  return z
    .union([z.enum([DIRECT, ...routes]), jump], `must be ${[DIRECT, ...routes].join(", ")} or { jump: <host> }`)
    .optional()
    .describe(description);
}

/** Reads `--via`. */
export function parseVia(flag: string, routes: readonly string[] = []): Via {
  const jump = /^jump[=:](.*)$/s.exec(flag)?.[1];
  const problem = jump === undefined ? undefined : jumpProblem(jump);
  if (problem) throw badInput(`--via: ${problem}.`);
  if (jump !== undefined) return { jump };
  const names = [DIRECT, ...routes];
  if (names.includes(flag)) return flag;
  throw badInput(`--via ${quote(flag)} is not a way to the hosts; ${suggest(flag, [...names, "jump=<host>"])}`);
}
