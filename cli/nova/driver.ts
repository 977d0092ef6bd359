import type { NovaOutputs } from "../../stacks/nova/program";
import type { NovaSpec } from "../../stacks/nova/spec";
import type { Driver } from "../driver-interface";
import { showEvents } from "../engine/show";
import { Progress, say } from "../progress";

export const novaDriver: Driver<NovaSpec> = {
  waits: ["ready"],

  async up(run) {
    const { spec } = run;
    const progress = new Progress();
    const began = performance.now();
    say(`Nova: the release ${spec.release.name} in the namespace ${spec.release.namespace}.`);
    const outputs = await run.update<NovaOutputs>(spec, {
      onEvent: showEvents(progress, spec.platform.review()),
      note: (line) => progress.note(line),
    });
    say(`Ready: revision ${outputs.revision} in ${((performance.now() - began) / 1000).toFixed(1)}s.`);
    console.log(JSON.stringify(outputs, null, 2));
  },
};
