import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../../lib/files";
import { digest } from "../../../lib/names";
import { capture, shellQuote } from "../../../lib/process";
import type { Tool } from "../../../toolchain/tool";
import { ANSIBLE, goArch, os, release, TOOL_SETS } from "../../../toolchain/tools";
import { conda, download, goBuild, pip } from "../../../toolchain/ways";
import { bicep } from "./bicep-tool";

/** Debian's Python with Debian's cloud-init, which is only unpacked: installed, it would run at this machine's boot. */
const cloudInit: Tool = {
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

const GUEST_SETTINGS = {
  // With any other source, cloud-init would ask for a cloud's metadata service.
  datasource_list: ["NoCloud"],
  network: { config: "disabled" },
  // The guest has no disk, and no locale but this.
  growpart: { mode: "off" },
  resize_rootfs: false,
  // An RSA key takes seconds to make.
  ssh_genkeytypes: ["ecdsa", "ed25519"],
  locale: "C.UTF-8",
};

/** mmdebstrap reads none of this machine's apt settings, so it is told of the mirror and of the way there. */
export async function aptSettings(): Promise<{ source: string; options: string }> {
  const debian = ["Origin: Debian", "Label: Debian", "Created-By: Packages", "Component: main"];
  const mirrors = await capture("apt-get", ["indextargets", "--format", "$(REPO_URI)", ...debian]);
  const settings = (await capture("apt-config", ["dump"])).split("\n");
  return {
    source: `deb ${mirrors.split("\n")[0] || "http://deb.debian.org/debian"} bookworm main`,
    options: settings.filter((line) => /^Acquire::(https?::|Check-|Retries)/i.test(line)).join("\n"),
  };
}

async function buildDebianRoot(folder: string): Promise<string> {
  const [root, optionsFile] = [join(folder, "root"), join(folder, "apt.conf")];
  const { source, options } = await aptSettings();
  writeFileSync(optionsFile, `${options}\n`, { mode: 0o600 });
  await capture("mmdebstrap", [
    "--variant=essential",
    // With usr-is-merged, apt does not choose usrmerge, which brings all of Perl.
    "--include=usr-is-merged,cloud-init,openssh-server,sudo",
    "--hook-dir=/usr/share/mmdebstrap/hooks/merged-usr",
    `--aptopt=${optionsFile}`,
    "--dpkgopt=force-unsafe-io",
    ...["doc", "man", "locale", "i18n"].map((name) => `--dpkgopt=path-exclude=/usr/share/${name}/*`),
    "bookworm",
    root,
    source,
  ]);
  // These come from the machine that builds it, and a proxy's URL may hold a password.
  for (const path of [optionsFile, ...["hostname", "resolv.conf", "apt"].map((name) => join(root, "etc", name))])
    rmSync(path, { recursive: true, force: true });
  writeFileSync(join(root, "etc/cloud/cloud.cfg.d/99-guest.cfg"), JSON.stringify(GUEST_SETTINGS));
  return root;
}

/** A Debian root with cloud-init and sshd, for `bootGuest`. Its program prints where it is. */
const debianGuest: Tool = {
  name: "debian-guest",
  version: "12",
  programs: ["debian-guest-root"],
  ways: [
    {
      description: "building it with mmdebstrap",
      async install(folder) {
        mkdirSync(join(folder, "bin"), { recursive: true });
        const script = `#!/bin/sh\necho ${shellQuote(await buildDebianRoot(folder))}\n`;
        writeFileSync(join(folder, "bin", "debian-guest-root"), script, { mode: 0o755 });
      },
    },
  ],
  help: "on Debian, install mmdebstrap and run the tests as root",
};

const ignitionValidate: Tool = {
  name: "ignition-validate",
  version: "2.24.0",
  programs: ["ignition-validate"],
  ways: [goBuild("ignition-validate", "ignition-validate", "github.com/coreos/ignition/v2/validate")],
  help: "https://coreos.github.io/ignition/getting-started/#config-validation",
};

const ACTIONLINT = "1.7.12";
const archive = `actionlint_${ACTIONLINT}_${os}_${goArch}.tar.gz`;
const actionlint: Tool = {
  name: "actionlint",
  version: ACTIONLINT,
  programs: ["actionlint"],
  ways: [
    download(release("rhysd/actionlint", ACTIONLINT, archive, `actionlint_${ACTIONLINT}_checksums.txt`, 0)),
    conda(`actionlint=${ACTIONLINT}`),
  ],
  help: "https://github.com/rhysd/actionlint",
};

/** One environment with all that pyproject.toml pins. The driver is not in it, as each test installs the present one. */
const pythonPins = /^dev = \[[^\]]*/m.exec(readFileSync(join(PACKAGE_ROOT, "pyproject.toml"), "utf8"))![0];
const requirements = [...pythonPins.match(/[\w-]+==[\w.]+/g)!, `ansible-core==${ANSIBLE}`];
const molecule: Tool = {
  name: "molecule",
  version: digest(requirements),
  programs: ["molecule"],
  ways: [pip(...requirements)],
  help: "pip install --group dev",
};

function fromPip(name: string, version: string): Tool {
  return {
    name,
    version,
    programs: [name],
    ways: [pip(`${name}==${version}`)],
    help: `pipx install ${name}`,
  };
}

export const TEST_TOOLS = [
  ...new Set([...TOOL_SETS["sandbox-aws"], ...TOOL_SETS["sandbox-openstack"]]),
  ...TOOL_SETS.nova,
  cloudInit,
  debianGuest,
  ignitionValidate,
  actionlint,
  bicep,
  molecule,
  // It comes with GitLab's schema.
  fromPip("check-jsonschema", "0.40.0"),
];
