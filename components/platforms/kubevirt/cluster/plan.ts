import type { Input } from "@pulumi/pulumi";
import ipaddr from "ipaddr.js";
import { quote, type Path, type Report } from "../../../../lib/faults";
import { API_PORT, workerHosts, type ClusterIdentity } from "../../../cluster/identity";
import { resolveMachine, type ResolvedMachine } from "../machine/resolve";
import type { Plural } from "../kinds";
import { checkName } from "../../../fleet/guest-checks";
import type { FleetIdentity, IdentityPart } from "../manifests";
import type { WaitLimits } from "../../../fleet/readiness";
import { binding, type MachineOptions, type Storage } from "../machine/schema";
import type { Data } from "../../../../lib/merge";
import { lift } from "../../../pulumi/lift";
import type { KubeVirtFacts } from "./assets";
import type { ClusterRanges } from "./ranges";
import {
  BOOTSTRAP_DISK_GB,
  libraryKeys,
  masterKeys,
  sharedKeys,
  workerKeys,
  type KubeVirtClusterSettings,
} from "./schema";

/** What decides which resources there are. It is known before a program's inputs are. */
export interface ClusterShape {
  hasIngress: boolean;
  hasSshPolicy: boolean;
  /** With a disk, the bootstrap machine is a VirtualMachine. Without, it is a bare VMI, as in 0.1.0. */
  hasBootstrapDisk: boolean;
  workers: string[];
  /** The ranges to hold against the host's, if the assets tell them. */
  ranges?: ClusterRanges;
}

/** The settings that the shape follows from. Of the bootstrap's disk, only whether it is given counts. */
interface ShapeSettings {
  ingress?: boolean;
  workers?: { count?: number };
  bootstrapMachine?: { diskSizeGB?: unknown; sshSourceRanges?: unknown[] };
}

export interface KubeVirtClusterPlan extends ClusterShape {
  /** Its objects are marked as a fleet named after the infraID. */
  identity: FleetIdentity;
  /** The parts of `identity` that come from the environment. */
  ambient?: IdentityPart[];
  isPrivate: boolean;
  bootstrap: ResolvedMachine;
  master: ResolvedMachine;
  /** Of no meaning without workers. */
  worker: ResolvedMachine;
  /** Undefined for a cluster that was built without its manifests. */
  facts?: KubeVirtFacts;
  sshSourceRanges: string[];
  limits: WaitLimits;
  masterDisk: Pick<Storage, "storageClass" | "accessMode"> & { sizeGB: number };
}

export const HTTP_PORT = 80;
export const HTTPS_PORT = 443;

/** The kinds that a cluster has beside VMIs and Secrets. */
export const CLUSTER_KINDS: Plural[] = ["virtualmachines", "services", "networkpolicies"];

/** The Services send traffic only to machines whose API server listens, as a load balancer's probe would. */
const API_READINESS: Data = { spec: { readinessProbe: { tcpSocket: { port: API_PORT }, periodSeconds: 5 } } };

/** The same for the ingress Service, and the workers that run a router. */
const ROUTER_READINESS: Data = { spec: { readinessProbe: { tcpSocket: { port: HTTPS_PORT }, periodSeconds: 5 } } };

const MAX_WORKERS = 100;
const IMAGE_GB = 16;

const isWorkerCount = (count: number): boolean => Number.isInteger(count) && count >= 0 && count <= MAX_WORKERS;

export function shapeOf(settings: ShapeSettings, identity: ClusterIdentity, facts?: KubeVirtFacts): ClusterShape {
  const count = Number(settings.workers?.count ?? workerKeys.count.fallback);
  const workers = workerHosts(identity, isWorkerCount(count) ? count : 0);
  return {
    hasIngress: settings.ingress ?? (facts !== undefined || workers.length > 0),
    hasSshPolicy: Boolean(settings.bootstrapMachine?.sshSourceRanges?.length),
    hasBootstrapDisk: facts !== undefined || settings.bootstrapMachine?.diskSizeGB !== undefined,
    workers,
    ranges: facts?.ranges,
  };
}

/** Reports a new cluster that would have no node for its routers, and so would never finish its install. */
export function checkRouters({ workers }: ClusterShape, facts: KubeVirtFacts | undefined, reportIfNew: Report): void {
  if (!facts || facts.mastersSchedulable || facts.workers > 0 || workers.length > 0) return;
  const fix = "set workers.count to 2 or more, or create the assets again with mastersSchedulable: true";
  reportIfNew(["workers", "count"], `is 0, but the assets keep the routers off the control plane; ${fix}`);
}

export function planKubeVirtCluster(
  settings: KubeVirtClusterSettings,
  { identity, facts }: { identity: ClusterIdentity; facts?: KubeVirtFacts },
  report: Report,
): KubeVirtClusterPlan {
  const shape = shapeOf(settings, identity, facts);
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
  const { count = workerKeys.count.fallback, ...workers } = settings.workers ?? {};
  if (!isWorkerCount(Number(count)))
    report(["workers", "count"], `${count} must be a whole number from 0 to ${MAX_WORKERS}`);
  const onDisk = (key: string, sizeGB: number, own: Storage = {}): MachineOptions => {
    const isSize = Number.isInteger(sizeGB) && sizeGB >= IMAGE_GB;
    if (!isSize) report([key, "diskSizeGB"], `${sizeGB} must be a whole number from ${IMAGE_GB}, the image's size`);
    const size = `${isSize ? sizeGB : IMAGE_GB}Gi`;
    const rootDisk = { size, storageClass: own.storageClass ?? storageClass, accessMode: own.accessMode ?? accessMode };
    return { virtualMachine: { rootDisk } };
  };
  sshSourceRanges.forEach((range, i) => {
    const isRange = range.includes(":")
      ? ipaddr.IPv6.isValidCIDR(range)
      : ipaddr.IPv4.isValidCIDRFourPartDecimal(range);
    if (!isRange)
      report(["bootstrapMachine", "sshSourceRanges", i], `${quote(range)} is not a range, such as 203.0.113.0/24`);
  });

  // resolveMachine reports a fleet's paths. Here `defaults` is the top level, and the machines are keys in it.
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
  } as const;
  const machine = (key: string, own: MachineOptions, patch: Data = API_READINESS): ResolvedMachine =>
    resolveMachine(key, own, { ...shared, patch }, (path, message, code) => report(asWritten(path), message, code));
  const master = machine("controlPlane", { cpu, memory, groups: ["masters"], ...onDisk("controlPlane", diskSizeGB) });
  const worker = {
    cpu: workers.cpu ?? workerKeys.cpu.fallback,
    memory: workers.memory ?? workerKeys.memory.fallback,
    groups: ["workers"],
    ...onDisk("workers", workers.diskSizeGB ?? workerKeys.diskSizeGB.fallback, workers),
  };
  return {
    ...shape,
    facts,
    identity: { fleet: identity.infraId, namespace },
    isPrivate: settings.private ?? sharedKeys.private.fallback,
    bootstrap: machine("bootstrapMachine", {
      cpu: bootstrapSizes.cpu ?? cpu,
      memory: bootstrapSizes.memory ?? memory,
      groups: ["bootstrap"],
      ...(shape.hasBootstrapDisk && onDisk("bootstrapMachine", bootstrapSizes.diskSizeGB ?? BOOTSTRAP_DISK_GB)),
    }),
    master,
    worker: settings.workers ? machine("workers", worker, ROUTER_READINESS) : master,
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
