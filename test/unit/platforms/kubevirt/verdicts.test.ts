import { Grace } from "../../../../components/platforms/kubevirt/addresses/grace";
import { AddressTracker } from "../../../../components/platforms/kubevirt/addresses/tracker";
import { failureIn } from "../../../../lib/upstream-messages";

const no = (type: string, reason: string, message = "") => ({ type, status: "False", reason, message });
const yes = (type: string, reason = "", message = "") => ({ type, status: "True", reason, message });
const CREATED = "2026-01-01T10:00:00Z";
const vmi = (status: object, uid = "u", spec: object = {}): any => ({
  metadata: { name: `vm-${uid}`, namespace: "ci", uid, creationTimestamp: CREATED },
  spec,
  status: { phase: "Scheduling", activePods: { pod: "" }, ...status },
});
let count = 0;
const event = (reason: string, message = "", rest: object = {}): any => ({
  metadata: { uid: `e${++count}`, resourceVersion: String(count), creationTimestamp: CREATED },
  involvedObject: { kind: "Pod", name: "virt-launcher-vm-u-abcde", uid: "pod" },
  type: "Warning",
  reason,
  message,
  ...rest,
});

function verdicts(vmis: any[], events: any[] = []) {
  const uids = [...new Set(vmis.map(({ metadata }) => metadata.uid))];
  const tracker = new AddressTracker(uids.map((uid) => ({ host: uid, name: `vm-${uid}`, uid, network: "default" })));
  for (const it of vmis) tracker.observe(it, false);
  tracker.observeAllEvents(events);
  return tracker.vms.map((vm) => {
    const verdict = tracker.diagnose(vm);
    return { ...verdict, address: vm.address, text: `${verdict.cause}\n${verdict.next}` };
  });
}
const verdict = (status: object, events: any[] = [], spec = {}) => verdicts([vmi(status, "u", spec)], events)[0]!;
const refused = (message: string) => ({
  phase: "Pending",
  conditions: [no("Synchronized", "FailedCreate", `failed to create virtual machine pod: ${message}`)],
});
const forbidden = (message: string) => `pods "p" is forbidden: ${message}`;
const quota = (resource: string, requested: string, limit: string) =>
  forbidden(
    `exceeded quota: q, requested: ${resource}=${requested}, used: ${resource}=0, limited: ${resource}=${limit}`,
  );

test.each([
  [
    "failed",
    forbidden("cpu max limit to request ratio per Container is 3, but provided ratio is 4.000000"),
    "cpuRequestRatio to 0.34",
  ],
  [
    "failed",
    forbidden("[memory max limit to request ratio per Pod is 1250m, but provided ratio is 2]"),
    "memoryRequestRatio to 0.8",
  ],
  ["failed", forbidden("maximum memory usage per Container is 1Gi, but limit is 2Gi"), "within the LimitRange"],
  ["failed", forbidden("unable to validate against any security context constraint"), "security level"],
  ["failed", forbidden("no PriorityClass with name gold was found"), "gold"],
  ["failed", 'admission webhook "policy.example.com" denied the request: no team label', "no team label"],
  ["failed", `pods "p" is forbidden: ValidatingAdmissionPolicy 'a' with binding 'b' denied request: no`, "policy"],
  ["failed", 'Pod "p" is invalid: spec.tolerations[0].operator: Unsupported value', "tolerations"],
  ["failed", "failed to locate network attachment definition ci/lan", "NetworkAttachmentDefinition"],
  ["failed", quota("requests.memory", "8448Mi", "8Gi"), "It alone needs more requests.memory than the 8Gi"],
  ["failed", quota("limits.cpu", "2015m", "2"), "It alone"],
  ["noRoom", quota("requests.memory", "8192Mi", "8Gi"), "Retry"],
  ["noRoom", quota("requests.cpu", "500m", "1"), "Retry"],
  ["waiting", forbidden("status unknown for quota: q, resources: cpu"), "status unknown"],
  ["waiting", forbidden('error looking up service account ci/default: serviceaccount "default" not found'), "account"],
  ["waiting", 'Internal error occurred: failed calling webhook "a": connection refused', "webhook"],
])("a refused pod is %s: %s", (state, message, text) => {
  expect(verdict(refused(message))).toMatchObject({ state, text: expect.stringContaining(text) });
});

test.each([
  ["requests.memory", "2Gi", "5Gi", "failed"],
  ["requests.memory", "2Gi", "6Gi", "noRoom"],
  ["cpu", "100m", "300m", "noRoom"],
  ["pods", "1", "2", "failed"],
])("three VMs that each ask for %s=%s of a quota of %s are %s", (resource, each, limit, state) => {
  const spec = { domain: { resources: { requests: { memory: "2Gi", cpu: "100m" } } } };
  const fleet = [vmi(refused(quota(resource, each, limit)), "u", spec), vmi({}, "v", spec), vmi({}, "w", spec)];
  expect(verdicts(fleet)[0]!.state).toBe(state);
});

