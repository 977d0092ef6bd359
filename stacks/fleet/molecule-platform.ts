import { DEFAULT_PLATFORM } from "../../components/platforms";
import { under } from "../../lib/checks";
import type { Path, Report } from "../../lib/faults";
import { isRecord, type Data } from "../../lib/merge";
import type { Env } from "../../lib/process";
import { suggest } from "../../lib/schema";
import { readRoleVm, ROLE_KEYS_OF, roleAddresses, roleKeys, roleMachine } from "./kubespray-role";
import { isPluginKey, PLUGIN_KEYS, PLUGIN_KEYS_OF, readPluginKeys, withRootVolume } from "./molecule-kubevirt";
import type { FleetWishes } from "./molecule-kubevirt";
import { unknownKeyFault, type TranslatedMachine } from "./translation";

/** A platform may have a spec's keys, molecule-kubevirt's and those of Kubespray's role, in any mix. */
export interface Platform extends TranslatedMachine {
  wishes: FleetWishes;
  /** Whether it is a VM of Kubespray's role, with all the role's defaults. */
  hasCloudImage: boolean;
}

interface Context {
  /** The file's top level, which may have the role's keys for every platform. */
  top: Data;
  /** The fleet's `defaults`. */
  defaults: Data;
  defaultImage?: string;
  env: Env;
  /** muster's platform, such as aws. */
  platformName: string;
}

const SIZING = ["memory", "cpu", "cpuRequestRatio", "memoryRequestRatio"];
/** Lists to which each spelling adds. */
const JOINED = ["groups", "scratchDisks"];

export function isPlatformKey(key: string): boolean {
  const isListed = Object.hasOwn(roleKeys, key) || PLUGIN_KEYS.includes(key) || key === "children";
  return isListed || key.startsWith("ansible_") || !unknownKeyFault(key);
}

/** `unused` is told of each key that changes nothing. */
export function readPlatform(given: Data, index: number, context: Context, faults: Report, unused: Report): Platform {
  const { top, defaults, defaultImage, platformName } = context;
  const at = ["platforms", index];
  const [report, ignore] = [under(at, faults), under(at, unused)];
  // molecule-kubevirt's files have "" for what is not set.
  const item = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null && value !== ""));
  const hasCloudImage = "cloud_image" in given || ("cloud_image" in top && !("image" in item || "os" in item));
  const keyAt = (key: string): Path => (key in given || !(key in top) ? [...at, key] : [key]);

  const own: Data = {};
  const vars: Data = {};
  const plugins: Data = {};
  for (const [key, value] of Object.entries(item)) {
    if (Object.hasOwn(roleKeys, key) || key === "children") continue;
    if (key === "count" || key === "names") report([key], "cannot go here, as a platform is one host; add platforms");
    else if (isPluginKey(key, value)) plugins[key] = value;
    else if (key.startsWith("ansible_")) vars[key] = value;
    else if (!unknownKeyFault(key)) own[key] = value;
    else refuseOrIgnore(key, hasCloudImage ? ignore : report, ignore);
  }
  if ("children" in item) own.groups = [own.groups ?? [], item.children].flat();
  if (item.name === undefined && !hasCloudImage) report(["name"], "is missing; name the host");

  const plugin = readPluginKeys(plugins, { ...defaults, ...own }, platformName === DEFAULT_PLATFORM, report, ignore);
  const isPluginsOwn = (setting: string): boolean => PLUGIN_KEYS_OF[setting]?.some((key) => key in plugins) ?? false;
  const roleGiven = { ...top, ...given };
  const isRolesOwn = (setting: string): boolean =>
    ROLE_KEYS_OF[setting]?.some((key) => key in roleGiven && (key !== "cloud_image" || hasCloudImage)) ?? false;
  const isSetElsewhere = (setting: string): boolean => [own, plugin.machine, defaults].some((it) => setting in it);
  const role = roleLayer(roleGiven, index, context, hasCloudImage, isRolesOwn, isSetElsewhere, (path, message) =>
    faults([...keyAt(String(path[0])), ...path.slice(1)], message),
  );
  for (const setting of ["image", ...SIZING].filter((it) => isRolesOwn(it) && it in own)) {
    ignore([setting], `is not used, as ${ROLE_KEYS_OF[setting]!.find((key) => key in roleGiven)} is set; keep one`);
    delete own[setting];
  }
  if (plugins.user_data !== undefined && ("cloudInit" in own || "cloudInitFile" in own))
    report(["user_data"], "cannot go with cloudInit; keep one of the two");

  const mixed = [plugin.machine, { vars }, own].reduce(overlay, role);
  const machine = withRootVolume(mixed, plugins, { image: defaultImage, ...defaults }, ignore);
  if (defaultImage && ![machine, defaults].some((it) => "image" in it || "os" in it)) machine.image = defaultImage;
  if (isOfMoleculesExample(item)) {
    machine.groups = ["molecule"];
    machine.scratchDisks ??= [{ name: "emptydisk", size: "2Gi" }];
  }

  const writtenAt = (path: Path): Path => {
    const [setting = "names", inner = ""] = path.map(String);
    if (setting === "vars" && inner in vars) return [...at, inner];
    if (setting in own && setting in item) return [...at, ...path];
    if (isPluginsOwn(setting)) return [...at, PLUGIN_KEYS_OF[setting]!.find((key) => key in plugins)!];
    if (setting === "names") return [...at, "name"];
    return isRolesOwn(setting) ? keyAt(ROLE_KEYS_OF[setting]!.find((key) => key in roleGiven)!) : [...at, setting];
  };
  return { index, machine, writtenAt, wishes: plugin.wishes, hasCloudImage };
}

