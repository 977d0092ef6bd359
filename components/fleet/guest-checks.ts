import { quote, type Path, type Report } from "../../lib/faults";
import { isDnsLabel } from "../../lib/names";
import { sizeProblem } from "../../lib/quantity";
import type { GuestOptions, MountedDisk } from "./schema";

const DNS_LABEL_HELP = 'use at most 63 lower-case letters, digits and "-"';

/** Checks one layer of options, `defaults` or a machine, for what a guest or Ansible would refuse or misread. */
export function checkGuestOptions(options: GuestOptions, report: Report): void {
  const { memory, cpu = 1, groups = [] } = options;
  if (memory !== undefined) checkSize(memory, ["memory"], report);
  const counts: (number | undefined)[] = typeof cpu === "number" ? [cpu] : [cpu.cores, cpu.sockets, cpu.threads];
  if (!counts.every((count = 1) => Number.isInteger(count) && count >= 1)) {
    report(["cpu"], `${quote(cpu)} must be whole numbers from 1; to reserve part of a CPU, set cpuRequestRatio`);
  }
  groups.forEach((group, i) => {
    if (!/^[A-Za-z][\w.-]*$/.test(group)) {
      report(
        ["groups", i],
        `${quote(group)} cannot be a group's name; start with a letter, then use letters, digits and "_"`,
      );
    }
  });
  options.scratchDisks?.forEach(({ size }, i) => checkSize(size, ["scratchDisks", i, "size"], report));
  checkDisks(options.scratchDisks ?? [], [], ["scratchDisks"], report);
}

export function checkSize(size: string, path: Path, report: Report): void {
  const problem = sizeProblem(size);
  if (problem) report(path, `${quote(size)} ${problem}`);
}

export function checkDisks(disks: MountedDisk[], others: MountedDisk[], path: Path, report: Report): void {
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

export function checkName(name: string, taken: string[], path: Path, report: Report): void {
  if (!isDnsLabel(name)) report(path, `${quote(name)} is not a valid name; ${DNS_LABEL_HELP}`);
  else if (taken.includes(name)) report(path, `the name ${quote(name)} is taken; choose another`);
}
