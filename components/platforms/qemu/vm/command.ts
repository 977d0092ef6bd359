import { parseBytes } from "../../../../lib/quantity";
import { macOf } from "../network";
import type { Arch } from "../schema";
import type { Launch } from "../store";
import { DESCRIPTORS } from "../supervisor/protocol";
import type { Uefi } from "./firmware";
import { cpuCount, serialOf, type Hardware } from "./hardware";

/** QEMU runs in the VM's folder and knows its files by these names, so no path of the user's is in its options. */
export const FILES = {
  root: "root.qcow2",
  seed: "seed.iso",
  ignition: "ignition.json",
  variables: "uefi-variables",
  scratch: (name: string): string => `scratch-${name}.raw`,
};

export interface VmSetup {
  /** For `ps` to show. */
  title: string;
  instance: string;
  arch: Arch;
  address: string;
  hardware: Hardware;
  uefi?: Uefi;
}

/** Fedora CoreOS and Flatcar look for their config under different names. */
const IGNITION_NAMES = ["opt/com.coreos/config", "opt/org.flatcar-linux/config"];
/** Each turns off a feature that is slow to emulate. */
const EMULATED_CPUS: Record<Arch, string> = { amd64: "max,la57=off", arm64: "max,pauth-impdef=on" };

export function qemuArguments(vm: VmSetup, accelerator: Launch["accelerator"]): string[] {
  const { cpu, memory, bootFormat, scratchDisks } = vm.hardware;
  return [
    // It waits until the supervisor has connected its network.
    ["-S", "-nodefaults", "-no-user-config", "-display", "none", "-name", vm.title, "-uuid", vm.instance],
    // Some boot loaders reset a PC that has no screen. With graphics off, the BIOS copies its text to the console.
    vm.arch === "amd64" ? ["-machine", "q35,graphics=off", "-vga", "std"] : ["-machine", "virt,gic-version=max"],
    ["-accel", accelerator, "-cpu", accelerator === "tcg" ? EMULATED_CPUS[vm.arch] : "host"],
    ["-smp", `${cpuCount(cpu)},sockets=${cpu.sockets},cores=${cpu.cores},threads=${cpu.threads}`],
    ["-m", `${Math.ceil(parseBytes(memory)! / 2 ** 20)}M`, "-device", "virtio-rng-pci"],
    vm.uefi ? flash(vm.uefi) : [],
    ["-chardev", `socket,id=monitor,fd=${DESCRIPTORS.monitor}`, "-qmp", "chardev:monitor"],
    ["-chardev", `socket,id=serial,fd=${DESCRIPTORS.serial}`],
    ["-serial", "chardev:serial"],
    network(vm),
    disk("root", `file=${FILES.root},format=qcow2`, "bootindex=0"),
    bootFormat === "none" ? [] : disk("boot", `file=${FILES.seed},format=raw,readonly=on`, "serial=boot"),
    ...scratchDisks.map(({ name }, i) =>
      disk(`scratch${i}`, `file=${FILES.scratch(name)},format=raw`, `serial=${serialOf(name)}`),
    ),
    ...(bootFormat === "ignition" ? IGNITION_NAMES : []).map((it) => ["-fw_cfg", `name=${it},file=${FILES.ignition}`]),
  ].flat();
}

/** The card and the router each end at the supervisor's switch. The hub only joins the router to its socket. */
function network({ address, hardware: { network: range, isolated } }: VmSetup): string[] {
  const backends = [
    `socket,id=card,fd=${DESCRIPTORS.card}`,
    `user,id=router,ipv4=on,ipv6=off,net=${range},dhcpstart=${address},restrict=${isolated ? "on" : "off"}`,
    `socket,id=uplink,fd=${DESCRIPTORS.router}`,
    "hubport,id=router-port,hubid=0,netdev=router",
    "hubport,id=uplink-port,hubid=0,netdev=uplink",
  ];
  return [
    ...backends.flatMap((it) => ["-netdev", it]),
    "-device",
    `virtio-net-pci,netdev=card,mac=${macOf(address)},romfile=`,
  ];
}

/** No VM outlasts this machine's own restart, so no write has to wait for the real disk. */
function disk(id: string, drive: string, device: string): string[] {
  return [
    ...["-drive", `if=none,id=${id},${drive},cache=unsafe,discard=unmap`],
    ...["-device", `virtio-blk-pci,drive=${id},${device}`],
  ];
}

function flash({ code, variables }: Uefi): string[] {
  return [
    // In QEMU's options, a comma within a value is written twice.
    ...["-drive", `if=pflash,readonly=on,format=${code.format},file=${code.filename.replaceAll(",", ",,")}`],
    ...["-drive", `if=pflash,format=${variables.format},file=${FILES.variables}`],
  ];
}
