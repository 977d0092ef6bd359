import fc from "fast-check";
import { AddressTracker } from "../../../../components/platforms/kubevirt/addresses/tracker";

const expected = { host: "node-0", name: "vm", uid: "u", network: "default" };
const nic = (...ipAddresses: string[]) => ({ name: "default", ipAddress: ipAddresses[0], ipAddresses });
const vmi = (status: object, spec: object = {}, metadata: object = {}): any => ({
  metadata: { name: "vm", namespace: "ci", uid: "u", ...metadata },
  spec,
  status: { phase: "Running", ...status },
});
const masquerade = (pod = {}) => ({
  networks: [{ name: "default", pod }],
  domain: { devices: { interfaces: [{ name: "default", masquerade: {} }] } },
});

function after(history: any[], wanted: object = {}) {
  const tracker = new AddressTracker([{ ...expected, ...wanted }]);
  for (const status of history) tracker.observe(status, false);
  return { address: tracker.vms[0]!.address, ...tracker.diagnose(tracker.vms[0]!) };
}

test.each([
  ["by name", [{ ipAddress: "172.17.0.1" }, { name: "other", ipAddress: "10.9.9.9" }, nic("10.1.1.1")], {}, "10.1.1.1"],
  ["without its prefix", [nic("10.1.1.1/24")], {}, "10.1.1.1"],
  ["IPv4 first", [nic("fd00::1", "10.1.1.1")], {}, "10.1.1.1"],
  ["IPv6 when it is all there is", [nic("fe80::1", "fd00::1")], {}, "fd00::1"],
  [
    "never link-local, loopback or junk",
    [nic("fe80::1/64", "169.254.1.1", "127.0.0.1", "::1", "0.0.0.0", "10.1", "")],
    {},
    undefined,
  ],
  ["never a guest-only device", [{ interfaceName: "docker0", ipAddress: "172.17.0.1" }], {}, undefined],
  ["never the masquerade guest", [nic("10.0.2.2", "fd10:0:2::2")], masquerade(), undefined],
  ["nor in a range of its own", [nic("192.168.5.2")], masquerade({ vmNetworkCIDR: "192.168.5.0/24" }), undefined],
  ["that range on a bridge", [nic("10.0.2.2")], {}, "10.0.2.2"],
])("an address is chosen: %s", (_name, interfaces, spec, address) => {
  expect(after([vmi({ interfaces }, spec)]).address).toBe(address);
});

test("the family that is asked for is the only one that counts", () => {
  expect(after([vmi({ interfaces: [nic("10.1.1.1", "fd00::1")] })], { ipFamily: "ipv6" }).address).toBe("fd00::1");
  expect(after([vmi({ interfaces: [nic("fd00::1")] })], { ipFamily: "ipv4" }).cause).toContain("fd00::1, not ipv4");
});

test("each further family is waited for, kept through a gap, and forgotten with its instance", () => {
  const bridged = { domain: { devices: { interfaces: [{ name: "default", bridge: {} }] } } };
  const [first, both] = [nic("10.1.1.1", "fe80::1"), nic("fd00::1", "10.1.1.1")].map((entry) =>
    vmi({ interfaces: [entry] }, bridged),
  );
  const wanted = { families: ["ipv4", "ipv6"] as any };
  expect(after([first], wanted)).toMatchObject({ state: "waiting", next: expect.stringContaining("no IPv6 address") });
  const tracker = new AddressTracker([{ ...expected, ...wanted }]);
  for (const status of [first, both, first]) tracker.observe(status, false);
  const byFamily = { ipv4: "10.1.1.1", ipv6: "fd00::1" };
  expect(new AddressTracker([{ ...expected, ...wanted }], tracker.vms).vms[0]).toMatchObject({ byFamily });
  const ownerReferences = [{ kind: "VirtualMachine", uid: "u" }];
  tracker.observe({ ...first, metadata: { ...first.metadata, uid: "next", ownerReferences } }, false);
  expect(tracker.vms[0]!.byFamily).toEqual({ ipv4: "10.1.1.1" });
});

test("neither a virtual IP nor a surviving IPv6 address displaces the last good one", () => {
  const history = [nic("10.1.1.1"), nic("10.1.1.200", "10.1.1.1"), nic("fd00::1")].map((entry) =>
    vmi({ interfaces: [entry] }),
  );
  expect(after(history).address).toBe("10.1.1.1");
});

test("an earlier address counts only for the same uid, network and family", () => {
  const carried = (change: object) =>
    new AddressTracker([{ ...expected, ...change }], [{ ...expected, address: "10.1.1.1" }]).vms[0]!.address;
  expect([{}, { uid: "new" }, { network: "lab" }, { ipFamily: "ipv6" }].map(carried)).toEqual([
    "10.1.1.1",
    undefined,
    undefined,
    undefined,
  ]);
});

const no = (type: string, reason: string, message = "") => ({ type, status: "False", reason, message });

test.each([
  ["noRoom", [no("PodScheduled", "Unschedulable")]],
  ["noRoom", [no("Synchronized", "FailedCreate", "exceeded quota: q")]],
  ["failed", [no("Synchronized", "FailedCreate", "failed quota: q: must specify limits.cpu")]],
  ["failed", [no("Synchronized", "FailedCreate", 'violates PodSecurity "restricted"')]],
  ["imagePull", [no("Synchronized", "ImagePullBackOff")]],
  ["waiting", [no("PodScheduled", "Unschedulable"), no("Synchronized", "FailedPvcNotFound")]],
  ["waiting", [no("Ready", "PodNotExists")]],
])("a VM that has not started is %s with %j", (state, conditions) => {
  expect(after([vmi({ phase: "Pending", conditions })]).state).toBe(state);
});

test("after any history, a host is ready only while it runs, at the last address that its own VMI showed", () => {
  const event = fc.record({
    uid: fc.constantFrom("u", "u", "u", "neighbour"),
    phase: fc.constantFrom("Scheduled", "Running", "Running", "Running", "Failed", "Succeeded", "Unknown"),
    good: fc.option(fc.constantFrom("10.1.1.1", "10.1.1.2", "10.1.1.3")),
    noise: fc.subarray(["fe80::1", "169.254.0.9", "10.0.2.2"]),
    deleting: fc.constantFrom(false, false, false, true),
  });
  const property = fc.property(fc.array(event), (events) => {
    const history = events.map(({ uid, phase, good, noise, deleting }) =>
      vmi({ phase, interfaces: [{ ipAddress: "172.17.0.1" }, nic(...noise, ...(good ? [good] : []))] }, masquerade(), {
        uid,
        deletionTimestamp: deleting ? "now" : undefined,
      }),
    );
    const own = events.filter(({ uid }) => uid === "u");
    const lastGood = own.findLast(({ phase, good }) => phase === "Running" && good)?.good ?? undefined;
    const { address, state } = after(history);
    expect(address).toBe(lastGood);
    expect(state === "ready").toBe(Boolean(lastGood) && own.at(-1)?.phase === "Running" && !own.at(-1)?.deleting);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
