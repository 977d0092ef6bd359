export { MusterError } from "../lib/errors";
export type { Group, Inventory, InventoryHost } from "./ansible/inventory";
export type {
  BootFormat,
  CpuTopology,
  IpFamily,
  MachineOptions,
  Matcher,
  Network,
  Owner,
  PersistentDisk,
  PlaybookSettings,
  RunStrategy,
  ScratchDisk,
  SshSettings,
  Storage,
  Toleration,
  VirtualMachineOptions,
} from "./kubevirt/settings";
export type { FleetHost } from "./kubevirt/fleet-host";
export { VmFleet, type MachineArgs, type VmFleetArgs } from "./kubevirt/vm-fleet";
export { HelmService, type HelmServiceArgs } from "./helm/helm-service";
export type { IngressSettings } from "./helm/ingress";
export type { Flavor } from "./openstack/flavor";
export { NovaFlavors, type NovaFlavorsArgs } from "./openstack/nova-flavors";
export { NovaService, type NovaServiceArgs } from "./openstack/nova-service";
export { Virtualization, type VirtualizationArgs } from "./operators/virtualization";
