import ipaddr from "ipaddr.js";
import { quote, type Path, type Report } from "../../../../lib/faults";
import type { ClusterIdentity } from "../../../cluster/identity";
import { resolveMachine, type ResolvedMachine } from "../machine/resolve";
import type { Plural } from "../kinds";
import { checkName } from "../../../fleet/guest-checks";
import type { FleetIdentity, IdentityPart } from "../manifests";
import type { WaitLimits } from "../../../fleet/readiness";
import type { MachineOptions, Storage } from "../machine/schema";
import type { Data } from "../../../../lib/merge";
import { API_READINESS } from "./manifests";

type Sizes = Pick<MachineOptions, "cpu" | "memory">;
type Shared = Pick<
  MachineOptions,
  "imagePullSecret" | "labels" | "nodeSelector" | "tolerations" | "networks" | "addressNetwork"
>;

export interface KubeVirtClusterSettings extends Shared {
  namespace: string;
  /** RHCOS as a containerDisk image. */
  image: string;
  /** Whether the API is reachable only inside the hosting cluster. Default: false. */
  private?: boolean;
  controlPlane?: Sizes & Pick<Storage, "storageClass" | "accessMode"> & { diskSizeGB?: number };
  bootstrapMachine?: Sizes & { sshSourceRanges?: string[] };
  /** How long a stage's machines may take to get their addresses. Default: 40 minutes. */
  timeoutSeconds?: number;
  /** Default: 22. */
  sshPort?: number;
}

export interface KubeVirtClusterPlan {
  /** Its objects are marked as a fleet named after the infraID. */
  identity: FleetIdentity;
  /** The parts of `identity` that come from the environment. */
  ambient?: IdentityPart[];
  isPrivate: boolean;
  bootstrap: ResolvedMachine;
  master: ResolvedMachine;
  sshSourceRanges: string[];
  sshPort: number;
  limits: WaitLimits;
  fixed: Data;
}

/** The kinds that a cluster has beside VMIs and Secrets. */
export const CLUSTER_KINDS: Plural[] = ["virtualmachines", "services", "networkpolicies"];

export function planKubeVirtCluster(
  settings: KubeVirtClusterSettings,
  { infraId }: ClusterIdentity,
  report: Report,
): KubeVirtClusterPlan {
  const { namespace, image, imagePullSecret, labels, nodeSelector, tolerations, networks, addressNetwork } = settings;
  const { cpu = 4, memory = "16Gi", diskSizeGB = 120, storageClass, accessMode } = settings.controlPlane ?? {};
  const { sshSourceRanges = [], ...bootstrapSizes } = settings.bootstrapMachine ?? {};
  checkName(namespace, [], ["namespace"], report);
  if (networks?.every(({ multus }) => multus))
    report(["networks"], "needs the pod network too, which the API's Services lead to");
  const isDiskSize = Number.isInteger(diskSizeGB) && diskSizeGB >= 16;
  if (!isDiskSize)
    report(["controlPlane", "diskSizeGB"], `${diskSizeGB} must be a whole number from 16, the image's size`);
  sshSourceRanges.forEach((range, i) => {
    const isRange = range.includes(":")
      ? ipaddr.IPv6.isValidCIDR(range)
      : ipaddr.IPv4.isValidCIDRFourPartDecimal(range);
    if (!isRange)
      report(["bootstrapMachine", "sshSourceRanges", i], `${quote(range)} is not a range, such as 203.0.113.0/24`);
  });

  // A fleet's `defaults` are this spec's top level, and its machines the two maps.
  const asWritten = ([section, ...rest]: Path): Path =>
    section === "machines" || section === "defaults" ? rest : [section!, ...rest];
  const shared = {
    image,
    imagePullSecret,
    labels,
    nodeSelector,
    tolerations,
    networks,
    addressNetwork,
    bootFormat: "ignition",
    patch: API_READINESS,
  } as const;
  const machine = (key: string, own: MachineOptions): ResolvedMachine =>
    resolveMachine(key, own, shared, (path, message) => report(asWritten(path), message));
  const rootDisk = { size: `${isDiskSize ? diskSizeGB : 16}Gi`, storageClass, accessMode };
  const master = machine("controlPlane", { cpu, memory, groups: ["masters"], virtualMachine: { rootDisk } });
  return {
    identity: { fleet: infraId, namespace },
    isPrivate: settings.private ?? false,
    bootstrap: machine("bootstrapMachine", {
      cpu: bootstrapSizes.cpu ?? cpu,
      memory: bootstrapSizes.memory ?? memory,
      groups: ["bootstrap"],
    }),
    master,
    sshSourceRanges,
    sshPort: settings.sshPort ?? 22,
    limits: { timeoutSeconds: settings.timeoutSeconds ?? 2400, imagePullGraceSeconds: 60 },
    fixed: {
      namespace,
      image,
      networks: master.networks.map(({ name, binding = "bridge", multus }) => ({ name, binding, multus })),
      "controlPlane.diskSizeGB": diskSizeGB,
      "controlPlane.storageClass": storageClass,
      "controlPlane.accessMode": accessMode,
    },
  };
}
