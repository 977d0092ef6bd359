import { under } from "../../lib/checks";
import type { Path, Report } from "../../lib/faults";
import { readBootData, type UserBootData } from "./boot/read";
import { resolveConnection, type Connection } from "./connection";
import { checkGuestOptions } from "./guest-checks";
import { resolveReady, type ReadyCondition } from "./ready/condition";
import {
  machineKeys,
  topologyKeys,
  type BootFormat,
  type CpuTopology,
  type GuestOptions,
  type ScratchDisk,
} from "./schema";

/** What every platform knows of a machine, with the fleet's defaults and muster's own applied. */
export interface ResolvedGuest extends UserBootData, Connection {
  cpu: Required<CpuTopology>;
  memory: string;
  scratchDisks: ScratchDisk[];
  groups: string[];
  ready: ReadyCondition;
  collect: string[];
  bootFormat: BootFormat;
  networkData?: string;
}

const IGNORED_KEYS: Record<BootFormat, (keyof GuestOptions)[]> = {
  "cloud-init": ["ignition"],
  ignition: ["cloudInit"],
  none: ["cloudInit", "ignition", "networkData"],
};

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
  for (const unused of IGNORED_KEYS[bootFormat].filter((name) => own[name]))
    report(
      ["machines", key, unused],
      `would be ignored, as the bootFormat of ${key} is ${bootFormat}; remove it or set bootFormat`,
    );
  const hasBootData = bootFormat !== "none";
  const connection = resolveConnection(layers, bootFormat, report);
  if (connection.hasOwnLogin && own.collect?.length)
    report(["machines", key, "collect"], "needs a login of muster's, which this machine does not have; remove it");
  return {
    cpu: { cores: countOf("cores"), sockets: countOf("sockets"), threads: countOf("threads") },
    memory: own.memory ?? defaults.memory ?? machineKeys.memory.fallback,
    scratchDisks: own.scratchDisks ?? defaults.scratchDisks ?? [],
    groups: [...new Set(own.groups ?? defaults.groups)],
    ...connection,
    ready: resolveReady(own, defaults, { ...connection, bootFormat }, ["machines", key], report),
    collect: [...new Set(layers.flatMap(({ options }) => options.collect ?? []))],
    bootFormat,
    ...readBootData(hasBootData ? layers : [], bootFormat, report),
    networkData: hasBootData ? (own.networkData ?? defaults.networkData) : undefined,
  };
}

function impliedFormat({ bootFormat, cloudInit, ignition }: GuestOptions): BootFormat | undefined {
  return bootFormat ?? (cloudInit ? "cloud-init" : ignition ? "ignition" : undefined);
}