test("an object that the quota would refuse in an empty namespace promises no retry", () => {
  const code = (limit: string) => failureIn("kubernetes:core/v1:Secret", quota("count/secrets", "1", limit))?.code;
  expect([code("0"), code("10")]).toEqual([undefined, "noRoom"]);
});

test("the latest refusal counts, although the condition keeps the first", () => {
  const involvedObject = { kind: "VirtualMachineInstance", name: "vm-u", uid: "u" };
  const latest = event("FailedCreate", forbidden("violates PodSecurity"), { involvedObject });
  expect(verdict(refused("failed calling webhook"), [latest]).state).toBe("failed");
  const forerunner = { ...latest, involvedObject: { ...involvedObject, uid: "old" } };
  expect(verdict(refused("failed calling webhook"), [forerunner]).state).toBe("waiting");
});

const CONTROL_PLANE = "1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }";
const HOPELESS = "3 Preemption is not helpful for scheduling";
const FULL = "1 Preemption is not helpful for scheduling, 2 No preemption victims found for incoming pod";
const unscheduled = (reasons: string, preemption = HOPELESS) => {
  const message = `0/3 nodes are available: ${reasons}. preemption: 0/3 nodes are available: ${preemption}.`;
  return { conditions: [no("PodScheduled", "Unschedulable", message)] };
};

test.each([
  ["noRoom", `${CONTROL_PLANE}, 2 Insufficient cpu, 2 Insufficient memory`, FULL, "Retry"],
  ["noRoom", `${CONTROL_PLANE}, 2 Too many pods`, FULL, "Retry"],
  ["noRoom", `${CONTROL_PLANE}, 2 node(s) were unschedulable`, HOPELESS, "Retry"],
  ["noRoom", "3 node(s) had untolerated taint {node.kubernetes.io/disk-pressure: }", HOPELESS, "Retry"],
  ["noRoom", "1 Insufficient devices.kubevirt.io/kvm, 2 Insufficient memory", FULL, "Retry"],
  ["noRoom", "3 node(s) didn't match pod anti-affinity rules", FULL, "Retry"],
  ["failed", `${CONTROL_PLANE}, 2 node(s) didn't match Pod's node affinity/selector`, HOPELESS, "nodeSelector"],
  ["failed", `${CONTROL_PLANE}, 2 Insufficient devices.kubevirt.io/kvm`, FULL, "useEmulation"],
  ["failed", `${CONTROL_PLANE}, 2 Insufficient memory`, HOPELESS, "empty node"],
  ["waiting", "3 node(s) had untolerated taint(s)", HOPELESS, "tolerations"],
  ["waiting", "pod has unbound immediate PersistentVolumeClaims", HOPELESS, "storage class"],
])("an unscheduled pod is %s: %s", (state, reasons, preemption, text) => {
  expect(verdict(unscheduled(reasons, preemption))).toMatchObject({ state, text: expect.stringContaining(text) });
});

test("a VM that fits no node only lacks room once an autoscaler promises one", () => {
  const status = unscheduled("3 node(s) didn't match Pod's node affinity/selector");
  expect(verdict(status, [event("TriggeredScaleUp", "", { type: "Normal" })]).state).toBe("noRoom");
});

test("an unbound claim fails when its storage class does not exist, unless a later event says otherwise", () => {
  const involvedObject = { kind: "PersistentVolumeClaim", name: "data" };
  const events = [
    event("ProvisioningFailed", 'storageclass.storage.k8s.io "fats" not found', { involvedObject }),
    event("Provisioning", "", { involvedObject, type: "Normal" }),
  ];
  const spec = { volumes: [{ name: "a", persistentVolumeClaim: { claimName: "data" } }] };
  const status = unscheduled("pod has unbound immediate PersistentVolumeClaims");
  expect(verdict(status, events.slice(0, 1), spec)).toMatchObject({
    state: "failed",
    text: expect.stringContaining("fats"),
  });
  expect(verdict(status, events, spec).state).toBe("waiting");
});

