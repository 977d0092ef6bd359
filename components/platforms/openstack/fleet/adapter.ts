import type { CloudAdapter } from "../../../fleet/cloud/adapter";
import type { Tags } from "../../../fleet/cloud/tags";
import { cloudIfAny } from "../connection/login";
import { checkFleet, checkMachine } from "./checks";
import { connect } from "./client";
import { choiceOf, locate } from "./place";
import { fleetKeys, LATE_KEYS, machineKeys, type FleetSettings, type LateKey, type MachineSettings } from "./schema";
import { isNoRoom } from "./servers";

export const openStackAdapter: CloudAdapter<FleetSettings, MachineSettings, LateKey> = {
  name: "openstack",
  title: "OpenStack",
  fleetKeys,
  machineKeys,
  lateKeys: LATE_KEYS,
  namespaceKey: "region",
  sizeNoun: "flavor",
  // Nova takes 65,535 characters of base64.
  maxUserDataBytes: Math.floor(65_535 / 4) * 3,
  scratchDevice: (index) => `/dev/vd${String.fromCharCode("b".charCodeAt(0) + index)}`,

  locate,
  checkFleet,
  checkMachine,
  makesFirewall: ({ securityGroups }) => securityGroups === undefined,

  hasCredentials: (place, env) => cloudIfAny(choiceOf(place), env) !== undefined,
  connect: (place, env) => connect(choiceOf(place), env),

  create: (fleet) => (require("./resources") as typeof import("./resources")).create(fleet),
  vmKind: "Instance",
  tagsIn: ({ metadata }) => metadata as Tags | undefined,
  isNoRoom,
};
