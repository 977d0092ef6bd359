import type { Data } from "../../lib/merge";
import { PROJECT, type Spec } from "../../stacks/spec";
import type { Step } from "../engine/events";
import { skipUnusedModules } from "../engine/internals";
import type { Findings } from "./review";

/** Lists what the program registers. With no engine and no provider, nothing can be contacted and nothing is installed. */
export async function previewOffline(spec: Spec, stack: string): Promise<Findings> {
  skipUnusedModules();
  const { runtime } = require("@pulumi/pulumi") as typeof import("@pulumi/pulumi");
  const steps: Step[] = [];
  const mocks: import("@pulumi/pulumi").runtime.Mocks = {
    call: () => ({}),
    newResource({ type, name, inputs }) {
      // The SDK marks a whole input as secret for one secret in it. Only a machine's size is read from these.
      const plain = Object.entries(inputs as Data).map(
        ([key, value]) => [key, runtime.unwrapRpcSecret(value)] as const,
      );
      // An operator's manifest counts as one resource, since only the provider can take it apart.
      const state = { custom: !type.startsWith("muster:"), inputs: Object.fromEntries<unknown>(plain) };
      steps.push({ op: "create", type, urn: `::${name}`, new: state } as Step);
      return type === "pulumi:pulumi:StackReference" ? { id: name, state: { outputs: {} } } : { id: "", state: {} };
    },
  };
  await runtime.setMocks(mocks, PROJECT, stack, true, "organization");
  await spec.program();
  await runtime.disconnect();
  return { checked: false, steps, notes: [] };
}
