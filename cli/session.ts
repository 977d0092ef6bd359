import { readDocument } from "../stacks/document";
import { loadSpec, type AnySpec } from "../stacks/load";
import { ensureTools } from "../toolchain/install";
import { TOOL_SETS } from "../toolchain/tools";
import { engineEnv } from "./engine/backend";
import { Stack } from "./engine/stack";
import type { StateOptions, WaitOptions } from "./options";
import { say } from "./progress";

/** A checked spec and the stack that holds its state. */
export interface Session {
  spec: AnySpec;
  stack: Stack;
  stackName: string;
}

export function readSpec(path: string, { stack, timeout }: StateOptions & WaitOptions = {}): AnySpec {
  return loadSpec(readDocument(path), { env: process.env, stack, timeout });
}

export async function openSession(spec: AnySpec, options: StateOptions): Promise<Session> {
  await ensureTools(TOOL_SETS.core, say);
  const stackName = options.stack ?? spec.defaultStack;
  return { spec, stackName, stack: new Stack(stackName, engineEnv(options, true)) };
}
