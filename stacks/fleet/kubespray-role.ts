import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { z } from "zod";
import { DEFAULT_PLATFORM } from "../../components/platforms";
import { quote, type Fault, type Report } from "../../lib/faults";
import type { Data } from "../../lib/merge";
import { labelValue } from "../../lib/names";
import type { Env } from "../../lib/process";
import { formatCpu } from "../../lib/quantity";
import { number, parseShape, text } from "../../lib/schema";
import { readText } from "../../lib/text";
import type { LoadOptions } from "../spec";

// What this file makes of a case is hashed into the names of VMIs. A change to it replaces users' running VMs.

/** True or false in any spelling that Ansible's YAML has for them. */
export const ansibleSwitch = z.preprocess(
  (value) =>
    typeof value === "string" && /^(true|yes|on|false|no|off)$/i.test(value) ? /^(true|yes|on)$/i.test(value) : value,
  z.boolean(),
);

/** The keys that Kubespray's packet-ci role reads for one VM, with its defaults, and those that say its IP families. */
export const roleKeys = {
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
  ipv4_stack: ansibleSwitch.default(true),
  ipv6_stack: ansibleSwitch.default(false),
};
const roleSchema = z.object(roleKeys);
export type RoleVm = z.output<typeof roleSchema>;

/** The role's keys behind each of a machine's settings. */
export const ROLE_KEYS_OF: Record<string, string[]> = {
  image: ["cloud_image"],
  names: ["name"],
  groups: ["node_groups"],
  memory: ["vm_memory"],
  cpu: ["vm_cpu_cores", "vm_cpu_sockets", "vm_cpu_threads"],
  cpuRequestRatio: ["cpu_allocation_ratio"],
  memoryRequestRatio: ["memory_allocation_ratio"],
  scratchDisks: ["releases_disk_size"],
  ipFamily: ["ipv4_stack"],
  addressVars: ["ipv6_stack", "ipv4_stack"],
};

const JOB_LABELS = {
  ci_job_id: "CI_JOB_ID",
  ci_job_name: "CI_JOB_NAME_SLUG",
  ci_pipeline_id: "CI_PIPELINE_ID",
  ci_pr_id: "PR_ID",
};

export function templateProblem(value: unknown): string | undefined {
  const isTemplate = [value].flat().some((item) => typeof item === "string" && /\{[{%]/.test(item));
  return isTemplate
    ? `${quote(value)} is a Jinja template, which muster does not evaluate; write the value`
    : undefined;
}

export function readRoleVm(given: Data, report: Report): RoleVm | undefined {
  // The role never read these, so a case may compute them, and Kubespray then finds its addresses itself.
  const computed = ["ipv4_stack", "ipv6_stack"].filter((key) => given[key] === null || templateProblem(given[key]));
  const plain = Object.fromEntries(Object.entries(given).filter(([key]) => !computed.includes(key)));
  const templates = Object.keys(roleKeys).flatMap((key): Fault[] => {
    const message = templateProblem(plain[key]);
    return message ? [{ path: [key], message }] : [];
  });
  const { value, faults } = parseShape(roleSchema, plain);
  const others = faults.filter(({ path }) => !templates.some((template) => template.path[0] === path[0]));
  for (const { path, message } of [...templates, ...others]) report(path, message);
  if (value && !value.ipv4_stack && !value.ipv6_stack && computed.length === 0)
    report(["ipv4_stack"], "is false, which leaves the hosts no address; set ipv6_stack: true");
  return value;
}

/** The machine that the role makes, in the keys of a spec. */
export function roleMachine(vm: RoleVm, index: number, env: Env, platform: string): Data {
  const { cloud_image: image, vm_cpu_cores: cores } = vm;
  const isFullName = image.includes("/");
  const system = isFullName ? image.replace(/^.*\/(vm-)?|[:@].*/g, "") : image;
  const name = vm.name ?? `${system}-${index}`;
  const jobLabels = Object.entries(JOB_LABELS).flatMap(([label, variable]) =>
    env[variable] ? [[label, labelValue(env[variable])] as const] : [],
  );
  const machine = {
    names: [name],
    image: isFullName ? image : `quay.io/kubespray/vm-${image}`,
    bootFormat: system.startsWith("flatcar") ? "ignition" : "cloud-init",
    memory: `${vm.vm_memory}Mi`,
    scratchDisks: [{ name: "releases", size: vm.releases_disk_size, mountPath: "/tmp/releases" }],
    groups: vm.node_groups,
    vars: { ansible_groups: vm.node_groups, inventory_name: name },
    ...roleAddresses(vm),
  };
  // The role limits a VM to its cores. The rest tells a cluster how to schedule and show it.
  if (platform !== DEFAULT_PLATFORM) return { ...machine, cpu: cores };
  return {
    ...machine,
    cpu: { cores, sockets: vm.vm_cpu_sockets, threads: vm.vm_cpu_threads },
    cpuRequestRatio: vm.cpu_allocation_ratio,
    memoryRequestRatio: vm.memory_allocation_ratio,
    labels: { "kubevirt.io/os": labelValue(system), "kubevirt.io/size": "small", ...Object.fromEntries(jobLabels) },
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

/** Without `ip6`, Kubespray takes the address of the guest's default IPv6 route, and `::1` if there is none yet. */
export function roleAddresses({ ipv4_stack: hasIpv4, ipv6_stack: hasIpv6 }: RoleVm): Data {
  if (!hasIpv4) return { ipFamily: "ipv6", addressVars: { ip6: "ipv6" } };
  return hasIpv6 ? { addressVars: { ip: "ipv4", ip6: "ipv6" } } : {};
}

export function roleLogin({ env, identityOnly }: LoadOptions): { user?: string; privateKey?: string } {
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
