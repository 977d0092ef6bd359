import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../../../lib/process";
import type { Tool } from "../../../toolchain/tool";
import { conda, inTurn, type Way } from "../../../toolchain/ways";

const VERSION = "0.29.47";

/** conda-forge's own launcher needs an activated environment, and names an older .NET than the one that comes with it. */
const writeLauncher: Way = {
  description: "writing its launcher",
  install(folder) {
    const settings = "DOTNET_ROLL_FORWARD=Major DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1";
    const command = ["lib/dotnet/dotnet", "libexec/bicep/bicep.dll"].map((path) => shellQuote(join(folder, path)));
    const launcher = join(folder, "bin", "bicep");
    // The file is a hard link into conda's cache.
    rmSync(launcher);
    writeFileSync(launcher, `#!/bin/sh\n${settings} exec ${command.join(" ")} "$@"\n`, { mode: 0o755 });
    return Promise.resolve();
  },
};

export const bicep: Tool = {
  name: "bicep",
  version: VERSION,
  programs: ["bicep"],
  ways: [inTurn(conda(`bicep=${VERSION}`), writeLauncher)],
  help: "https://learn.microsoft.com/azure/azure-resource-manager/bicep/install",
};
