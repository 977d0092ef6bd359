import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findOnPath } from "../lib/files";
import { capture, shellQuote } from "../lib/process";
import type { Tool } from "./tool";
import { inTurn, type Way } from "./ways";

// What has no release of its makers' and no build on conda-forge. The packages are only unpacked, so that needs no root
// and starts no service.

const CPU = process.arch === "arm64" ? "aarch64" : "x86_64";

/**
 * Unpacks the packages into `root/` in the tool's folder, with those dependencies that the system lacks. Each of
 * `scripts` becomes a program, and is shell text in which `$root` is that folder.
 */
export function debian(packages: string[], scripts: Record<string, string>): Way {
  return {
    description: "unpacking the system's packages",
    async install(folder) {
      if (!findOnPath("apt-get")) throw new Error("apt-get is not on PATH");
      const [root, apt] = [join(folder, "root"), join(folder, "apt")];
      for (const path of [root, join(folder, "bin"), join(apt, "lists/partial"), join(apt, "archives/partial")])
        mkdirSync(path, { recursive: true });
      const options = [`Dir::State::lists=${apt}/lists`, `Dir::Cache=${apt}`, "Debug::NoLocking=1"];
      const aptGet = (...args: string[]): Promise<string> =>
        capture("apt-get", ["-qq", ...options.flatMap((option) => ["-o", option]), ...args]);
      await aptGet("update");
      await aptGet("install", "--download-only", "--reinstall", "--no-install-recommends", ...packages);
      for (const file of readdirSync(join(apt, "archives")).filter((name) => name.endsWith(".deb")))
        await capture("dpkg-deb", ["--extract", join(apt, "archives", file), root]);
      rmSync(apt, { recursive: true });
      const libraries = ["usr/lib", `usr/lib/${CPU}-linux-gnu`, `lib/${CPU}-linux-gnu`].map((path) => `$root/${path}`);
      const head = `#!/bin/sh\nroot=${shellQuote(root)}\nexport LD_LIBRARY_PATH="${libraries.join(":")}"\n`;
      for (const [name, text] of Object.entries(scripts))
        writeFileSync(join(folder, "bin", name), `${head}${text}\n`, { mode: 0o755 });
    },
  };
}

const SERVICES = ["glance", "keystone", "neutron", "nova", "placement"];
const MODULES = "usr/lib/python3/dist-packages";
const servicePackages = SERVICES.map((name) => `python3-${name}`);

export const openStackServices: Tool = {
  name: "openstack",
  version: "debian",
  programs: ["openstack-python"],
  isInstalledElsewhere: () => SERVICES.every((name) => existsSync(join("/", MODULES, name))),
  ways: [
    debian(servicePackages, {
      // A package's modules are compiled when it is installed. Without that, each start would compile them anew.
      "openstack-python": `unset PYTHONDONTWRITEBYTECODE
PYTHONPATH="$root/${MODULES}" PYTHONPYCACHEPREFIX="$root/compiled" exec /usr/bin/python3 "$@"`,
    }),
  ],
  help: `or on Debian 12, apt-get install --no-install-recommends ${servicePackages.join(" ")}`,
};

const emulator = `qemu-system-${CPU}`;
const qemuPackages =
  CPU === "aarch64"
    ? ["qemu-system-arm", "qemu-efi-aarch64", "qemu-utils"]
    : ["qemu-system-x86", "seabios", "ovmf", "qemu-utils"];
/** QEMU looks for these beside its own program, so they are unpacked even where the system has them. */
const qemuParts = ["qemu-system-common", "qemu-system-data", "ipxe-qemu"];

const unpackQemu = debian([...qemuPackages, ...qemuParts], {
  [emulator]: `exec "$root/usr/bin/${emulator}" -L "$root/usr/share/seabios" -L "$root/usr/lib/ipxe/qemu" "$@"`,
  "qemu-img": 'exec "$root/usr/bin/qemu-img" "$@"',
});

export const qemu: Tool = {
  name: "qemu",
  version: "debian",
  programs: [emulator, "qemu-img"],
  // On other systems the platform names the command that installs it.
  isInstalledElsewhere: () => !existsSync("/etc/debian_version"),
  ways: [inTurn(unpackQemu, { description: "relocating its firmware", install: relocateFirmware })],
  help: `sudo apt-get install ${qemuPackages.join(" ")}`,
};

/** UEFI firmware is found by the descriptors in `share/` beside the programs, which name its files by absolute paths. */
function relocateFirmware(folder: string): Promise<void> {
  symlinkSync("root/usr/share", join(folder, "share"));
  const descriptors = join(folder, "share/qemu/firmware");
  for (const path of readdirSync(descriptors).map((name) => join(descriptors, name))) {
    const relocated = (key: string, value: unknown): unknown =>
      key === "filename" ? join(folder, "root", String(value)) : value;
    writeFileSync(path, JSON.stringify(JSON.parse(readFileSync(path, "utf8"), relocated)));
  }
  return Promise.resolve();
}
