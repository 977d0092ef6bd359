import type { CloudAdapter } from "../../../fleet/cloud/adapter";
import type { Tags } from "../../../fleet/cloud/tags";
import { findCredentials } from "../connection/credentials";
import { checkFleet, checkMachine, locate } from "./checks";
import { isNoRoom } from "./no-room";
import { fleetKeys, LATE_KEYS, machineKeys, type FleetSettings, type LateKey, type MachineSettings } from "./schema";

export const azureAdapter: CloudAdapter<FleetSettings, MachineSettings, LateKey> = {
  name: "azure",
  title: "Azure",
  fleetKeys,
  machineKeys,
  lateKeys: LATE_KEYS,
  namespaceKey: "region",
  placeKeys: ["cloud", "subscriptionId"],
  sizeNoun: "VM size",
  maxUserDataBytes: 65_535,
  scratchDevice: (index) => `/dev/disk/azure/scsi1/lun${index}`,
  locate,
  checkFleet,
  checkMachine,
  makesFirewall: ({ securityGroup }) => securityGroup === undefined,
  hasCredentials: (_place, env) => findCredentials(env) !== undefined,
  connect(place, env) {
    const { AzureFleetClient } = require("./client") as typeof import("./client");
    return new AzureFleetClient(place, env);
  },
  create: (fleet) => (require("./resources") as typeof import("./resources")).createResources(fleet),
  vmKind: "VirtualMachine",
  tagsIn: ({ tags }) => tags as Tags | undefined,
  isNoRoom,
};
