import { under } from "../../../lib/checks";
import { jobName } from "../../../lib/ci-job";
import { parseDuration } from "../../../lib/duration";
import { quote, type Path, type Report } from "../../../lib/faults";
import { definedOnly, type Data } from "../../../lib/merge";
import { digest } from "../../../lib/names";
import type { Env } from "../../../lib/process";
import { parseBytes } from "../../../lib/quantity";
import { checkSize } from "../guest-checks";
import { layersOf, resolveGuest, type ResolvedGuest } from "../guest";
import { loginKey } from "../keys";
import { loginOf, planFleet, type FleetPlan, type Surroundings } from "../plan";
import { machineKeys } from "../schema";
import type { MachineRequest, Place } from "./adapter";
import { cloudUserData } from "./boot";
import type { Cloud } from "./cloud";
import { allowedRanges } from "./firewall";
import { sectionOf, type CloudOptions, type CloudSettings, type SizeSettings } from "./schema";
import { NEVER } from "./tags";

/** Longer than a CI job may run on the common services, and short enough that a forgotten fleet costs little. */
export const DEFAULT_TTL = "12h";

/** Stands in for a fleet's keys where only the length or the rest of the user data counts. */
const SAMPLE_KEYS = { seed: "sample", version: 2 } as const;

export interface CloudMachine extends ResolvedGuest {
  request: MachineRequest;
}

export interface CloudPlan extends FleetPlan<CloudMachine> {
  place: Place;
  /** The fleet's own section. */
  section: Data;
  /** The value of the tag that tells CI jobs apart. */
  ciJob?: string;
  /** Undefined for a fleet that never expires. */
  ttlSeconds?: number;
  /** Empty if muster makes no firewall. */
  firewall: { ports: number[]; allow: string[] };
  /** The digest of each machine's user data but for the fleet's own keys, by its key in `machines`. */
  bootDigests: Map<string, string>;
}

/** The plan is sound only if nothing was reported. */
export function planCloudFleet(cloud: Cloud, settings: CloudSettings, around: Surroundings, report: Report): CloudPlan {
  const { env } = around;
  const section = sectionOf(cloud, settings);
  const place = cloud.locate(section, env, under([cloud.name], report));
  cloud.checkFleet?.(section, under([cloud.name], report));
  const plan = planFleet<CloudOptions, CloudMachine>(
    settings,
    around,
    (key, own, defaults) => resolveMachine(cloud, section, key, own, defaults, report),
    report,
  );
  const hasFirewall = cloud.makesFirewall(section);
  const ports = new Set(plan.hosts.map(({ machine }) => loginOf(plan.ssh, machine).port));
  return {
    ...plan,
    place,
    section,
    ciJob: ciJobOf(env),
    ttlSeconds: settings.ttl === NEVER || plan.protect ? undefined : parseDuration(plan.ttl ?? DEFAULT_TTL),
    firewall: {
      ports: hasFirewall ? [...ports].sort((a, b) => a - b) : [],
      allow: hasFirewall ? allowedRanges(settings.ssh?.allow, env, cloud.title, report) : [],
    },
    bootDigests: digestBootData(cloud, plan, settings, report),
  };
}

export function ciJobOf(env: Env): string | undefined {
  const job = jobName(env);
  return job && digest(job, 12);
}

function resolveMachine(
  cloud: Cloud,
  fleet: Data,
  key: string,
  own: CloudOptions,
  defaults: CloudOptions,
  report: Report,
): CloudMachine {
  const guest = resolveGuest(key, own, defaults, report);
  const layers = layersOf(key, own, defaults);
  /** Reports a machine's value where it was written, which may be under `defaults`. */
  const reportWritten: Report = (path, message, code) => {
    const writer = layers.findLast(({ options }) => isSet(options, path.slice(0, path[0] === cloud.name ? 2 : 1)));
    report([...(writer ?? layers[1]!).at, ...path], message, code);
  };
  const section = Object.assign({}, ...layers.map(({ options }) => definedOnly(sectionOf(cloud, options)))) as Data;
  const { size, rootDisk, ...settings } = section as SizeSettings & Data;
  const image = own.image ?? defaults.image;
  if (image === undefined) reportWritten(["image"], "is missing; set it or os, here or under defaults", "missing");
  if (rootDisk !== undefined) checkSize(rootDisk, [cloud.name, "rootDisk"], reportWritten);
  if (guest.networkData !== undefined)
    reportWritten(["networkData"], `is not available on ${cloud.name}, where the cloud sets up the network; remove it`);
  const request: MachineRequest = {
    image: image ?? "",
    cpus: guest.cpu.cores * guest.cpu.sockets * guest.cpu.threads,
    memoryBytes: parseBytes(guest.memory) ?? 0,
    size,
    rootDiskGiB: rootDisk === undefined ? undefined : wholeGiB(rootDisk),
    scratchDisks: guest.scratchDisks.map(({ name, size: bytes }) => ({ name, sizeGiB: wholeGiB(bytes) })),
    spot: own.spot ?? defaults.spot ?? machineKeys.spot.fallback,
    settings,
  };
  if (image !== undefined) cloud.checkMachine?.(request, fleet, reportWritten);
  return { ...guest, request };
}

function isSet(options: object, path: Path): boolean {
  return path.reduce<unknown>((node, part) => (node as Data | undefined)?.[part], options) !== undefined;
}

function wholeGiB(size: string): number {
  return Math.ceil((parseBytes(size) ?? 0) / 2 ** 30);
}

/** It also reports user data that the cloud would refuse for its length. */
function digestBootData(
  cloud: Cloud,
  plan: FleetPlan<CloudMachine>,
  settings: CloudSettings,
  report: Report,
): Map<string, string> {
  const { publicKey } = loginKey(plan, SAMPLE_KEYS);
  // The longest name that a host can have, so that one rendering holds for all hosts of a machine.
  const host = "x".repeat(63);
  const machines = new Map(plan.hosts.map(({ key, machine }) => [key, machine]));
  const entries = [...machines].map(([key, machine]) => {
    const text = cloudUserData(cloud, host, machine, { user: loginOf(plan.ssh, machine).user, publicKey }, SAMPLE_KEYS);
    const excess = Buffer.byteLength(text) - cloud.maxUserDataBytes;
    if (excess > 0) {
      const name = machine.bootFormat === "ignition" ? "ignition" : "cloudInit";
      report(
        settings.machines[key]![name] === undefined ? ["defaults", name] : ["machines", key, name],
        `gives ${quote(key)} ${excess} bytes more user data than the ${cloud.maxUserDataBytes} that ${cloud.title} takes, with muster's own; shorten it, or have the guest download the large parts`,
      );
    }
    return [key, digest(text, 32)] as const;
  });
  return new Map(entries);
}
