import { existsSync, writeFileSync } from "node:fs";
import { spawnTethered } from "../../lib/process";
import { cancelEngine } from "./runner";

// The Automation API starts `pulumi` as a plain child. That would outlive a killed muster, and go on with the update
// while the next command recovers from it. So the API is given toolchain/launchers/tether/bin/pulumi, which runs this.

export const REAL_PULUMI = "MUSTER_REAL_PULUMI";
export const CANCEL_FILE = "MUSTER_CANCEL_FILE";

export function requestCancel(cancelFile: string): void {
  try {
    writeFileSync(cancelFile, "");
  } catch {
    // The disk is full, and the engine ends by itself.
  }
}

/** Runs the real `pulumi` with this process's arguments, and ends it and its plugins if muster ends. */
export function runTethered(): void {
  const { [REAL_PULUMI]: pulumi, [CANCEL_FILE]: cancelFile } = process.env;
  // A terminal sends these to all of muster's children, and they must not cut a tear-down short. So muster cancels by a file.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => undefined);
  const muster = process.ppid;
  const engine = spawnTethered([pulumi!, ...process.argv.slice(2)], "inherit", { detached: true });
  engine.on("exit", (status) => process.exit(status ?? 1));
  setInterval(() => {
    if (process.ppid !== muster) process.exit(1);
    if (!engine.killed && cancelFile && existsSync(cancelFile)) cancelEngine(engine);
  }, 50);
}