const NO_NETWORK = 'network-attachment-definitions.k8s.cni.cncf.io "lan" not found';
test.each([
  ["failed", "cannot join its network", [event("FailedCreatePodSandBox", NO_NETWORK)]],
  ["failed", "cannot use its image", [event("InspectFailed", "invalid reference format")]],
  ["noRoom", "finds no free address", [event("FailedCreatePodSandBox", "no IP addresses available in range set")]],
  [
    "failed",
    'configmap "app" not found',
    [
      event("FailedMount", 'MountVolume.SetUp failed for volume "settings" : configmap "app" not found'),
      event("FailedMount", "Unable to attach or mount volumes: timed out waiting for the condition"),
    ],
  ],
  ["waiting", 'secret "boot" not found', [event("FailedMount", 'secret "boot" not found')]],
  ["waiting", "is in phase", [event("NoNetworkFound", NO_NETWORK), event("Pulling", "", { type: "Normal" })]],
  [
    "waiting",
    "is in phase",
    [event("NoNetworkFound", NO_NETWORK, { involvedObject: { ...event("").involvedObject, uid: "old" } })],
  ],
])("the launcher pod's events make it %s: %s (%#)", (state, text, events) => {
  expect(verdict({}, events)).toMatchObject({ state, text: expect.stringContaining(text) });
});

test("a binding plugin that KubeVirt does not know is a failure", () => {
  const status = refused("failed to render launch manifest: couldn't find configuration for network binding: past");
  expect(verdict(status)).toMatchObject({ state: "failed", text: expect.stringContaining("register the plugin") });
});

test("an eviction is named after the pod has gone, but not that of an earlier instance", () => {
  const [status, evicted] = [{ phase: "Failed", activePods: undefined }, event("Evicted", "low on memory")];
  expect(verdict(status, [evicted]).cause).toBe("failed (phase Failed, Evicted: low on memory)");
  evicted.metadata.creationTimestamp = "2026-01-01T09:59:59Z";
  expect(verdict(status, [evicted]).cause).toBe("failed (phase Failed)");
});

const running = (uid: string, ...ipAddresses: string[]) =>
  vmi({ phase: "Running", interfaces: [{ name: "default", ipAddresses }] }, uid);

test.each([
  ["waiting", { ...running("u", "10.1.1.1").status, conditions: [yes("Paused", "PausedByUser")] }],
  ["failed", { ...running("u", "10.1.1.1").status, conditions: [yes("Paused", "PausedIOError")] }],
  ["failed", { phase: "Scheduled", conditions: [no("Synchronized", "Synchronizing with the Domain failed.")] }],
  ["failed", { conditions: [no("Synchronized", "FailedGuaranteeResources")] }],
])("a VM is %s with %j", (state, status) => {
  expect(verdict(status).state).toBe(state);
});

test.each([
  ["both report it", [running("a", "10.1.1.1"), running("b", "10.1.1.1")], ["failed", "failed"]],
  ["one only had it", [running("a", "10.1.1.1"), running("a"), running("b", "10.1.1.1")], ["waiting", "waiting"]],
  [
    "one moved to it",
    [running("a", "10.1.1.1"), running("b", "10.1.1.2"), running("b", "10.1.1.1")],
    ["failed", "failed"],
  ],
  ["one moved on", [running("a", "10.1.1.1"), running("b", "10.1.1.1"), running("a", "10.1.1.2")], ["ready", "ready"]],
  [
    "one has ended",
    [running("a", "10.1.1.1"), vmi({ phase: "Failed" }, "a"), running("b", "10.1.1.1")],
    ["failed", "ready"],
  ],
])("two hosts and one address: %s", (_name, history, states) => {
  expect(verdicts(history).map(({ state }) => state)).toEqual(states);
});

test("hosts that share a virtual IP are each given their own address", () => {
  const hosts = verdicts([running("a", "10.1.1.100", "10.1.1.1"), running("b", "10.1.1.100", "10.1.1.2")]);
  expect(hosts.map(({ state, address }) => `${state} ${address}`)).toEqual(["ready 10.1.1.1", "ready 10.1.1.2"]);
});

test("a failure counts once it has lasted for its grace, which is longer on a rerun and starts anew after a recovery", () => {
  const [grace, clock] = [new Grace(), jest.spyOn(performance, "now")];
  const at = (seconds: number, host: string, state: "failed" | "waiting" = "failed") => {
    clock.mockReturnValue(seconds * 1000);
    const circumstances = { isRerun: host === "old", forNodesSeconds: 30 };
    return grace.apply(host, { state, cause: "", graceSeconds: 5, rerunGraceSeconds: 15 }, circumstances).state;
  };
  const seen = [
    at(0, "new"),
    at(0, "old"),
    at(5, "new"),
    at(5, "old"),
    at(15, "old"),
    at(16, "new", "waiting"),
    at(17, "new"),
  ];
  clock.mockRestore();
  expect(seen).toEqual(["waiting", "waiting", "failed", "waiting", "failed", "waiting", "waiting"]);
});
