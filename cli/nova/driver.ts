import type { NovaOutputs } from "../../stacks/nova/program";
import type { NovaSpec } from "../../stacks/nova/spec";
import type { Driver } from "../drivers";
import { showEvents } from "../engine/show";
import { Progress, say } from "../progress";

export const novaDriver: Driver<NovaSpec> = {
  waits: ["ready"],
  tools: "nova",
  hasNoInventory: true,
  stages: {
    release: /^HelmRelease /,
    ingresses: /^Ingress /,
    rollout: /^Readiness nova-rollout$/,
    flavors: /^FlavorList |Instancetype | nova-instancetypes$/,
  },

  async up({ spec, stack, interrupt }) {
    const began = performance.now();
    say(`Nova: the release ${spec.release.name} in the namespace ${spec.release.namespace}.`);
    const outputs = await stack.up<NovaOutputs>(spec, { onEvent: showEvents(new Progress()), interrupt });
    say(`Ready: revision ${outputs.revision} in ${((performance.now() - began) / 1000).toFixed(1)}s.`);
    console.log(JSON.stringify(outputs, null, 2));
  },
};
