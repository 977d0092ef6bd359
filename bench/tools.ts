import { realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { toolchainFolder } from "../toolchain/install";
import type { Tool } from "../toolchain/tool";
import { conda, inTurn } from "../toolchain/ways";

/** Goes by a name of its own, so that neither a wrapper nor another version on PATH is measured in its place. */
function pinned(program: string, ...packages: string[]): Tool {
  const name = `bench-${program}`;
  const alias = (folder: string): Promise<void> => Promise.resolve(symlinkSync(program, join(folder, "bin", name)));
  return {
    name,
    version: packages.map((pin) => pin.split("=")[1]).join("-"),
    programs: [name],
    ways: [inTurn(conda(...packages), { description: "naming it", install: alias })],
    help: "the benchmark needs micromamba, https://mamba.readthedocs.io",
  };
}

export const KUBECTL = pinned("kubectl", "kubernetes-client=1.34");
export const TOFU = pinned("tofu", "opentofu=1.11.5", "terraform-provider-kubernetes=3.1.0");
/** The full distribution, which has kubernetes.core. */
export const ANSIBLE = pinned("ansible-playbook", "ansible=13.4.0", "python-kubernetes=35.0.0");

export function prefixOf({ name }: Tool): string {
  return dirname(dirname(realpathSync(join(toolchainFolder(), "bin", name))));
}
