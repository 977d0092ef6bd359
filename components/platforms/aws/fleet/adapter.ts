import type { CloudAdapter } from "../../../fleet/cloud/adapter";
import { AwsConnection } from "../connection/connection";
import { findCredentials } from "../connection/credentials";
import { findRegion } from "../connection/region";
import type { Tags } from "../connection/tags";
import { BOOT_SCRIPT, scratchDevice } from "./boot-script";
import { checkFleet, checkMachine } from "./checks";
import { fleetClient } from "./client";
import {
  fleetKeys,
  LATE_KEYS,
  machineKeys,
  type AwsFleetSettings,
  type AwsMachineSettings,
  type LateKey,
} from "./schema";

/** `RequestLimitExceeded` is left out: it is about the rate of requests, and not about room. */
const NO_ROOM = [
  /\b(Insufficient\w*Capacity|UnfulfillableCapacity|InsufficientFreeAddressesInSubnet|SpotMaxPriceTooLow)\b/,
  /\b((Vcpu|Instance|Volume|Vpc|InternetGateway|SecurityGroup|NetworkInterface)Limit|MaxSpotInstanceCount)Exceeded\b/,
  /\bUnsupported: Your requested instance type/,
];

export const awsAdapter: CloudAdapter<AwsFleetSettings, AwsMachineSettings, LateKey> = {
  name: "aws",
  title: "AWS",
  fleetKeys,
  machineKeys,
  lateKeys: LATE_KEYS,
  namespaceKey: "region",
  sizeNoun: "instance type",
  maxUserDataBytes: 16_384,
  bootScript: BOOT_SCRIPT,
  scratchDevice,

  // A spec that only falls back on AWS must load where the environment has no region.
  locate: ({ region }, env) => ({ namespace: region ?? findRegion(env) ?? "" }),
  checkFleet,
  checkMachine: (machine, _fleet, report) => checkMachine(machine, report),
  makesFirewall: ({ securityGroups }) => securityGroups === undefined,

  hasCredentials: ({ namespace }, env) => namespace !== "" && findCredentials(env) !== undefined,
  connect({ namespace }, env) {
    let aws: AwsConnection | undefined;
    return fleetClient(() => (aws ??= new AwsConnection(env, namespace || undefined)));
  },

  create: (fleet) => (require("./resources") as typeof import("./resources")).createResources(fleet),
  vmKind: "Instance",
  tagsIn: ({ tags }) => tags as Tags | undefined,
  isNoRoom: (text) => NO_ROOM.some((pattern) => pattern.test(text)),
};
