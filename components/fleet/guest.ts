import { under } from "../../lib/checks";
import type { Path, Report } from "../../lib/faults";
import type { Data } from "../../lib/merge";
import { readCloudConfig } from "./boot/cloud-config";
import { readIgnition } from "./boot/ignition";
import { checkGuestOptions } from "./guest-checks";
import {
  machineKeys,
  topologyKeys,
  type BootFormat,
  type CpuTopology,
  type GuestOptions,
  type ScratchDisk,
} from "./schema";

/** What every platform knows of a machine, with the fleet's defaults and muster's own applied. */
export interface ResolvedGuest {
  cpu: Required<CpuTopology>;
  memory: string;
  scratchDisks: ScratchDisk[];
  groups: string[];
  vars: Data;
  bootFormat: BootFormat;
  /** The user's boot data, the fleet's first. */
  bootConfigs: Data[];
  networkData?: string;
}

/** `defaults`, or one machine's own options. */
export interface Layer<Options = GuestOptions> {
  at: Path;
  options: Options;
}

export function layersOf<Options>(key: string, own: Options, defaults: Options): Layer<Options>[] {
  return [
    { at: ["defaults"], options: defaults },
    { at: ["machines", key], options: own },
  ];
}

/** The machine wins over `defaults`: maps merge by key, boot data adds up, and the rest is replaced. */
export function resolveGuest(key: string, own: GuestOptions, defaults: GuestOptions, report: Report): ResolvedGuest {
  const layers = layersOf(key, own, defaults);
  for (const { at, options } of layers) checkGuestOptions(options, under(at, report));
  const cpu = own.cpu ?? defaults.cpu ?? machineKeys.cpu.fallback;
  const topology = typeof cpu === "number" ? { cores: cpu } : cpu;
  const countOf = (part: keyof CpuTopology): number => topology[part] ?? topologyKeys[part].fallback;
  const bootFormat = impliedFormat(own) ?? impliedFormat(defaults) ?? "cloud-init";
  const unused = bootFormat === "ignition" ? "cloudInit" : "ignition";
  if (own[unused])
    report(
      ["machines", key, unused],
      `would be ignored, as ${key} boots by ${bootFormat}; remove it or set bootFormat`,
    );
  return {
    cpu: { cores: countOf("cores"), sockets: countOf("sockets"), threads: countOf("threads") },
    memory: own.memory ?? defaults.memory ?? machineKeys.memory.fallback,
    scratchDisks: own.scratchDisks ?? defaults.scratchDisks ?? [],
    groups: [...new Set(own.groups ?? defaults.groups)],
    vars: { ...defaults.vars, ...own.vars },
    bootFormat,
    bootConfigs: layers.flatMap((layer) => readBootConfig(layer, bootFormat, report)),
    networkData: own.networkData ?? defaults.networkData,
  };
}

function impliedFormat({ bootFormat, cloudInit, ignition }: GuestOptions): BootFormat | undefined {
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
