import type { Data } from "../../lib/merge";
import { PROJECT, type Spec } from "../../stacks/spec";
import type { Step } from "../engine/events";
import { deferRareModules } from "../engine/deferred-modules";
import type { PreviewResult } from "./review";

/** Lists what the program registers. With no engine and no provider, nothing can be contacted and nothing is installed. */
export async function previewOffline(spec: Spec, stack: string): Promise<PreviewResult> {
  deferRareModules();
  const { runtime } = require("@pulumi/pulumi") as typeof import("@pulumi/pulumi");
  const steps: Step[] = [];
  const mocks: import("@pulumi/pulumi").runtime.Mocks = {
    call: () => ({}),
    newResource({ type, name, inputs }) {
      // The SDK marks a whole input as secret for one secret in it. Unwrapping is safe, as only machines' sizes are shown.
      const plain = Object.entries(inputs as Data).map(
        ([key, value]) => [key, runtime.unwrapRpcSecret(value)] as const,
      );
      // A provider's component counts as one resource, because only that provider can list its children.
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
