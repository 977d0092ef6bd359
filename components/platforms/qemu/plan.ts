import { statSync } from "node:fs";
import { jobName } from "../../../lib/ci-job";
import { parseDuration } from "../../../lib/duration";
import { messageOf } from "../../../lib/errors";
import { quote, type Report } from "../../../lib/faults";
import { fromSpec } from "../../../lib/named-files";
import { digest } from "../../../lib/names";
import { parseBytes } from "../../../lib/quantity";
import { suggest } from "../../../lib/schema";
import { connectsBySsh } from "../../fleet/connection";
import { layersOf, resolveGuest, type ResolvedGuest } from "../../fleet/guest";
import { checkSize } from "../../fleet/guest-checks";
import { loginOf, planFleet, type FleetPlan, type Surroundings } from "../../fleet/plan";
import { inspectDisk } from "./image/disk-file";
import { isPath, parseReference } from "./image/reference";
import { networkProblem } from "./network";
import { budgetProblem } from "./room";
import {
  ACCELERATORS,
  qemuFleetKeys,
  qemuMachineKeys,
  type Accelerator,
  type Arch,
  type FleetSettings,
  type MachineOptions,
} from "./schema";
import type { Hardware } from "./vm/hardware";

const DEFAULT_TTL = "12h";
/** Each disk takes one of the 32 slots of the VM's PCI bus. */
const MAX_SCRATCH_DISKS = 20;
const WINRM_PORTS = { http: 5985, https: 5986 };

export interface QemuMachine extends ResolvedGuest, Pick<Hardware, "rootDisk" | "firmware"> {
  /** A containerDisk's reference, or the absolute path of a disk. */
  image: string;
  arch?: Arch;
  accelerator: Accelerator;
}

export interface QemuPlan extends FleetPlan<QemuMachine>, Pick<Hardware, "network" | "isolated"> {
  scope: string;
  ttlSeconds?: number;
}

export interface PlanContext extends Surroundings {
  /** What the path of a disk is relative to. */
  folder: string;
  /** Files are not read. */
  identityOnly?: boolean;
}

export function planQemuFleet(settings: FleetSettings, context: PlanContext, report: Report): QemuPlan {
  const { env } = context;
  const resolve = (key: string, own: MachineOptions, defaults: MachineOptions): QemuMachine =>
    resolveMachine(key, own, defaults, context, report);
  // That variable is for the sandbox's stand-ins. A real guest's sshd does not move with it.
  const plan = planFleet(settings, { ...context, env: { ...env, MUSTER_SSH_PORT: undefined } }, resolve, report);
  const { network = qemuFleetKeys.network.fallback, isolated = qemuFleetKeys.isolated.fallback } = settings.qemu ?? {};
  const problem = networkProblem(network, plan.hosts.length);
  if (problem) report(["qemu", "network"], `${quote(network)} ${problem}`);
  if (typeof (context.via ?? plan.ssh.via) === "object")
    report(["ssh", "via"], "cannot be a jump host on qemu, whose hosts answer only on this machine; leave it out");
  for (const fault of [budgetProblem(env), acceleratorProblem(env.MUSTER_QEMU_ACCELERATOR)])
    if (fault) report([], fault);

  const ttl = plan.protect || settings.ttl === "never" ? undefined : (plan.ttl ?? DEFAULT_TTL);
  // Many projects on one laptop have a fleet.yaml, and those are not the same fleet.
  const scope = digest(jobName(env) ?? (settings.name === undefined ? context.folder : ""), 16);
  return { ...plan, network, isolated, scope, ttlSeconds: ttl === undefined ? undefined : parseDuration(ttl) };
}

function acceleratorProblem(given: string | undefined): string | undefined {
  if (!given || ACCELERATORS.some((it) => it === given)) return undefined;
  return `MUSTER_QEMU_ACCELERATOR: ${quote(given)} is not allowed; ${suggest(given, [...ACCELERATORS])}`;
}

function resolveMachine(
  key: string,
  own: MachineOptions,
  defaults: MachineOptions,
  { env, folder, identityOnly }: PlanContext,
  report: Report,
): QemuMachine {
  const guest = resolveGuest(key, own, defaults, report);
  const layers = layersOf(key, own, defaults);
  for (const { at, options } of layers) {
    const { qemu: { rootDisk } = {}, scratchDisks = [] } = options;
    if (rootDisk !== undefined) checkSize(rootDisk, [...at, "qemu", "rootDisk"], report);
    if (scratchDisks.length > MAX_SCRATCH_DISKS)
      report([...at, "scratchDisks"], `has ${scratchDisks.length} disks; a VM on qemu takes ${MAX_SCRATCH_DISKS}`);
  }
  const { arch, firmware, rootDisk, accelerator: chosen } = { ...defaults.qemu, ...own.qemu };
  if (arch === "arm64" && firmware === "bios")
    report(["machines", key, "qemu", "firmware"], '"bios" does not exist on arm64; leave it out');

  const source = layers.findLast(({ options }) => options.image !== undefined);
  const given = source?.options.image ?? "";
  const image = isPath(given) ? fromSpec(folder, given) : given;
  if (!source) report(["machines", key, "image"], "is missing; give image or os, here or under defaults", "missing");
  const problem = source && !identityOnly && (isPath(given) ? fileProblem(image) : referenceProblem(image));
  if (problem) report([...source.at, "image"], `${quote(given)} ${problem}`);
  const accelerator = (env.MUSTER_QEMU_ACCELERATOR as Accelerator) || (chosen ?? qemuMachineKeys.accelerator.fallback);
  return { ...guest, image, arch, firmware, rootDisk, accelerator };
}

function referenceProblem(image: string): string | undefined {
  if (/^https?:\/\//.test(image)) return "is a URL; download the disk, and write its path, starting with ./";
  if (/^[^:@]*\.(qcow2|img|raw)$/.test(image)) return `looks like a file; write ./${image}`;
  if (parseReference(image)) return undefined;
  return "is not an image; write a containerDisk such as quay.io/containerdisks/debian:12, or a path that starts with ./";
}

function fileProblem(path: string): string | undefined {
  try {
    if (!statSync(path).isFile()) return "is not a file; name a qcow2 or raw disk";
    const disk = inspectDisk(path);
    return typeof disk === "string" ? disk : undefined;
  } catch (error) {
    const isAbsent = (error as NodeJS.ErrnoException).code === "ENOENT";
    return isAbsent ? `does not exist; it was looked for at ${path}` : `cannot be read: ${messageOf(error)}`;
  }
}

export function hardwareOf({ ssh, network, isolated }: QemuPlan, machine: QemuMachine): Hardware {
  const { cpu, memory, rootDisk, firmware, bootFormat, vars } = machine;
  const scratchDisks = machine.scratchDisks.map(({ name, size }) => ({ name, size }));
  const winRmPort = WINRM_PORTS[vars.ansible_winrm_scheme === "http" ? "http" : "https"];
  const isWinRm = machine.hasOwnLogin && !connectsBySsh(vars);
  const port = isWinRm ? Number(vars.ansible_port ?? winRmPort) : loginOf(ssh, machine).port;
  return { cpu, memory, rootDisk, scratchDisks, firmware, bootFormat, network, isolated, port };
}

export function memoryOf({ hosts }: QemuPlan): number {
  return hosts.reduce((sum, { machine }) => sum + parseBytes(machine.memory)!, 0);
}
