import { Repairs } from "../../../../components/platforms/kubevirt/addresses/repairs";
import { AddressTracker } from "../../../../components/platforms/kubevirt/addresses/tracker";

const no = (type: string, reason: string, message = "") => ({ type, status: "False", reason, message });
const ownerReferences = [{ kind: "VirtualMachine", uid: "vm" }];
const source = (url: string) => ({ source: { registry: { url } } });
const machine = (status: object = {}, runStrategy = "Always"): any => ({
  metadata: { name: "m", namespace: "ci", uid: "vm" },
  spec: { runStrategy, dataVolumeTemplates: [{ metadata: { name: "root" }, spec: source("new") }] },
  status,
});
const instance = (status: object, uid = "i", resourceVersion = "1"): any => ({
  metadata: { name: "m", namespace: "ci", uid, resourceVersion, ownerReferences },
  status,
});
const disk = (status: object, spec: object = source("old"), metadata: object = {}): any => ({
  metadata: { name: "root", uid: "d", resourceVersion: "1", ownerReferences, ...metadata },
  spec,
  status,
});

function verdict(machines: any[], instances: any[] = [], dataVolume?: any) {
  const { runStrategy } = machines[0].spec;
  const tracker = new AddressTracker([{ host: "a", name: "m", uid: "vm", network: "default", runStrategy }]);
  for (const it of machines) tracker.observeMachine(it, false);
  for (const it of instances) tracker.observe(it, false);
  tracker.observeDisk("root", dataVolume);
  return tracker.diagnose(tracker.vms[0]!);
}

const EDITED = { conditions: [{ type: "RestartRequired", status: "True" }] };
const MOVED = { observedGeneration: 1, desiredGeneration: 2 };
const STUCK = { phase: "Scheduling", conditions: [no("PodScheduled", "Unschedulable")] };

test.each([
  [true, machine(EDITED), { phase: "Pending" }],
  [true, machine(EDITED), { phase: "Scheduled", conditions: [no("Synchronized", "No such CPU model")] }],
  [true, machine(MOVED), STUCK],
  [false, machine(MOVED), { phase: "Scheduling" }],
  [false, machine({ observedGeneration: 2, desiredGeneration: 2 }), STUCK],
  [false, machine(EDITED, "Manual"), STUCK],
  [false, machine(EDITED), { phase: "Scheduled" }],
  [false, machine(EDITED), { phase: "Running" }],
  [false, machine(EDITED), { phase: "Unknown" }],
  [false, machine(EDITED, "Once"), { phase: "Succeeded" }],
  [false, machine(EDITED), { ...STUCK, phaseTransitionTimestamps: [{ phase: "Running" }] }],
])("only an edited instance that never ran is replaced: %s (%#)", (isReplaced, vm, status) => {
  expect(verdict([vm], [instance(status)]).repair?.action === "replaceInstance").toBe(isReplaced);
});

const FAILING = { phase: "ImportScheduled", claimName: "root", conditions: [no("Running", "ImagePullFailed")] };
const NO_CLAIM = { conditions: [no("Bound", "ErrClaimNotValid")] };

test.each([
  [true, "its import fails", disk(FAILING)],
  [true, "it got no claim", disk(NO_CLAIM)],
  [false, "the spec is the same", disk(FAILING, source("new"))],
  [false, "it is filled", disk({ ...FAILING, phase: "Succeeded" })],
  [false, "its phase is unknown", disk({ ...FAILING, phase: "Unknown" })],
  [false, "it has no status yet, as after a restore", disk({})],
  [false, "it is merely pending", disk({ phase: "Pending", conditions: [no("Running", "")] })],
  [false, "it has a claim", disk({ ...NO_CLAIM, claimName: "root" })],
  [
    false,
    "its claim is lost",
    disk({ phase: "Failed", conditions: [no("Bound", "ClaimLost"), no("Running", "Error")] }),
  ],
  [false, "it has earlier stages", disk(FAILING, { ...source("old"), checkpoints: [{}] })],
  [
    false,
    "it came filled",
    disk(FAILING, undefined, { annotations: { "cdi.kubevirt.io/storage.prePopulated": "root" } }),
  ],
  [false, "it is another's", disk(FAILING, undefined, { ownerReferences: [] })],
])("a DataVolume is made again: %s, if %s", (isReplaced, _name, dataVolume) => {
  expect(verdict([machine()], [], dataVolume).repair?.action === "replaceDisk").toBe(isReplaced);
});

test.each([
  ["imagePull", FAILING],
  ["failed", NO_CLAIM],
  ["failed", { ...FAILING, conditions: [no("Running", "Error", "DataVolume too small to contain image")] }],
  ["failed", { ...FAILING, phase: "Failed" }],
  ["noRoom", { phase: "Pending", conditions: [no("Bound", "ErrExceededQuota", "is forbidden: exceeded quota: q")] }],
  ["waiting", { phase: "ImportInProgress" }],
])("a machine is %s with the DataVolume %j", (state, status) => {
  expect(verdict([machine({ printableStatus: "Provisioning" })], [], disk(status, source("new"))).state).toBe(state);
});

