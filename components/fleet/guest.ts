import { under } from "../../lib/checks";
import type { Path, Report } from "../../lib/faults";
import type { Data } from "../../lib/merge";
import { readBootData, type UserBootData } from "./boot/read";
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
export interface ResolvedGuest extends UserBootData {
  cpu: Required<CpuTopology>;
  memory: string;
  scratchDisks: ScratchDisk[];
  groups: string[];
  vars: Data;
  bootFormat: BootFormat;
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
    ...readBootData(layers, bootFormat, report),
    networkData: own.networkData ?? defaults.networkData,
  };
}

function impliedFormat({ bootFormat, cloudInit, ignition }: GuestOptions): BootFormat | undefined {
  return bootFormat ?? (cloudInit ? "cloud-init" : ignition ? "ignition" : undefined);
}
