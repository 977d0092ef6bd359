import { join } from "node:path";
import { PACKAGE_ROOT } from "../lib/files";
import { shellQuote } from "../lib/process";
import type { Tool } from "../toolchain/tool";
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

const inPackage = (path: string): string => shellQuote(join(PACKAGE_ROOT, path));
const MUSTER = `exec ${shellQuote(process.execPath)} ${inPackage("bin/muster.js")}`;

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
      export PULUMI_BACKEND_URL="file://$PWD" PULUMI_CONFIG_PASSPHRASE=bench PULUMI_SKIP_CHECKPOINTS=true
      cp ${inPackage("examples/project")}/* .
      mkdir -p node_modules/@muster-ci
      ln -s ${shellQuote(PACKAGE_ROOT)} node_modules/@muster-ci/muster
      ln -s ${inPackage("node_modules/@pulumi")} node_modules
      pulumi stack init bench
      pulumi up --yes --skip-preview --parallel 256 --config muster:spec=fleet.json
      pulumi stack output inventory --json >inventory.json`,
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
