import { quote, type Path, type Report } from "../../../../lib/faults";
import { isRecord, type Data } from "../../../../lib/merge";
import { layersOf, resolveGuest, type Layer, type ResolvedGuest } from "../../../fleet/guest";
import { hostCount } from "../../../fleet/hosts";
import type { GuestOptions } from "../../../fleet/schema";
import { checkMachineOptions } from "./checks";
import { machineOptions, type Machine, type MachineOptions, type Network, type VirtualMachineOptions } from "./schema";
import { resolveVirtualMachine } from "./virtual-machine-checks";

type Optional = "imagePullSecret" | "ipFamily";

/** A machine with the fleet's defaults and muster's own applied. */
export interface ResolvedMachine
  extends
    ResolvedGuest,
    Required<Omit<MachineOptions, keyof GuestOptions | Optional | "patch" | "virtualMachine">>,
    Pick<MachineOptions, Optional> {
  patches: Data[];
  virtualMachine?: VirtualMachineOptions;
}

const POD_NETWORK: Network = { name: "default" };
/** What a Secret holds, less room for muster's own parts. */
const MAX_BOOT_BYTES = 1024 * 1024 - 4096;

/** The machine wins over `defaults`: maps merge by key, boot data and patches add up, and the rest is replaced. */
export function resolveMachine(key: string, own: Machine, defaults: MachineOptions, report: Report): ResolvedMachine {
  const at = ["machines", key];
  const layers = layersOf<MachineOptions>(key, own, defaults);
  for (const layer of layers) {
    checkMachineOptions(layer.options, layer.at, report);
    checkPatch(layer, report);
  }
  const pick = <K extends keyof MachineOptions>(name: K): MachineOptions[K] => own[name] ?? defaults[name];

  const image = pick("image");
  const virtualMachine = resolveVirtualMachine(layers, hostCount(own), report);
  const { claim, source } = virtualMachine?.rootDisk ?? {};
  if ((image ?? claim ?? source) === undefined)
    report([...at, "image"], "is missing; set it here or under defaults", "missing");
  const networks = pick("networks") ?? [POD_NETWORK];
  const names = networks.map(({ name }) => name);
  const addressNetwork = pick("addressNetwork") ?? networks.find(({ multus }) => !multus)?.name ?? names[0] ?? "";
  if (names.length > 0 && !names.includes(addressNetwork)) {
    const path = [...(own.addressNetwork ? at : ["defaults"]), "addressNetwork"];
    report(path, `${quote(addressNetwork)} is not a network of ${key}; choose from ${names.join(", ")}`);
  }

  const guest = resolveGuest(key, own, defaults, report);
  checkBootSize(guest, own.cloudInit === undefined ? ["defaults"] : at, report);
  const mounted = [...guest.scratchDisks, ...(virtualMachine?.disks ?? [])].find(({ mountPath }) => mountPath);
  if (mounted && guest.bootFormat === "none") {
    report(
      [...(own.bootFormat ? at : ["defaults"]), "bootFormat"],
      `is none, so nothing would mount the disk ${quote(mounted.name)} of ${key}; give it disks without a mountPath`,
    );
  }

  return {
    ...guest,
    image: image ?? "",
    imagePullSecret: pick("imagePullSecret"),
    cpuRequestRatio: pick("cpuRequestRatio") ?? machineOptions.cpuRequestRatio.fallback,
    memoryRequestRatio: pick("memoryRequestRatio") ?? machineOptions.memoryRequestRatio.fallback,
    labels: { ...defaults.labels, ...own.labels },
    annotations: { ...defaults.annotations, ...own.annotations },
    nodeSelector: { ...defaults.nodeSelector, ...own.nodeSelector },
    tolerations: pick("tolerations") ?? [],
    networks,
    addressNetwork,
    ipFamily: pick("ipFamily"),
    patches: layers.flatMap(({ options }) => (options.patch ? [options.patch] : [])),
    virtualMachine,
  };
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

function checkPatch({ at, options: { patch = {} } }: Layer<MachineOptions>, report: Report): void {
  const refuse = (path: Path, message: string): void => report([...at, "patch", ...path], message);
  for (const [key, value] of Object.entries(patch)) {
    if (key !== "spec" && key !== "metadata") refuse([key], "cannot be patched; a patch starts with spec or metadata");
    else if (!isRecord(value)) refuse([key], "must be a map");
  }
  for (const key of Object.keys(isRecord(patch.metadata) ? patch.metadata : {})) {
    if (!["labels", "annotations"].includes(key))
      refuse(["metadata", key], "cannot be patched; only labels and annotations can");
  }
}