/** A key that is nearly a known one is a typo. Any other may be for the user's playbooks, which see the platforms too. */
function refuseOrIgnore(key: string, refuse: Report, ignore: Report): void {
  const hints = [unknownKeyFault(key)!.message, suggest(key, [...PLUGIN_KEYS, ...Object.keys(roleKeys)])];
  const [hint] = hints.flatMap((text) => /did you mean .*/.exec(text) ?? []);
  // Any short word is near some key.
  if (hint && key.length > 4) refuse([key], `is not a known key; ${hint}`);
  else ignore([key], `is not a key of muster's, and does nothing to the VM${hint ? `; ${hint}` : ""}`);
}

/** The playbooks of Molecule's KubeVirt example give such a VM an empty disk, and put it in the group `molecule`. */
function isOfMoleculesExample(item: Data): boolean {
  return "ansible_user" in item && "ssh_service" in item && !["groups", "node_groups"].some((key) => key in item);
}

/** With a `cloud_image`, the role's whole machine, less the defaults that give way. Without one, only what is written. */
function roleLayer(
  given: Data,
  index: number,
  { env, platformName }: Context,
  hasCloudImage: boolean,
  isWritten: (setting: string) => boolean,
  isSetElsewhere: (setting: string) => boolean,
  report: Report,
): Data {
  const vm = readRoleVm(hasCloudImage ? given : { ...given, cloud_image: "platform" }, report);
  if (!vm) return {};
  const machine = roleMachine(vm, index, env, platformName);
  if (!hasCloudImage) {
    const written = Object.entries(machine).filter(([setting]) => setting === "names" || isWritten(setting));
    return { ...Object.fromEntries(written), ...roleAddresses(vm) };
  }
  for (const setting of [...SIZING, "groups"].filter((it) => !isWritten(it) && isSetElsewhere(it)))
    delete machine[setting];
  if (machine.patch && (!machine.cpu || !machine.cpuRequestRatio))
    machine.patch = { spec: { domain: { devices: { blockMultiQueue: true } } } };
  return machine;
}

function overlay(machine: Data, layer: Data): Data {
  const joined = JOINED.filter((key) => Array.isArray(machine[key]) && Array.isArray(layer[key]));
  const lists = joined.map((key) => [key, [machine[key], layer[key]].flat()] as const);
  return { ...(combine(machine, layer) as Data), ...Object.fromEntries(lists) };
}

/** Maps merge, and so do lists of named entries. A null stays, since in a patch it deletes. */
function combine(earlier: unknown, later: unknown): unknown {
  if (isRecord(earlier) && isRecord(later)) {
    const merged = Object.entries(later).map(([key, value]) => [key, combine(earlier[key], value)] as const);
    return { ...earlier, ...Object.fromEntries(merged) };
  }
  const isNamed = (list: unknown): list is Data[] =>
    Array.isArray(list) && list.every((entry) => isRecord(entry) && "name" in entry);
  if (!isNamed(earlier) || !isNamed(later)) return later;
  const byName = (list: Data[]): Data => Object.fromEntries(list.map((entry) => [String(entry.name), entry]));
  return Object.values(combine(byName(earlier), byName(later)) as Data);
}
