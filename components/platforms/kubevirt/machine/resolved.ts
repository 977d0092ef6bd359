import type { Data } from "../../../../lib/merge";
import type { ResolvedGuest } from "../../../fleet/guest";
import type { GuestOptions } from "../../../fleet/schema";
import type { CpuTuning, Firmware, HardwareOptions } from "./hardware-schema";
import type { MachineOptions, VirtualMachineOptions } from "./schema";

type Optional = "imagePullSecret" | "ipFamily" | "addressVars";
type Reshaped = keyof GuestOptions | keyof HardwareOptions | "patch" | "virtualMachine";

export interface Hardware extends Omit<HardwareOptions, "firmware"> {
  firmware?: Firmware;
  cpu: CpuTuning;
}

/** A machine with the fleet's defaults and muster's own applied. */
export interface ResolvedMachine
  extends ResolvedGuest, Required<Omit<MachineOptions, Reshaped | Optional>>, Pick<MachineOptions, Optional> {
  hardware: Hardware;
  patches: Data[];
  virtualMachine?: VirtualMachineOptions;
}
