import { quote, type Path, type Report } from "../../../../lib/faults";
import { under } from "../../../../lib/checks";
import { isDnsLabel, isLabelKey, isLabelValue, labelValue } from "../../../../lib/names";
import { sizeProblem } from "../../../../lib/quantity";
import type { MachineOptions, Network, PersistentDisk } from "../fleet/settings";

// KubeVirt says nothing about a malformed image name: the VM just never starts.
const IMAGE =
  /^([A-Za-z0-9][A-Za-z0-9.-]*(:\d+)?\/)?[a-z0-9]+((\.|__?|-+|\/)[a-z0-9]+)*(:\w[\w.-]{0,127})?(@[a-z0-9]+:[0-9a-f]{32,})?$/;
const RESERVED_KEY =
  /^(muster\/|kubevirt\.io\/(created-by|migrationJobUID|nodeName|migrationTargetNodeName|schedulable|install-strategy)$)/;
const DNS_LABEL_HELP = 'use at most 63 lower-case letters, digits and "-"';
const OWN_VARIABLES: Record<string, string> = {
  host: "addressNetwork or ipFamily",
  user: "ssh.user",
  port: "ssh.port",
  private_key_file: "ssh.privateKey",
  args: "ansible_ssh_common_args",
};

/** Checks one layer of options, `defaults` or a machine, for what the cluster or Ansible would refuse or misread. */
export function checkMachineOptions(options: MachineOptions, at: Path, reportAt: Report): void {
  const report = under(at, reportAt);
  const { image, memory, cpu = 1, groups = [], vars = {} } = options;

  if (image !== undefined && !IMAGE.test(image)) {
    report(["image"], `${quote(image)} is not an image name; write one such as quay.io/containerdisks/ubuntu:24.04`);
  }
  if (memory !== undefined) checkSize(memory, ["memory"], report);
  const counts: (number | undefined)[] = typeof cpu === "number" ? [cpu] : [cpu.cores, cpu.sockets, cpu.threads];
  if (!counts.every((count = 1) => Number.isInteger(count) && count >= 1)) {
    report(["cpu"], `${quote(cpu)} must be whole numbers from 1; to reserve part of a CPU, set cpuRequestRatio`);
  }
  for (const key of ["cpuRequestRatio", "memoryRequestRatio"] as const) {
    const ratio = options[key] ?? 1;
    if (!(ratio > 0 && ratio <= 1)) report([key], `${ratio} must be above 0 and at most 1`);
  }
  groups.forEach((group, i) => {
    if (!/^[A-Za-z][\w.-]*$/.test(group)) {
      report(
        ["groups", i],
        `${quote(group)} cannot be a group's name; start with a letter, then use letters, digits and "_"`,
      );
    }
  });
  for (const name of Object.keys(vars)) {
    const suffix = /^ansible_(?:ssh_)?(host|user|port|private_key_file|args)$/.exec(name)?.[1];
    if (suffix) report(["vars", name], `is set by muster; use ${OWN_VARIABLES[suffix]}`);
  }
  checkMaps(options, report);
  options.scratchDisks?.forEach(({ size }, i) => checkSize(size, ["scratchDisks", i, "size"], report));
  checkDisks(options.scratchDisks ?? [], [], ["scratchDisks"], report);
  if (options.networks) checkNetworks(options.networks, report);
}

export function checkSize(size: string, path: Path, report: Report): void {
  const problem = sizeProblem(size);
  if (problem) report(path, `${quote(size)} ${problem}`);
}

function checkMaps(options: MachineOptions, report: Report): void {
  for (const map of ["labels", "annotations", "nodeSelector"] as const) {
    for (const [key, value] of Object.entries(options[map] ?? {})) {
      if (!isLabelKey(key)) report([map, key], "is not a valid key; write one such as team or example.com/team");
      else if (map !== "nodeSelector" && RESERVED_KEY.test(key)) report([map, key], "is reserved; choose another key");
      else if (map !== "annotations" && !isLabelValue(value)) {
        report(
          [map, key],
          `${quote(value)} is not a valid label value; write ${labelValue(value)}, or use an annotation`,
        );
      }
    }
  }
}

export function checkDisks(disks: PersistentDisk[], others: PersistentDisk[], path: Path, report: Report): void {
  disks.forEach(({ name, mountPath }, i) => {
    const at = [...path, i];
    const earlier = [...others, ...disks.slice(0, i)];
    checkName(name, ["root", "boot", ...earlier.map((disk) => disk.name)], [...at, "name"], report);
    if (mountPath === undefined) return;
    // Anything else would need escaping in fstab and in a systemd unit, which cloud-init does not do.
    if (!/^(\/(?!\.\.?(\/|$))[\w.-]+)+$/.test(mountPath)) {
      report([...at, "mountPath"], `${quote(mountPath)} must be an absolute path of letters, digits, ".", "_" and "-"`);
    } else if (earlier.some((disk) => disk.mountPath === mountPath)) {
      report([...at, "mountPath"], `another disk is mounted at ${mountPath}; choose another path`);
    }
  });
}

function checkNetworks(networks: Network[], report: Report): void {
  if (networks.length === 0) report(["networks"], "is empty; leave it out to get the pod network");
  networks.forEach(({ name, binding, multus }, i) => {
    const earlier = networks.slice(0, i);
    checkName(
      name,
      earlier.map((network) => network.name),
      ["networks", i, "name"],
      report,
    );
    if (multus && binding === "masquerade") {
      report(["networks", i, "binding"], "masquerade works only on the pod network; use bridge with multus");
    }
    if (!multus && earlier.some((network) => !network.multus)) {
      report(["networks", i], "is a second pod network; name its NetworkAttachmentDefinition with multus");
    }
  });
}

export function checkName(name: string, taken: string[], path: Path, report: Report): void {
  if (!isDnsLabel(name)) report(path, `${quote(name)} is not a valid name; ${DNS_LABEL_HELP}`);
  else if (taken.includes(name)) report(path, `the name ${quote(name)} is taken; choose another`);
}
