import { readDocument } from "../stacks/document";
import { loadSpec } from "../stacks/load";
import type { LoadOptions, Spec } from "../stacks/spec";
import { ensureTools } from "../toolchain/install";
import { TOOL_SETS } from "../toolchain/tools";
import { driverFor } from "./drivers";
import { engineEnv } from "./engine/backend";
import { lockStack } from "./engine/lock";
import { Stack } from "./engine/stack";
import type { StateOptions } from "./options";
import { say } from "./progress";

/** A checked spec and the stack that holds its state. */
export interface Session<S extends Spec = Spec> {
  spec: S;
  stack: Stack;
  stackName: string;
}

export function readSpec(path: string, { stack, timeout, offline }: Omit<LoadOptions, "env"> = {}): Spec {
  return loadSpec(readDocument(path), { env: process.env, stack, timeout, offline });
}

export async function openSession(spec: Spec, options: StateOptions): Promise<Session> {
  await ensureTools(TOOL_SETS[driverFor(spec).tools ?? "core"], say);
  const stackName = options.stack ?? spec.defaultStack;
  const stack = new Stack(stackName, engineEnv(options, true));
  stack.warmUp();
  await lockStack(stack.env.PULUMI_BACKEND_URL!, stackName);
  stack.recoverFromKill();
  return { spec, stackName, stack };
}
