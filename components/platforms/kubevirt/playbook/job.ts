import { buildInventory, buildKnownHosts, type InventoryHost } from "../../../fleet/inventory/inventory";
import { pinningVars } from "../../../fleet/inventory/pinning";
import { FLEET_LABEL } from "../marks";
import type { Data } from "../../../../lib/merge";
import { digest } from "../../../../lib/names";
import { PLAYBOOK_FILE, type FileContent, type PlaybookPlan } from "./plan";

// Left to itself, Ansible exits with 0 when the inventory is missing or no host matches.
const SCRIPT = `set -eu
export HOME="$PWD/home" ANSIBLE_INVENTORY="$PWD/access/inventory.json" ANSIBLE_INVENTORY_UNPARSED_FAILED=true
if [ -f project/ansible.cfg ]; then export ANSIBLE_CONFIG="$PWD/project/ansible.cfg"; fi
(umask 077; cat access/id_ed25519 > home/id_ed25519)
ansible-playbook --limit all --list-hosts "$@" > home/hosts
grep -q 'hosts ([1-9]' home/hosts || { echo "No play of the playbook matches a host of the fleet." >&2; exit 1; }
tries=0
until ansible all -m raw -a true > home/logins 2>&1; do
  tries=$(expr $tries + 1)
  [ $tries -lt 60 ] || { cat home/logins >&2; exit 4; }
  sleep 5
done
exec ansible-playbook "$@"
`;

function fileKey(path: string): string {
  return `project-${digest(path, 16)}`;
}

/** The entries of the Job's Secret. Paths in the inventory are relative to the Job's working folder. */
export function playbookSecretData(
  { files }: PlaybookPlan,
  hosts: InventoryHost[],
  privateKey: string,
): Record<string, FileContent> {
  // ssh refuses the mounted key when it is both the user's and readable by the group, so the script copies it.
  const paths = { key: "home/id_ed25519", knownHosts: "access/known_hosts" };
  return {
    "inventory.json": JSON.stringify(buildInventory(hosts, (host) => pinningVars(host, paths))),
    id_ed25519: privateKey,
    known_hosts: buildKnownHosts(hosts),
    ...Object.fromEntries(Object.entries(files).map(([path, content]) => [fileKey(path), content])),
  };
}

/** The Job's spec. Its pod meets the `restricted` Pod Security Standard. */
export function playbookJobSpec(plan: PlaybookPlan, fleet: string, secretName: string): Data {
  const { image, imagePullSecret, files, args, runAsUser } = plan;
  const fromSecret = (name: string, items: Data[]): Data => ({
    name,
    secret: { secretName, items, defaultMode: 0o440 },
  });
  const volumes = [
    fromSecret(
      "access",
      ["inventory.json", "id_ed25519", "known_hosts"].map((key) => ({ key, path: key })),
    ),
    fromSecret(
      "project",
      Object.keys(files)
        .sort()
        .map((path) => ({ key: fileKey(path), path })),
    ),
    { name: "home", emptyDir: {} },
  ];
  const container = {
    name: "ansible",
    image,
    workingDir: "/muster",
    command: ["/bin/sh", "-c", SCRIPT, "playbook"].map(literal),
    args: [`project/${PLAYBOOK_FILE}`, ...args].map(literal),
    volumeMounts: volumes.map(({ name }) => ({ name, mountPath: `/muster/${String(name)}` })),
    // Puts the end of the log into the pod's status, where it can be read without a right on logs.
    terminationMessagePolicy: "FallbackToLogsOnError",
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
  };
  const user = runAsUser && { runAsUser, runAsGroup: runAsUser, fsGroup: runAsUser };
  return {
    backoffLimit: 0,
    activeDeadlineSeconds: plan.timeoutSeconds,
    template: {
      metadata: { labels: { [FLEET_LABEL]: fleet } },
      spec: {
        restartPolicy: "Never",
        automountServiceAccountToken: false,
        securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" }, ...user },
        ...(imagePullSecret && { imagePullSecrets: [{ name: imagePullSecret }] }),
        containers: [container],
        volumes,
      },
    },
  };
}

/** Kubernetes expands `$(NAME)` in a command, and turns `$$` into `$`. */
function literal(text: string): string {
  return text.replaceAll("$", () => "$$");
}
