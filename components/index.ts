export { MusterError } from "../lib/errors";
export type { Group, Inventory, InventoryHost } from "./fleet/inventory/inventory";
export type { BootFormat, CpuTopology, Ready, ScratchDisk, SshSettings } from "./fleet/schema";
export type {
  IpFamily,
  MachineOptions,
  Matcher,
  Network,
  PersistentDisk,
  RunStrategy,
  Storage,
  Toleration,
  VirtualMachineOptions,
} from "./platforms/kubevirt/machine/schema";
export type { Owner } from "./platforms/kubevirt/manifests";
export type { PlaybookSettings } from "./platforms/kubevirt/playbook/schema";
export type { FleetHost } from "./platforms/kubevirt/fleet/fleet-host";
export { VmFleet, type MachineArgs, type VmFleetArgs } from "./platforms/kubevirt/fleet/vm-fleet";
export { HelmService, type HelmServiceArgs } from "./services/helm/helm-service";
export type { IngressSettings } from "./services/helm/schema";
export type { Flavor } from "./services/nova/schema";
export { NovaFlavors, type NovaFlavorsArgs } from "./services/nova/nova-flavors";
export { NovaService, type NovaServiceArgs } from "./services/nova/nova-service";
export type { VirtualizationArgs } from "./platforms/kubevirt/install/arguments";
export { Virtualization } from "./platforms/kubevirt/install/virtualization";
