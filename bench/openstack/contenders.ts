import { shellQuote } from "../../lib/process";
import { goArch, os, TOOL_SETS } from "../../toolchain/tools";
import { CONTENDERS as ON_KUBEVIRT, type Contender } from "../contenders";
import { TOFU } from "../tools";

const { version } = TOOL_SETS["sandbox-openstack"].find(({ name }) => name === "terraform-provider-openstack")!;
const PLUGIN = `plugins/registry.terraform.io/terraform-provider-openstack/openstack/${version}/${os}_${goArch}`;

/** It runs the very provider that serves muster in the sandbox. */
function openTofu(title: string, parallelism: number): Contender {
  const settings = "export TF_CLI_CONFIG_FILE=/dev/null CHECKPOINT_DISABLE=1";
  const flags = `-no-color -auto-approve -parallelism ${parallelism}`;
  return {
    title,
    tool: TOFU,
    up: (size) => `
      ${settings}
      echo 'size = ${size}' >terraform.tfvars
      mkdir -p ${shellQuote(PLUGIN)}
      ln -s "$(command -v terraform-provider-openstack)" ${shellQuote(PLUGIN)}
      tofu init -no-color -plugin-dir plugins
      tofu apply ${flags}
      tofu output -json inventory >inventory.json`,
    down: `${settings}; exec tofu destroy ${flags}`,
  };
}

export const CONTENDERS = {
  muster: ON_KUBEVIRT.muster,
  opentofu: openTofu("OpenTofu", 256),
  "opentofu-10": openTofu("OpenTofu, at its default parallelism", 10),
} satisfies Record<string, Contender>;