const crashes = (...counts: number[]) =>
  counts.map((consecutiveFailCount) =>
    machine({ printableStatus: "CrashLoopBackOff", startFailure: { consecutiveFailCount } }),
  );
const stopped = { printableStatus: "Stopped", runStrategy: "RerunOnFailure" };
const failure = (reason: string, message: string) => ({
  conditions: [{ type: "Failure", status: "True", reason, message }],
});

test.each([
  ["waiting", "two failed starts", crashes(0, 1, 2)],
  ["failed", "three", crashes(0, 1, 2, 3)],
  ["waiting", "many from before this wait, and one more", crashes(9, 10)],
  ["imagePull", "a DataVolume's error that cannot be read", [machine({ printableStatus: "DataVolumeError" })]],
  ["failed", "virtctl stop", [machine(), machine(stopped, "Halted")]],
  ["failed", "a power-off under RerunOnFailure", [machine(stopped, "RerunOnFailure")]],
  [
    "failed",
    "a deletion under RerunOnFailure",
    [machine({ ...stopped, printableStatus: "CrashLoopBackOff" }, "RerunOnFailure")],
  ],
  ["waiting", "a request to start", [machine({ ...stopped, stateChangeRequests: [{}] }, "RerunOnFailure")]],
  ["waiting", "no start by hand yet", [machine(stopped, "Manual")]],
  ["failed", "a refused instance", [machine(failure("FailedCreate", 'admission webhook "a" denied the request'))]],
  ["noRoom", "a quota on instances", [machine(failure("FailedCreate", "is forbidden: exceeded quota: q"))]],
])("a machine with no instance is %s after %s", (state, _name, history) => {
  expect(verdict(history).state).toBe(state);
});

test("a repair deletes only the version that was judged, judges a newer one again, and is made once", async () => {
  const request = jest.fn().mockResolvedValueOnce(undefined).mockResolvedValue({});
  const repairs = new Repairs({ request } as any, "ci");
  const states = [];
  for (const [uid, version] of [
    ["i", "1"],
    ["i", "1"],
    ["i", "2"],
    ["i", "3"],
    ["next", "4"],
  ]) {
    states.push(repairs.apply("a", verdict([machine(EDITED)], [instance(STUCK, uid, version)]), true).state);
    await repairs.settled();
  }
  expect(states).toEqual(["waiting", "waiting", "waiting", "waiting", "noRoom"]);
  expect(request.mock.calls.map(([method, , { body }]) => [method, body.preconditions])).toEqual([
    ["DELETE", { uid: "i", resourceVersion: "1" }],
    ["DELETE", { uid: "i", resourceVersion: "2" }],
  ]);
});

test.each([
  ['unable to create DataVolume manifest: datasources.cdi.kubevirt.io "fedra" not found', "in sourceRef"],
  [
    "User system:serviceaccount:ci:default has insufficient permissions in clone source namespace os",
    "clone-source.yaml",
  ],
])("a source that cannot be cloned fails, and KubeVirt is prompted to try again: %s", (message, advice) => {
  const vm = machine({ conditions: [{ type: "Failure", status: "True", reason: "FailedCreate", message }] });
  const found = verdict([vm]);
  expect(found).toMatchObject({ state: "failed", next: expect.stringContaining(advice) });
  const request = jest.fn().mockResolvedValue({});
  new Repairs({ request } as any, "ci").apply("a", found, true);
  expect(request.mock.calls).toEqual([["PATCH", expect.stringMatching(/virtualmachines\/m$/), expect.anything()]]);
});

test("a DataSource that KubeVirt has resolved is no edit of the disk, and a new volumeMode is", () => {
  const status = { phase: "Pending", conditions: [no("Bound", "ErrClaimNotValid")] };
  const resolved = disk(status, { source: { pvc: { name: "fedora-1" } }, storage: {} });
  const repairFor = (storage: object) => {
    const vm = machine();
    vm.spec.dataVolumeTemplates[0].spec = { sourceRef: { name: "fedora" }, storage };
    return verdict([vm], [], resolved).repair?.action;
  };
  expect([repairFor({}), repairFor({ volumeMode: "Block" })]).toEqual([undefined, "replaceDisk"]);
});

test.each([
  ["CloneWithoutSource", "waiting"],
  ["CloneValidationFailed", "failed"],
])("a clone with the event %s is %s, with or without the right to read it", (reason, state) => {
  for (const dataVolume of [disk({ phase: "CloneScheduled" }), undefined]) {
    const tracker = new AddressTracker([
      { host: "a", name: "m", uid: "vm", network: "default", runStrategy: "Always" },
    ]);
    tracker.observeMachine(machine({ printableStatus: "Provisioning" }), false);
    tracker.observeDisk("root", dataVolume);
    const involvedObject = { kind: "DataVolume", name: "root", uid: "d" };
    tracker.observeAllEvents([{ metadata: { name: "e", uid: "e" }, type: "Warning", reason, involvedObject }]);
    expect(tracker.diagnose(tracker.vms[0]!)).toMatchObject({ state, cause: expect.stringContaining(reason) });
  }
});
