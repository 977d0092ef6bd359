import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { z } from "zod";
import type { FleetSettings } from "../../components/platforms/kubevirt/fleet/schema";
import type { Machine } from "../../components/platforms/kubevirt/machine/schema";
import { platformNamed } from "../../components/platforms";
import { isRecord, type Data } from "../../lib/merge";
import { labelValue } from "../../lib/names";
import { formatCpu } from "../../lib/quantity";
import { collectFaults, faultsError, quote, type Fault, type Path, type Report } from "../../lib/faults";
import type { Env } from "../../lib/process";
import { type SpecDocument } from "../document";
import { readText } from "../../lib/text";
import { number, parseShape, suggest, text } from "../../lib/schema";
import type { LoadOptions } from "../spec";
import { refuseTags } from "../tags";
import { fleetSpec, type FleetSpec } from "./spec";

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

/** The keys that the role reads for one VM, with its defaults. A layout item wins over the top level. */
const roleKeys = {
  cloud_image: text,
  name: text.optional(),
  node_groups: z.array(text).default(["all"]),
  vm_memory: number.default(4096),
  vm_cpu_cores: number.default(2),
  vm_cpu_sockets: number.default(1),
  vm_cpu_threads: number.default(2),
  cpu_allocation_ratio: number.default(0.25),
  memory_allocation_ratio: number.default(1),
  releases_disk_size: text.default("2Gi"),
};
const roleSchema = z.object(roleKeys);

/** The role's key behind each of a machine's settings, to point a fault at what the user wrote. */
const ROLE_KEY_OF: Record<string, string> = {
  image: "cloud_image",
  names: "name",
  groups: "node_groups",
  memory: "vm_memory",
  cpu: "vm_cpu_cores",
  cpuRequestRatio: "cpu_allocation_ratio",
  memoryRequestRatio: "memory_allocation_ratio",
  scratchDisks: "releases_disk_size",
};

const LAYOUT_KEYS = ["cluster_layout", "platforms"];

const JOB_LABELS = {
  ci_job_id: "CI_JOB_ID",
  ci_job_name: "CI_JOB_NAME_SLUG",
  ci_pipeline_id: "CI_PIPELINE_ID",
  ci_pr_id: "PR_ID",
};

export function isKubesprayFile({ data }: SpecDocument): boolean {
  return !("kind" in data) && ["cloud_image", ...LAYOUT_KEYS].some((key) => key in data);
}

