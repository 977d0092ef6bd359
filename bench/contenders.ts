import { join } from "node:path";
import { PACKAGE_ROOT } from "../lib/files";
import { shellQuote } from "../lib/process";
import type { Tool } from "../toolchain/tools";
import { ANSIBLE, KUBECTL, prefixOf, TOFU } from "./tools";

/** Its commands run in a new folder that has the workload, and must leave inventory.json there. */
export interface Contender {
  title: string;
  /** Its programs come first on PATH. */
  tool?: Tool;
  up(size: number): string;
  down?: string;
  /** Whether it also runs beyond the sizes at which tools are compared. */
  scales?: boolean;
  /** From this size on it gets the smaller number of rounds. */
  slowFrom?: number;
}

const MUSTER = `exec ${shellQuote(process.execPath)} ${shellQuote(join(PACKAGE_ROOT, "bin", "muster.js"))}`;
const PULUMI = `pulumi --non-interactive --cwd ${shellQuote(PACKAGE_ROOT)}`;

export const CONTENDERS = {
  floor: { title: "kubectl (floor)", tool: KUBECTL, up: (size) => `exec bash floor.sh ${size}`, scales: true },
  muster: {
    title: "muster",
    up: () => `${MUSTER} up fleet.json --wait address --out .`,
    down: `${MUSTER} down fleet.json --out .`,
    scales: true,
  },
  pulumi: {
    title: "plain `pulumi up`",
    up: () => `
      export PULUMI_BACKEND_URL="file://$PWD" PULUMI_CONFIG_PASSPHRASE=bench
      stack=bench-$$
      trap 'rm -f "$project/Pulumi.$stack.yaml"' EXIT
      project=${shellQuote(PACKAGE_ROOT)}
      ${PULUMI} stack init $stack
      ${PULUMI} up --yes --skip-preview --parallel 256 --config "muster:spec=$PWD/fleet.json"
      ${PULUMI} stack output inventory --json >inventory.json`,
  },
  opentofu: {
    title: "OpenTofu",
    tool: TOFU,
    up: () => `
      export KUBE_CONFIG_PATH="$KUBECONFIG" TF_CLI_CONFIG_FILE=/dev/null CHECKPOINT_DISABLE=1
      tofu init -no-color -plugin-dir ${shellQuote(join(prefixOf(TOFU), "plugins"))}
      tofu apply -no-color -auto-approve -parallelism 256
      tofu output -json inventory >inventory.json`,
    slowFrom: 50,
  },
  ansible: { title: "Ansible", tool: ANSIBLE, up: () => "exec ansible-playbook playbook.yml" },
} satisfies Record<string, Contender>;
