import { gzipSync } from "node:zlib";
import { describeHost } from "../../../../components/platforms/qemu/host";
import { hardwareOf, type QemuPlan } from "../../../../components/platforms/qemu/plan";
import { requireSameMachine } from "../../../../components/platforms/qemu/resources/claim";
import { bootSector } from "../../../support/registry";
import { faultsOf, fleetOf, load, writeBeside } from "../../../support/specs";

const onQemu = (machine: object, rest: object = {}) => fleetOf({ node: machine }, { platform: "qemu", ...rest });
const planOf = (machine: object, rest?: object, env?: object) => load(onQemu(machine, rest), env).plan as QemuPlan;
writeBeside("disk.raw", bootSector());
writeBeside("disk.gz", gzipSync(bootSector()));

test.each([
  [{ image: "./absent.qcow2" }, {}, /machines.node.image: ".\/absent.qcow2" does not exist/],
  [{ image: "./disk.gz" }, {}, /is compressed; unpack it with gunzip/],
  [{ image: "./spec.yaml" }, {}, /is neither a qcow2 disk nor a raw one/],
  [{ image: "./" }, {}, /is not a file/],
  [{ image: "debian.qcow2" }, {}, /looks like a file; write .\/debian.qcow2/],
  [{ image: "https://example.com/a.img" }, {}, /is a URL; download the disk/],
  [{ image: "Not An Image" }, {}, /is not an image/],
  [{}, { defaults: {} }, /image: is missing; give image or os/],
  [{ qemu: { rootDisk: "20" } }, {}, /qemu.rootDisk: "20" has no unit/],
  [{ qemu: { arch: "arm64", firmware: "bios" } }, {}, /"bios" does not exist on arm64/],
  [{}, { qemu: { network: "10.1.2.3/24" } }, /is not the start of a range; write 10.1.2.0\/24/],
  [{}, { qemu: { network: "8.8.8.0/24" } }, /is not a private range/],
  [{ count: 7 }, { qemu: { network: "10.0.0.0/27" } }, /has room for 6 hosts, and the fleet has 7/],
  [{}, { ssh: { via: { jump: "bastion" } } }, /ssh.via: cannot be a jump host on qemu/],
])("%j with %j is refused", (machine, rest, fault) => {
  expect(faultsOf(onQemu(machine, rest))).toEqual([expect.stringMatching(fault)]);
});

test("a slip in the environment is refused", () => {
  expect(faultsOf(onQemu({}), { MUSTER_QEMU_MEMORY: "8GB", MUSTER_QEMU_ACCELERATOR: "emulate" })).toEqual([
    expect.stringMatching(/MUSTER_QEMU_MEMORY: "8GB" .* write 8Gi/),
    expect.stringMatching(/MUSTER_QEMU_ACCELERATOR: "emulate" .* choose from auto, hardware, emulation/),
  ]);
});

test("a fleet expires by default, unless it is protected or says never", () => {
  const rests = [{}, { ttl: "1h" }, { ttl: "never" }, { protect: true }];
  expect(rests.map((rest) => planOf({}, rest).ttlSeconds)).toEqual([43_200, 3600, undefined, undefined]);
});

test("the sandbox's SSH port does not move a real guest's", () => {
  const plan = planOf({}, {}, { MUSTER_SSH_PORT: "2222" });
  expect(hardwareOf(plan, plan.hosts[0]!.machine).port).toBe(22);
});

test("WinRM is forwarded in the place of SSH, and keeps its scheme", () => {
  const plan = planOf({ vars: { ansible_connection: "winrm", ansible_port: 5985 } });
  const vm = { folder: "", instance: "", privateAddress: "10.77.0.10", port: 40_000 };
  const { vars } = describeHost(plan, plan.hosts[0]!, vm, { seed: "", version: 2 });
  expect([hardwareOf(plan, plan.hosts[0]!.machine).port, vars.ansible_port, vars.ansible_winrm_scheme]).toEqual([
    5985,
    40_000,
    "http",
  ]);
});

test("render has each VM, and none of its boot data", () => {
  const machine = { image: "./disk.raw", cloudInit: { password: "hunter2" } };
  const rendered = JSON.stringify(load(onQemu(machine)).render());
  expect(rendered).toMatch(/"host":"node-0","image":"\/.*\/disk.raw".*"bootData":"\[redacted\]"/);
  expect(rendered).not.toContain("hunter2");
});

test("without QEMU the error has the command that installs it, and down needs none", async () => {
  const spec = load(onQemu({ qemu: { arch: "arm64" } }), { PATH: "" });
  await expect(async () => spec.preflight()).rejects.toThrow(
    /needs qemu-(system-aarch64|img), which is not on PATH. Install/,
  );
  await spec.preflight("down");
});

test("the state of a fleet on another machine is refused", () => {
  const claim = { name: "lab", folder: "/absent", machine: "another-laptop", keySeed: "", bootDataVersion: 2 as const };
  expect(() => requireSameMachine(claim)).toThrow("The fleet lab runs on another-laptop");
});
