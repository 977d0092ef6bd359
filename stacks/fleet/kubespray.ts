import { DEFAULT_PLATFORM } from "../../components/platforms";
import { collectFaults, quote, type Path, type Report } from "../../lib/faults";
import { isRecord, valueAt, type Data } from "../../lib/merge";
import { suggest } from "../../lib/schema";
import type { SpecDocument } from "../document";
import type { LoadOptions } from "../spec";
import { refuseTags } from "../tags";
import { readRoleVm, ROLE_KEYS_OF, roleKeys, roleLogin, roleMachine, templateProblem } from "./kubespray-role";
import { loadOnPlatforms } from "./platforms";
import type { FleetSpec, PlatformChoice } from "./spec";
import { loadTranslation, sortedByName, type TranslatedMachine } from "./translation";

const GROUPS: Record<string, string[]> = {
  c: ["kube_control_plane"],
  e: ["etcd"],
  n: ["kube_node"],
  b: ["broken_kube_control_plane", "broken_etcd"],
};

const MODES: Record<string, string[]> = {
  default: ["ce", "n"],
  "all-in-one": ["cen"],
  separate: ["c", "n", "e"],
  ha: ["ce", "ce", "ne"],
  "ha-recover": ["ce", "ceb", "ne"],
  "ha-recover-noquorum": ["ceb", "ceb", "ne"],
  "node-etcd-client": ["nce", "ne", "ne", "n"],
};

const LAYOUT_KEYS = ["cluster_layout", "platforms"];

/** A guest on the bridged pod network gets no IPv6 address, so a case with IPv6 can name another network. */
const IPV6_NETWORK_KEYS = ["networks", "addressNetwork", "networkData"];

export function isKubesprayFile({ data }: SpecDocument): boolean {
  return !("kind" in data) && ["cloud_image", ...LAYOUT_KEYS].some((key) => key in data);
}

/** Reads a Molecule file, or a Kubespray CI case as the fleet that Kubespray's packet-ci role would make of it. */
export function loadKubespray(document: SpecDocument, options: LoadOptions): FleetSpec {
  const { key, items } = readLayout(document.data, () => undefined);
  if (key === "platforms" && (items.length > 0 || options.identityOnly))
    return (require("./molecule") as typeof import("./molecule")).loadMolecule(document, items, options);
  // A case is also Ansible's variables, where `platform` may mean anything.
  const named = { written: undefined, at: [], locate: document.locate };
  return loadOnPlatforms(named, options, (choice) => loadCase(choice, document, options));
}

function loadCase(choice: PlatformChoice, document: SpecDocument, options: LoadOptions): FleetSpec {
  const { platformName } = choice;
  const { name: topName, ...data } = document.data;
  const { faults, report } = collectFaults();
  const { key: layoutKey, items } = readLayout(data, report);
  if (!options.identityOnly) refuseTags(document, isRead);
  // To the role, `name` in a file with one unnamed VM is that host's.
  const isFromFlag = document.parameters?.some(({ path }) => path[0] === "name");
  const isHostsName = items.length === 1 && !("name" in items[0]!) && !isFromFlag;
  const top = isHostsName ? document.data : data;
  const machines = items.flatMap((item, index): TranslatedMachine[] => {
    // A layout item wins over the top level.
    const given = { ...top, ...item };
    const keyAt = (key: string): Path =>
      layoutKey !== "mode" && (key in item || !(key in top)) ? [layoutKey, index, key] : [key];
    const vm = readRoleVm(given, ([key, ...rest], message) => report([...keyAt(String(key)), ...rest], message));
    if (!vm) return [];
    const network = Object.entries(given).filter(([key]) => vm.ipv6_stack && IPV6_NETWORK_KEYS.includes(key));
    const writtenAt = ([setting = "", ...rest]: Path): Path =>
      IPV6_NETWORK_KEYS.includes(String(setting))
        ? [...keyAt(String(setting)), ...rest]
        : keyAt(ROLE_KEYS_OF[setting]?.[0] ?? "name");
    return [
      {
        index,
        machine: { ...roleMachine(vm, index, options.env, platformName), ...Object.fromEntries(network) },
        writtenAt,
      },
    ];
  });
  const own = platformName === DEFAULT_PLATFORM ? {} : fleetKeysIn(data, platformName);
  const ssh = { ...roleLogin(options), ...(isRecord(own.ssh) && own.ssh) };
  const settings = { ...own, name: isHostsName ? undefined : topName, ssh };
  const writtenAt = (path: Path): Path | undefined =>
    valueAt(own, path.slice(0, path[0] === "ssh" ? 2 : 1)) === undefined ? undefined : path;
  const translation = { machines: sortedByName(machines), layoutKey, settings, writtenAt, faults };
  return loadTranslation(choice, translation, document, options);
}

/** What the role has no word for, and another platform needs. It is usually given with `--set`. */
function fleetKeysIn(data: Data, platform: string): Data {
  const keys = [platform, "catalog", "catalogFile", "defaults", "ssh", "ttl"];
  return Object.fromEntries(Object.entries(data).filter(([key]) => keys.includes(key)));
}

/** The rest of such a file is for Ansible, which knows its own tags. */
function isRead([key = "", , itemKey]: Path): boolean {
  if (!LAYOUT_KEYS.includes(String(key))) return key === "" || key === "mode" || Object.hasOwn(roleKeys, key);
  return itemKey === undefined || Object.hasOwn(roleKeys, itemKey);
}

function readLayout(data: Data, report: Report): { key: string; items: Data[] } {
  const key = LAYOUT_KEYS.find((name) => name in data);
  if (key) {
    const items = data[key];
    if (Array.isArray(items) && items.length > 0 && items.every(isRecord)) return { key, items };
    report([key], templateProblem(items) ?? `must be a list with one map for each VM, not ${quote(items)}`);
    return { key, items: [] };
  }
  const mode = typeof data.mode === "string" ? data.mode : quote(data.mode ?? "default").replaceAll('"', "");
  const layout = Object.hasOwn(MODES, mode) ? MODES[mode]! : [];
  if (layout.length === 0)
    report(["mode"], templateProblem(mode) ?? `${quote(mode)} is not a mode; ${suggest(mode, Object.keys(MODES))}`);
  return {
    key: "mode",
    items: layout.map((letters) => ({ node_groups: [...letters].flatMap((letter) => GROUPS[letter]!) })),
  };
}
