import { spawnSync } from "node:child_process";
import { MusterError } from "../../lib/errors";
import { findOnPath } from "../../lib/files";
import type { Env } from "../../lib/process";
import { isInstalledCopy } from "../../toolchain/install";
import { PULUMI_TOOL } from "../../toolchain/tools";
import { isTestedSdk, TESTED } from "./tested";

/** From this version on, the state of a new stack says how it is encrypted. muster keeps no config file that would. */
const OLDEST_ENGINE = "3.135.0";

const engineVersions = new Map<string, string>();

/** Whether the tests have seen both the SDK and the `pulumi` on this PATH. Throws if that one is too old. */
export function isTestedPulumi(env: Env): boolean {
  const path = findOnPath("pulumi", env.PATH);
  // Asking takes a fifth of a second, and the toolchain's copy is known. It is also the one that a missing one will be.
  const version = !path || isInstalledCopy(PULUMI_TOOL, path) ? PULUMI_TOOL.version : engineVersion(path, env);
  if (/^\d/.test(version) && version.localeCompare(OLDEST_ENGINE, "en", { numeric: true }) < 0) {
    throw new MusterError(
      `${path} is Pulumi ${version}, and muster needs ${OLDEST_ENGINE} or later. Nothing was changed.\n` +
        `Upgrade it, or take it off PATH, and muster installs ${PULUMI_TOOL.version} for itself.`,
    );
  }
  return TESTED.engine.includes(version) && isTestedSdk();
}

function engineVersion(path: string, env: Env): string {
  if (!engineVersions.has(path)) {
    const { status, stdout, stderr, error } = spawnSync(path, ["version"], { env, encoding: "utf8" });
    if (status !== 0) throw new MusterError(`${path} does not tell its version: ${error?.message ?? stderr.trim()}`);
    engineVersions.set(path, stdout.trim().replace(/^v/, ""));
  }
  return engineVersions.get(path)!;
}
