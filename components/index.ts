export { MusterError } from "../lib/errors";
export type { Group, Inventory, InventoryHost } from "./ansible/inventory";
export type {
  BootFormat,
  CpuTopology,
  IpFamily,
  MachineOptions,
  Network,
  Owner,
  ScratchDisk,
  SshSettings,
  Toleration,
} from "./kubevirt/settings";
export { VmFleet, type FleetHost, type MachineArgs, type VmFleetArgs } from "./kubevirt/vm-fleet";
