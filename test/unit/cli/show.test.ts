import { showEvents } from "../../../cli/engine/show";
import { Progress } from "../../../cli/progress";
import { kubeVirtReviewer } from "../../../components/platforms/kubevirt/review";
import { novaReviewer } from "../../../components/services/nova/review";

const host = { metadata: { annotations: { "muster/host": "db-0" } } };

test.each([
  ["a VM by its host", kubeVirtReviewer, "VirtualMachineInstance", host, ["db-0 was created\n"]],
  ["no Secret", kubeVirtReviewer, "Secret", host, []],
  ["Nova's instancetypes", novaReviewer, "VirtualMachineInstancetype", {}, ["x was created\n"]],
  ["nothing with an empty reviewer", {}, "VirtualMachineInstance", host, []],
])("progress shows %s", (_title, reviewer, kind, inputs, expected) => {
  const lines: string[] = [];
  const progress = new Progress([], { write: (line) => lines.push(line.replace(/^\[.*?\] /, "")) });
  const metadata = { op: "create", type: `kubernetes:x:${kind}`, urn: "::x", new: { inputs } };
  showEvents(progress, reviewer)({ resOutputsEvent: { metadata } } as any);
  expect(lines).toEqual(expected);
});
