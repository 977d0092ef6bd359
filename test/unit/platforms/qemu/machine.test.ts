import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Duplex } from "node:stream";
import { setImmediate as tick } from "node:timers/promises";
import { leaseFor, saveLease } from "../../../../components/platforms/qemu/network";
import { hostArch } from "../../../../components/platforms/qemu/schema";
import { vmFolder, writeRecord } from "../../../../components/platforms/qemu/store";
import { Switch } from "../../../../components/platforms/qemu/supervisor/switch";
import { chooseAcceleration } from "../../../../components/platforms/qemu/vm/accelerator";
import { findUefi, firmwareFor } from "../../../../components/platforms/qemu/vm/firmware";
import { scratchFolder } from "../../../support/files";
import { bootSector } from "../../../support/registry";

describe("the switch", () => {
  const [A, B, ROUTER, ALL] = ["52540000000a", "52540000000b", "52550a4d0002", "ffffffffffff"];
  const udpTo = (port: string) => `0800${"45".padEnd(18, "0")}11${"0".repeat(24)}${port}`;
  const frame = (to: string, from: string, rest = udpTo("0035")) => {
    const body = to + from + rest;
    return (body.length / 2).toString(16).padStart(8, "0") + body;
  };

  /** Sends each frame from its port, a byte at a time, and returns which ports got the last one. */
  async function receiversOf(...sent: [port: string, frame: string][]) {
    const [network, got, ports] = [new Switch(), new Map<string, string>(), new Map<string, Duplex>()];
    const port = (name: string) => {
      const write = (chunk: Buffer, _: unknown, done: () => void) => (got.set(name, chunk.toString("hex")), done());
      return ports.set(name, new Duplex({ read: () => undefined, write })).get(name)!;
    };
    for (const name of "abc") network.plug(port(name), port(`router of ${name}`));
    for (const [name, hex] of sent) {
      for (const byte of Buffer.from(hex, "hex")) ports.get(name)!.push(Buffer.of(byte));
      await tick();
    }
    return [...got].flatMap(([name, hex]) => (hex === sent.at(-1)![1] ? [name] : [])).sort();
  }

  test.each([
    ["a frame for its router", frame(ROUTER, A), ["router of a"]],
    ["a frame for a guest that has spoken", frame(B, A), ["b"]],
    ["a frame for an unknown address", frame("020000000001", A), ["b", "c"]],
    ["ARP", frame(ALL, A, "0806"), ["b", "c", "router of a"]],
    ["DHCP", frame(ALL, A, udpTo("0043")), ["b", "c", "router of a"]],
    ["any other broadcast", frame(ALL, A), ["b", "c"]],
    ["a frame that is too short", "00000002ffff", []],
  ])("passes %s on to the right ports", async (_, hex, ports) => {
    expect(await receiversOf(["b", frame(ROUTER, B)], ["a", hex])).toEqual(ports);
  });

  test("gives a router's broadcast to its own guest alone", async () => {
    expect(await receiversOf(["router of b", frame(ALL, ROUTER)])).toEqual(["b"]);
  });
});

test("a host keeps its address, and a former host's is used again only when no other is left", () => {
  const folder = scratchFolder();
  const take = (host: string, position: number, range = "10.0.0.0/27") => {
    const lease = leaseFor(folder, range, host, position);
    if (lease) saveLease(folder, lease);
    if (lease && host !== "gone")
      writeRecord(join(vmFolder(folder, host), "vm.json"), { privateAddress: lease.address });
    return lease?.address.replace("10.0.0.", "");
  };
  const addresses = [take("b", 1), take("gone", 0), take("b", 0), ..."cdefgh".split("").map((host) => take(host, 0))];
  expect(addresses).toEqual(["11", "10", "11", "12", "13", "14", "15", "10", undefined]);
  expect(take("b", 1, "10.9.0.0/16")).toBe("10.9.0.11");
});

test("a disk with no boot code, and any on arm64, boots by UEFI", () => {
  const [coded, empty] = [bootSector(), bootSector([])];
  expect([firmwareFor("amd64", coded), firmwareFor("amd64", empty), firmwareFor("arm64", coded)]).toEqual([
    "bios",
    "uefi",
    "uefi",
  ]);
});

test("the UEFI firmware is the first beside QEMU that fits and has no Secure Boot", () => {
  const prefix = scratchFolder();
  mkdirSync(join(prefix, "bin"));
  const describe = (name: string, architecture: string, features: string[] = []) => {
    const flash = { filename: join(prefix, "bin", name), format: "raw" };
    writeFileSync(flash.filename, "");
    writeRecord(join(prefix, "share/qemu/firmware", `${name}.json`), {
      "interface-types": ["uefi"],
      mapping: { executable: flash, "nvram-template": flash },
      targets: [{ architecture, machines: ["virt-*", "pc-q35-*"] }],
      features,
    });
    return flash.filename;
  };
  const files = [describe("1", "x86_64"), describe("2", "aarch64", ["enrolled-keys"]), describe("3", "aarch64")];
  expect(findUefi("arm64", files[0]!).code.filename).toBe(files[2]);
});

(process.platform === "linux" && hostArch() === "amd64" ? test : test.skip)(
  "KVM is taken only where it can work",
  () => {
    const folder = scratchFolder();
    const kvm = { device: join(folder, "kvm"), cpuInfo: join(folder, "cpuinfo") };
    const emulated = (why: string) => ({ accelerators: ["tcg"], emulatedBecause: expect.stringContaining(why) });
    expect(chooseAcceleration("auto", "amd64", kvm)).toEqual(emulated("this machine has no /"));
    expect(() => chooseAcceleration("hardware", "amd64", kvm)).toThrow("is set to hardware, but this machine has no");
    writeFileSync(kvm.device, "");
    writeFileSync(kvm.cpuInfo, "flags\t: fpu hypervisor\n");
    expect(chooseAcceleration("auto", "amd64", kvm)).toEqual(emulated("neither VT-x nor AMD-V"));
    writeFileSync(kvm.cpuInfo, "flags\t: fpu vmx hypervisor\n");
    expect(chooseAcceleration("auto", "amd64", kvm)).toEqual({ accelerators: ["kvm", "tcg"] });
    expect(chooseAcceleration("auto", "arm64", kvm)).toEqual(emulated("the image is for arm64"));
  },
);
