import * as pulumi from "@pulumi/pulumi";
import { checked } from "../../../lib/checks";
import { jobName } from "../../../lib/ci-job";
import { isRecord, type Data } from "../../../lib/merge";
import type { Env } from "../../../lib/process";
import { parseShape } from "../../../lib/schema";
import { parseArguments, type DeepInput, type Inputs } from "../../pulumi/arguments";
import { isAsync, isPlain } from "../../pulumi/lift";
import { Fleet } from "../fleet";
import { argumentsWithImages, withImages } from "../images";
import { openPlanOf } from "../open-plan";
import type { ImagesByPlatform } from "../os";
import type { GuestOptions, HostNaming, SharedSettings, SshSettings } from "../schema";
import type { CloudAdapter, Given } from "./adapter";
import { asCloud, type Cloud } from "./cloud";
import { planCloudFleet, type CloudPlan } from "./plan";
import { createFleet, type Plans } from "./resources";
import { argumentsSchema, sectionOf, type SizeSettings } from "./schema";
import type { CloudHost } from "./watch";

// Whatever decides which resources there are is a plain value, so that a preview lists them all.

const LATE_FLEET_KEYS = ["name", "timeout", "ttl"] as const;
const LATE_MACHINE_KEYS = ["os", "image", "cpu", "memory", "groups", "vars", "cloudInit", "ignition"] as const;

type LateFleetKey = (typeof LATE_FLEET_KEYS)[number];
type LateMachineKey = Exclude<(typeof LATE_MACHINE_KEYS)[number], "image">;

export type CloudMachineArgs<Name extends string, Machine> = Omit<GuestOptions, LateMachineKey> &
  Inputs<Pick<GuestOptions, LateMachineKey>> & {
    /** The cloud's name for an image, or a map by platform. */
    image?: pulumi.Input<string | undefined> | DeepInput<ImagesByPlatform>;
  } & { [Key in Name]?: SizeSettings & Machine };

export type CloudFleetArgs<Name extends string, Settings, Machine, Late extends keyof Settings = never> = Omit<
  SharedSettings,
  LateFleetKey | "ssh" | "defaults" | "machines"
> &
  Inputs<Pick<SharedSettings, LateFleetKey>> & {
    ssh?: Omit<SshSettings, "privateKey"> & Inputs<Pick<SshSettings, "privateKey">>;
    defaults?: CloudMachineArgs<Name, Machine>;
    /** In the order that their hosts get in the inventory. */
    machines: Record<string, CloudMachineArgs<Name, Machine> & HostNaming>;
    /** Where the CI job's id and the defaults of the place are read from. Default: `process.env`. */
    env?: Env;
  } & { [Key in Name]?: Given<Settings, Late> };

/** VMs on a cloud, and an Ansible inventory that holds exactly those hosts. Each cloud's class extends it. */
export class CloudFleet<Settings, Machine, Late extends keyof Settings = never> extends Fleet<CloudHost> {
  protected constructor(
    typePrefix: string,
    adapter: CloudAdapter<Settings, Machine, Late>,
    name: string,
    given: { machines: object; env?: Env },
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const { env = process.env, ...args } = given;
    const cloud = asCloud(typePrefix, adapter);
    super(name, (parent) => createFleet(cloud, parent, name, plansOf(cloud, parent, name, args, env), env), opts);
  }
}

function plansOf(cloud: Cloud, parent: pulumi.Resource, name: string, args: Data, env: Env): Plans {
  const subject = `${cloud.typePrefix}Fleet "${name}"`;
  const around = { env, defaultName: `${jobName(env) ?? pulumi.getStack()}-${name}` };
  const schema = argumentsSchema(cloud);
  const planOf = (plain: unknown): CloudPlan => {
    const settings = parseArguments(schema, argumentsWithImages(plain, cloud.name, subject), subject, parent);
    return checked(subject, (report) => planCloudFleet(cloud, settings, around, report));
  };
  if (isPlain(args)) {
    const outline = planOf(args);
    const plan = pulumi.output(undefined).apply(() => outline);
    return { outline, section: outline.section, plan, openPlan: plan };
  }

  checked(subject, (report) => {
    for (const path of pathsOfOutputs(args, []).filter((it) => !mayBeOutput(cloud, it)))
      report(path, "decides which resources there are, so it must be a plain value and not an output");
  });
  // What is wrong with the plain part is said when the whole is known, which every resource waits for.
  const ignore = (): void => undefined;
  const plain = withImages(withoutOutputs(args) as Data, cloud.name, ignore).data;
  const settings = parseShape(schema, plain).value ?? parseArguments(schema, plain, subject, parent);
  const late = Object.entries(sectionOf(cloud, args)).filter(([, value]) => !isPlain(value));
  const section = { ...sectionOf(cloud, settings), ...Object.fromEntries(late) };
  const outlining = { ...cloud, makesFirewall: () => cloud.makesFirewall(section) };
  const plan = pulumi.all([args as unknown]).apply(([known]) => planOf(known));
  return {
    outline: planCloudFleet(outlining, settings, around, ignore),
    section,
    plan,
    openPlan: openPlanOf(plan, args),
  };
}

function pathsOfOutputs(value: unknown, at: string[]): string[][] {
  if (isAsync(value)) return [at];
  if (isPlain(value)) return [];
  return Object.entries(value as object).flatMap(([key, item]) => pathsOfOutputs(item, [...at, key]));
}

function mayBeOutput(cloud: Cloud, [first = "", ...rest]: string[]): boolean {
  const isAmong = (keys: readonly string[], key = ""): boolean => keys.includes(key);
  if (first === cloud.name) return isAmong(cloud.lateKeys, rest[0]);
  if (first === "ssh") return rest[0] === "privateKey";
  if (first !== "defaults" && first !== "machines") return isAmong(LATE_FLEET_KEYS, first);
  const [key, variable = ""] = first === "defaults" ? rest : rest.slice(1);
  // The firewall has a rule for each port.
  return isAmong(LATE_MACHINE_KEYS, key) && !(key === "vars" && /^ansible_(ssh_)?port$/.test(variable));
}

function withoutOutputs(value: unknown): unknown {
  if (isPlain(value)) return value;
  if (isAsync(value) || !isRecord(value)) return undefined;
  const entries = Object.entries(value).map(([key, item]) => [key, withoutOutputs(item)] as const);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}
