import { quote, type Path, type Report } from "../../../../lib/faults";
import { readCloudConfig } from "../../../fleet/boot/cloud-config";
import { readIgnition } from "../../../fleet/boot/ignition";
import { isRecord, type Data } from "../../../../lib/merge";
import { checkMachineOptions } from "./checks";
import type { BootFormat, CpuTopology, MachineOptions, Network, Machine, VirtualMachineOptions } from "../fleet/settings";
import { resolveVirtualMachine, type Layer } from "./virtual-machine-checks";

type Optional = "imagePullSecret" | "ipFamily" | "networkData";
type Layered = "cpu" | "cloudInit" | "ignition" | "patch" | "virtualMachine";

/** A machine with the fleet's defaults and muster's own applied. */
export interface ResolvedMachine
  extends Required<Omit<MachineOptions, Optional | Layered>>, Pick<MachineOptions, Optional> {
  cpu: Required<CpuTopology>;
  /** The user's boot data, the fleet's first. */
  bootConfigs: Data[];
  patches: Data[];
  virtualMachine?: VirtualMachineOptions;
}

const POD_NETWORK: Network = { name: "default" };

/** The machine wins over `defaults`: maps merge by key, boot data and patches add up, and the rest is replaced. */
export function resolveMachine(key: string, own: Machine, defaults: MachineOptions, report: Report): ResolvedMachine {
  const at = ["machines", key];
  const layers: Layer[] = [
    { at: ["defaults"], options: defaults },
    { at, options: own },
  ];
  for (const layer of layers) {
    checkMachineOptions(layer.options, layer.at, report);
    checkPatch(layer, report);
  }
  const pick = <K extends keyof MachineOptions>(name: K): MachineOptions[K] => own[name] ?? defaults[name];

  const image = pick("image");
  const virtualMachine = resolveVirtualMachine(layers, own.names?.length ?? own.count ?? 1, report);
  const { claim, source } = virtualMachine?.rootDisk ?? {};
  if ((image ?? claim ?? source) === undefined) report([...at, "image"], "is missing; set it here or under defaults");
  const networks = pick("networks") ?? [POD_NETWORK];
  const names = networks.map(({ name }) => name);
  const addressNetwork = pick("addressNetwork") ?? networks.find(({ multus }) => !multus)?.name ?? names[0] ?? "";
  if (names.length > 0 && !names.includes(addressNetwork)) {
    const path = [...(own.addressNetwork ? at : ["defaults"]), "addressNetwork"];
    report(path, `${quote(addressNetwork)} is not a network of ${key}; choose from ${names.join(", ")}`);
  }
  const cpu = pick("cpu") ?? 1;
  const { cores = 1, sockets = 1, threads = 1 } = typeof cpu === "number" ? { cores: cpu } : cpu;
  const bootFormat = impliedFormat(own) ?? impliedFormat(defaults) ?? "cloud-init";
  const unused = bootFormat === "ignition" ? "cloudInit" : "ignition";
  if (own[unused])
    report([...at, unused], `would be ignored, as ${key} boots by ${bootFormat}; remove it or set bootFormat`);

  return {
    image: image ?? "",
    imagePullSecret: pick("imagePullSecret"),
    cpu: { cores, sockets, threads },
    memory: pick("memory") ?? "2Gi",
    cpuRequestRatio: pick("cpuRequestRatio") ?? 0.25,
    memoryRequestRatio: pick("memoryRequestRatio") ?? 1,
    scratchDisks: pick("scratchDisks") ?? [],
    groups: [...new Set(pick("groups"))],
    vars: { ...defaults.vars, ...own.vars },
    labels: { ...defaults.labels, ...own.labels },
    annotations: { ...defaults.annotations, ...own.annotations },
    nodeSelector: { ...defaults.nodeSelector, ...own.nodeSelector },
    tolerations: pick("tolerations") ?? [],
    networks,
    addressNetwork,
    ipFamily: pick("ipFamily"),
    bootFormat,
    bootConfigs: layers.flatMap((layer) => readBootConfig(layer, bootFormat, report)),
    networkData: pick("networkData"),
    patches: layers.flatMap(({ options }) => (options.patch ? [options.patch] : [])),
    virtualMachine,
  };
}

function impliedFormat({ bootFormat, cloudInit, ignition }: MachineOptions): BootFormat | undefined {
  return bootFormat ?? (cloudInit ? "cloud-init" : ignition ? "ignition" : undefined);
}

function readBootConfig({ at, options }: Layer, format: BootFormat, report: Report): Data[] {
  const [key, read] =
    format === "ignition" ? (["ignition", readIgnition] as const) : (["cloudInit", readCloudConfig] as const);
  const given = options[key];
  if (given === undefined) return [];
  const config = read(given);
  if (typeof config !== "string") return [config];
  report([...at, key], config);
  return [];
}

function checkPatch({ at, options: { patch = {} } }: Layer, report: Report): void {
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
