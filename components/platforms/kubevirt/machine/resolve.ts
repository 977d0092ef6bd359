import { quote, type Path, type Report } from "../../../../lib/faults";
import { layersOf, resolveGuest, type ResolvedGuest } from "../../../fleet/guest";
import { hostCount } from "../../../fleet/hosts";
import { checkMachineOptions } from "./checks";
import { checkHardware, pathOf, resolveHardware } from "./hardware";
import { checkPatches } from "./patch-checks";
import type { ResolvedMachine } from "./resolved";
import { machineOptions, type Machine, type MachineOptions, type Network } from "./schema";
import { resolveVirtualMachine } from "./virtual-machine-checks";
import { checkVolumes } from "./volumes";

export type { ResolvedMachine };

const POD_NETWORK: Network = { name: "default" };
/** What a Secret holds, less room for muster's own parts. */
const MAX_BOOT_BYTES = 1024 * 1024 - 4096;

/** The machine wins over `defaults`: maps merge by key, boot data and patches add up, and the rest is replaced. */
export function resolveMachine(key: string, own: Machine, defaults: MachineOptions, report: Report): ResolvedMachine {
  const at = ["machines", key];
  const layers = layersOf<MachineOptions>(key, own, defaults);
  for (const layer of layers) checkMachineOptions(layer.options, layer.at, report);
  const pick = <K extends keyof MachineOptions>(name: K): MachineOptions[K] => own[name] ?? defaults[name];

  const image = pick("image");
  const [hosts, hardware, volumes] = [hostCount(own), resolveHardware(layers), pick("volumes") ?? []];
  const virtualMachine = resolveVirtualMachine(layers, hosts, report);
  const { rootDisk } = virtualMachine ?? {};
  const otherRoot = rootDisk
    ? (rootDisk.claim ?? rootDisk.source ?? rootDisk.sourceRef)
    : (volumes.find(({ name }) => name === "root") ?? hardware.firmware?.kernelBoot);
  if ((image ?? otherRoot) === undefined)
    report([...at, "image"], "is missing; set it here or under defaults", "missing");
  const networks = pick("networks") ?? [POD_NETWORK];
  const names = networks.map(({ name }) => name);
  const addressNetwork = pick("addressNetwork") ?? networks.find(({ multus }) => !multus)?.name ?? names[0] ?? "";
  if (names.length > 0 && !names.includes(addressNetwork)) {
    const path = [...(own.addressNetwork ? at : ["defaults"]), "addressNetwork"];
    report(path, `${quote(addressNetwork)} is not a network of ${key}; choose from ${names.join(", ")}`);
  }
  networks.forEach(({ macAddress }, i) => {
    if (macAddress === undefined || hosts <= 1) return;
    report(
      [...pathOf(layers, "networks"), i, "macAddress"],
      `would be one address for ${hosts} hosts; give each its own machine`,
    );
  });

  const guest = resolveGuest(key, own, defaults, report);
  checkBootSize(guest, own.cloudInit === undefined ? ["defaults"] : at, report);
  const mounted = [...guest.scratchDisks, ...(virtualMachine?.disks ?? [])].find(({ mountPath }) => mountPath);
  if (mounted && guest.bootFormat === "none") {
    report(
      [...(own.bootFormat ? at : ["defaults"]), "bootFormat"],
      `is none, so nothing would mount the disk ${quote(mounted.name)} of ${key}; give it disks without a mountPath`,
    );
  }

  const ratio = (name: "cpuRequestRatio" | "memoryRequestRatio"): number =>
    hardware.cpu.dedicatedCpuPlacement ? 1 : (pick(name) ?? machineOptions[name].fallback);
  const machine: ResolvedMachine = {
    ...guest,
    image: image ?? "",
    imagePullSecret: pick("imagePullSecret"),
    cpuRequestRatio: ratio("cpuRequestRatio"),
    memoryRequestRatio: ratio("memoryRequestRatio"),
    labels: { ...defaults.labels, ...own.labels },
    annotations: { ...defaults.annotations, ...own.annotations },
    nodeSelector: { ...defaults.nodeSelector, ...own.nodeSelector },
    tolerations: pick("tolerations") ?? [],
    networks,
    addressNetwork,
    ipFamily: pick("ipFamily"),
    addressVars: pick("addressVars"),
    patches: layers.flatMap(({ options }) => (options.patch ? [options.patch] : [])),
    virtualMachine,
    volumes,
    hardware,
  };
  checkHardware(hardware, layers, hosts, report);
  checkVolumes(machine, layers, hosts, report);
  checkPatches(machine, layers, report);
  return machine;
}

function checkBootSize({ cloudInit: { parts } }: ResolvedGuest, at: Path, report: Report): void {
  const bytes = parts.reduce((sum, { headers, body }) => sum + Buffer.byteLength(headers + body), 0);
  if (bytes > MAX_BOOT_BYTES) {
    report(
      [...at, "cloudInit"],
      "comes to more than the 1 MiB that a Secret holds, with muster's part; have the guest fetch large files",
    );
  }
}
