import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { capture, type Env } from "../../../lib/process";
import { ensureTools, toolchainFolder } from "../../../toolchain/install";
import type { Tool } from "../../../toolchain/tool";
import { ANSIBLE, TOOL_SETS } from "../../../toolchain/tools";
import { pip } from "../../../toolchain/ways";
import { scratchFolder } from "../../support/files";
import { launch, ok } from "../../support/program";
import type { Job } from "../support/job";
import { npmStandIn, tarball } from "./packed";

const UNPACK = `import sys, sysconfig, zipfile
wheel = zipfile.ZipFile(sys.argv[1])
wanted = ("ansible_collections/ansible/posix/", "ansible_collections/ansible/utils/")
wheel.extractall(sysconfig.get_path("purelib"), [name for name in wheel.namelist() if name.startswith(wanted)])`;

/** The Ansible that Kubespray pins, with only two of its collections, since all of them take a minute to install. */
const kubesprayAnsible: Tool = {
  name: "kubespray-ansible",
  version: "11.13.0",
  // Not linked under Ansible's own names, which the toolchain's ansible-core has.
  programs: ["kubespray-ansible"],
  ways: [
    {
      description: "installing it with pip",
      async install(folder) {
        await pip("--no-compile", `ansible-core==${ANSIBLE}`, "netaddr==1.3.0").install(folder);
        const python = join(folder, "bin", "python");
        await capture(python, [
          "-m",
          "pip",
          "download",
          "-q",
          "--no-deps",
          "--only-binary=:all:",
          "-d",
          folder,
          "ansible==11.13.0",
        ]);
        const wheel = join(folder, "ansible-11.13.0-py3-none-any.whl");
        await capture(python, ["-c", UNPACK, wheel]);
        rmSync(wheel);
        symlinkSync("ansible", join(folder, "bin", "kubespray-ansible"));
      },
    },
  ],
  help: "pip install ansible",
};

/** The PATH of an image such as Kubespray's: Ansible with collections, and the system's programs without Node. */
export async function ansibleImagePath() {
  const bin = await ensureTools([kubesprayAnsible], (line) => console.error(line));
  const system = scratchFolder();
  for (const name of readdirSync("/usr/bin").filter(
    (it) => !/^(node|nodejs|npm|npx|corepack|pulumi.*|ansible.*)$/.test(it),
  ))
    symlinkSync(join("/usr/bin", name), join(system, name));
  return `${dirname(realpathSync(join(bin, "kubespray-ansible")))}:${system}`;
}

/**
 * Runs a Dockerfile's lines, with a folder in the place of each stage's /opt. `base` is the environment of the image in
 * BASE, and the result that of the image which is built.
 */
export async function buildImage(job: Job, dockerfile: string, base: Env) {
  job.standIn({ npm: await npmStandIn() });
  const nodeImage = {
    ...job.env,
    PATH: [job.env.PATH!.split(":")[0], dirname(process.execPath), "/usr/bin"].join(":"),
  };
  const stages = new Map<string, string>();
  let [env, opt, cwd]: [Env, string, string] = [{}, "", job.folder];
  for (const [, instruction, given] of readFileSync(dockerfile, "utf8").matchAll(/^([A-Z]+) (.*)/gm)) {
    const text = given!.replaceAll("/opt/", `${opt}/`);
    const words = text.split(" ");
    if (instruction === "FROM") {
      [env, opt, cwd] = [{ ...(words[0] === "$BASE" ? base : nodeImage) }, scratchFolder(), job.folder];
      stages.set(`--from=${words[2]}`, opt);
    } else if (instruction === "ENV") {
      const [name, value] = text.split("=") as [string, string];
      env[name] = value.replace("$PATH", env.PATH!);
      if (name === "MUSTER_CACHE_DIR" && stages.size === 1) seedToolchain(join(value, "toolchain"));
    } else if (instruction === "WORKDIR") mkdirSync((cwd = text), { recursive: true });
    else if (instruction === "COPY" && stages.has(words[0]!)) {
      // Moved, so that a link into the first stage would break.
      await capture("mv", [words[1]!.replace(opt, stages.get(words[0]!)!), words[2]!]);
    } else if (instruction === "COPY") cpSync(await tarball(), join(cwd, basename(await tarball())));
    else if (instruction === "RUN") await ok(launch(["sh", "-c", text], { cwd, env }).result);
    else if (instruction !== "ARG") throw new Error(`${instruction} is not played`);
  }
  return env;
}

/** Stands for the downloads: the tools are there, and `muster toolchain` has yet to link them. */
function seedToolchain(folder: string) {
  mkdirSync(folder, { recursive: true });
  const names = TOOL_SETS.core.map(({ name, version }) => `${name}-${version}`);
  for (const name of names.filter((it) => existsSync(join(toolchainFolder(), it))))
    symlinkSync(join(toolchainFolder(), name), join(folder, name));
}
