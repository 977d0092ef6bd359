import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { capture, shellQuote } from "../../../lib/process";
import type { Tool } from "../../../toolchain/tools";

/** Debian's Python with Debian's cloud-init, which is only unpacked: installed, it would run at this machine's boot. */
export const CLOUD_INIT: Tool = {
  name: "cloud-init",
  version: "debian",
  programs: ["cloud-init-python"],
  ways: [
    {
      description: "unpacking Debian's package",
      async install(folder) {
        mkdirSync(join(folder, "bin"), { recursive: true });
        await capture("sh", ["-ec", "apt-get download cloud-init; dpkg -x cloud-init_*.deb root"], { cwd: folder });
        const modules = shellQuote(join(folder, "root/usr/lib/python3/dist-packages"));
        const python = join(folder, "bin", "cloud-init-python");
        writeFileSync(python, `#!/bin/sh\nPYTHONPATH=${modules} exec /usr/bin/python3 "$@"\n`, { mode: 0o755 });
        // Without jsonschema, cloud-init would call any config valid.
        await capture(python, ["-c", "import jsonschema, cloudinit.cmd.main"]);
      },
    },
  ],
  help: "on Debian, run apt-get update and install the Python packages that .ci/run names",
};
