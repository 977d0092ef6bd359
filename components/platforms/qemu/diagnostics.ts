import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../../../lib/process";
import { listVms, readRun, vmFolder, type VmRecord } from "./store";
import { runningVms } from "./supervisor/client";
import { LOGS } from "./supervisor/protocol";
import { diagnose } from "./watch";

/** The end of a log is where it tells of a failure. */
const KEPT_BYTES = 1024 * 1024;

export async function readDiagnostics(fleetFolder: string, hosts: string[]): Promise<Record<string, string>> {
  const running = await runningVms(fleetFolder);
  const filesOf = ({ host, instance, launches }: VmRecord): [string, string][] => {
    const folder = vmFolder(fleetFolder, instance);
    const { command } = launches.find((it) => it.accelerator === readRun(folder)?.accelerator) ?? launches[0]!;
    const account = [`${host} ${diagnose(folder, running[instance]).cause}.`, command.map(shellQuote).join(" ")];
    return [
      [`${host}/console.log`, endOf(join(folder, LOGS.console))],
      [`${host}/qemu.txt`, [...account, endOf(join(folder, LOGS.qemu))].join("\n\n")],
    ];
  };
  const vms = listVms(fleetFolder).filter(({ host }) => hosts.includes(host));
  return Object.fromEntries(vms.flatMap(filesOf));
}

function endOf(path: string): string {
  if (!existsSync(path)) return "";
  const fd = openSync(path, "r");
  try {
    const { size } = fstatSync(fd);
    const end = Buffer.alloc(Math.min(size, KEPT_BYTES));
    readSync(fd, end, 0, end.length, size - end.length);
    return end.toString();
  } finally {
    closeSync(fd);
  }
}
