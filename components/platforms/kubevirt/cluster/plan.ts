import type { Input } from "@pulumi/pulumi";
import ipaddr from "ipaddr.js";
import { quote, type Path, type Report } from "../../../../lib/faults";
import { API_PORT, type ClusterIdentity } from "../../../cluster/identity";
import { resolveMachine, type ResolvedMachine } from "../machine/resolve";
import type { Plural } from "../kinds";
import { checkName } from "../../../fleet/guest-checks";
import type { FleetIdentity, IdentityPart } from "../manifests";
import type { WaitLimits } from "../../../fleet/readiness";
import { binding, type MachineOptions, type Storage } from "../machine/schema";
import type { Data } from "../../../../lib/merge";
import { lift } from "../../../pulumi/lift";
import { libraryKeys, masterKeys, sharedKeys, type KubeVirtClusterSettings } from "./schema";

export interface KubeVirtClusterPlan {
  /** Its objects are marked as a fleet named after the infraID. */
  identity: FleetIdentity;
  /** The parts of `identity` that come from the environment. */
  ambient?: IdentityPart[];
  isPrivate: boolean;
  bootstrap: ResolvedMachine;
  master: ResolvedMachine;
  sshSourceRanges: string[];
  limits: WaitLimits;
  masterDisk: Pick<Storage, "storageClass" | "accessMode"> & { sizeGB: number };
}

/** The kinds that a cluster has beside VMIs and Secrets. */
export const CLUSTER_KINDS: Plural[] = ["virtualmachines", "services", "networkpolicies"];

/** The Services send traffic only to machines whose API server listens, as a load balancer's probe would. */
const API_READINESS: Data = { spec: { readinessProbe: { tcpSocket: { port: API_PORT }, periodSeconds: 5 } } };

export function planKubeVirtCluster(
  settings: KubeVirtClusterSettings,
  { infraId }: ClusterIdentity,
  report: Report,
): KubeVirtClusterPlan {
  const { namespace, image, imagePullSecret, labels, nodeSelector, tolerations, networks, addressNetwork } = settings;
  const {
    cpu = masterKeys.cpu.fallback,
    memory = masterKeys.memory.fallback,
    diskSizeGB = masterKeys.diskSizeGB.fallback,
    storageClass,
    accessMode,
  } = settings.controlPlane ?? {};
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

  // resolveMachine reports a fleet's paths. Here `defaults` is the top level, and the machines are two keys in it.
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
    resolveMachine(key, own, shared, (path, message, code) => report(asWritten(path), message, code));
  const rootDisk = { size: `${isDiskSize ? diskSizeGB : 16}Gi`, storageClass, accessMode };
  const master = machine("controlPlane", { cpu, memory, groups: ["masters"], virtualMachine: { rootDisk } });
  return {
    identity: { fleet: infraId, namespace },
    isPrivate: settings.private ?? sharedKeys.private.fallback,
    bootstrap: machine("bootstrapMachine", {
      cpu: bootstrapSizes.cpu ?? cpu,
      memory: bootstrapSizes.memory ?? memory,
      groups: ["bootstrap"],
    }),
    master,
    sshSourceRanges,
    limits: {
      timeoutSeconds: settings.timeoutSeconds ?? libraryKeys.timeoutSeconds.fallback,
      imagePullGraceSeconds: 60,
    },
    masterDisk: { sizeGB: diskSizeGB, storageClass, accessMode },
  };
}

/** The settings that the control-plane machines would not survive a change to, by their path in the spec. */
export function fixedSettings(plan: Input<KubeVirtClusterPlan>): Data {
  return {
    namespace: lift(plan, ({ identity }) => identity.namespace),
    image: lift(plan, ({ master }) => master.image),
    networks: lift(plan, ({ master }) =>
      master.networks.map(({ name, binding: own = binding.fallback, multus }) => ({ name, binding: own, multus })),
    ),
    "controlPlane.diskSizeGB": lift(plan, ({ masterDisk }) => masterDisk.sizeGB),
    "controlPlane.storageClass": lift(plan, ({ masterDisk }) => masterDisk.storageClass),
    "controlPlane.accessMode": lift(plan, ({ masterDisk }) => masterDisk.accessMode),
  };
}