/** Reads a Kubespray CI case or a Molecule file as the fleet that Kubespray's packet-ci role would make of it. */
export function loadKubespray(document: SpecDocument, options: LoadOptions): FleetSpec {
  const { data } = document;
  if (!options.identityOnly) refuseTags(document, isRead);
  const { faults, report } = collectFaults();
  const { key: layoutKey, items } = readLayout(data, report);
  const writtenAt = (index: number, key: string): Path => {
    const isOwn = key in items[index]! || (!(key in data) && layoutKey !== "mode");
    return isOwn && layoutKey !== "mode" ? [layoutKey, index, key] : [key];
  };
  const machines = items.flatMap((item, index) => {
    const vm = readVm({ ...data, ...item }, ([key, ...rest], message) =>
      report([...writtenAt(index, String(key)), ...rest], message),
    );
    return vm ? [{ index, machine: toMachine(vm, index, options.env) }] : [];
  });
  if (faults.length > 0) throw faultsError(faults, document.locate);

  // The role's inventory is sorted as strings, and a host's place in it is its etcd identity.
  machines.sort(
    (a, b) => Number(a.machine.names[0] > b.machine.names[0]) - Number(a.machine.names[0] < b.machine.names[0]),
  );
  const settings: FleetSettings = {
    ssh: roleLogin(options),
    machines: Object.fromEntries(machines.map(({ index, machine }) => [`item-${index}`, machine])),
  };
  const asWritten = ([section, key, setting]: Path): Path => {
    if (section === "ssh")
      return [
        { user: "ANSIBLE_REMOTE_USER", privateKey: "ANSIBLE_PRIVATE_KEY_FILE" }[String(key)] ?? "MUSTER_SSH_PORT",
      ];
    if (section !== "machines") return [section!];
    return key
      ? writtenAt(Number(String(key).slice("item-".length)), ROLE_KEY_OF[String(setting)] ?? "name")
      : [layoutKey];
  };
  const kubeVirt = platformNamed("kubevirt")!;
  const spec = fleetSpec(kubeVirt, settings, document, options, (path, message) => report(asWritten(path), message));
  if (faults.length > 0) throw faultsError(faults, document.locate);
  return spec;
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

function templateProblem(value: unknown): string | undefined {
  const isTemplate = [value].flat().some((item) => typeof item === "string" && /\{[{%]/.test(item));
  return isTemplate
    ? `${quote(value)} is a Jinja template, which muster does not evaluate; write the value`
    : undefined;
}

function readVm(given: Data, report: Report): z.output<typeof roleSchema> | undefined {
  const templates = Object.keys(roleKeys).flatMap((key): Fault[] => {
    const message = templateProblem(given[key]);
    return message ? [{ path: [key], message }] : [];
  });
  const { value, faults } = parseShape(roleSchema, given);
  const others = faults.filter(({ path }) => !templates.some((template) => template.path[0] === path[0]));
  for (const { path, message } of [...templates, ...others]) report(path, message);
  return value;
}

function toMachine(vm: z.output<typeof roleSchema>, index: number, env: Env): Machine & { names: [string] } {
  const name = vm.name ?? `${vm.cloud_image}-${index}`;
  const cores = vm.vm_cpu_cores;
  const jobLabels = Object.entries(JOB_LABELS).flatMap(([label, variable]) =>
    env[variable] ? [[label, labelValue(env[variable])] as const] : [],
  );
  return {
    names: [name],
    image: `quay.io/kubespray/vm-${vm.cloud_image}`,
    bootFormat: vm.cloud_image.startsWith("flatcar") ? "ignition" : "cloud-init",
    cpu: { cores, sockets: vm.vm_cpu_sockets, threads: vm.vm_cpu_threads },
    memory: `${vm.vm_memory}Mi`,
    cpuRequestRatio: vm.cpu_allocation_ratio,
    memoryRequestRatio: vm.memory_allocation_ratio,
    scratchDisks: [{ name: "releases", size: vm.releases_disk_size, mountPath: "/tmp/releases" }],
    groups: vm.node_groups,
    vars: { ansible_groups: vm.node_groups, inventory_name: name },
    labels: {
      "kubevirt.io/os": labelValue(vm.cloud_image),
      "kubevirt.io/size": "small",
      ...Object.fromEntries(jobLabels),
    },
    annotations: { ansible_groups: vm.node_groups.join(","), inventory_name: name },
    patch: {
      spec: {
        domain: {
          devices: { blockMultiQueue: true },
          // The role counts cores alone, not sockets or threads.
          resources: {
            requests: { cpu: formatCpu(cores * vm.cpu_allocation_ratio) },
            limits: { cpu: formatCpu(cores) },
          },
        },
      },
    },
  };
}

function roleLogin({ env, identityOnly }: LoadOptions): FleetSettings["ssh"] {
  const keyFile = identityOnly ? undefined : roleKeyPath(env);
  const privateKey = keyFile && existsSync(keyFile) ? readText(keyFile) : undefined;
  return { user: env.ANSIBLE_REMOTE_USER || undefined, privateKey };
}

/** ANSIBLE_PRIVATE_KEY_FILE as Ansible expands it: first variables that are set, then `~`. A CI file expands no `~`. */
export function roleKeyPath(env: Env): string | undefined {
  const valueOf = (written: string, bare?: string, braced?: string): string => env[bare ?? braced!] ?? written;
  const path = env.ANSIBLE_PRIVATE_KEY_FILE?.replace(/\$(\w+)|\$\{(\w+)\}/g, valueOf);
  const home = (written: string, user: string): string =>
    !user || user === env.USER ? (env.HOME ?? homedir()) : written;
  return path?.replace(/^~([^/]*)/, home) || undefined;
}
