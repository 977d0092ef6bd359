import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findOnPath } from "../../lib/files";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../lib/kube/objects";
import { poll } from "../../lib/poll";
import { shellQuote } from "../../lib/process";

interface Service extends LiveObject {
  spec: { selector?: Record<string, string> };
}

interface Instance extends LiveObject {
  status?: { interfaces?: { ipAddress?: string }[] };
}

/**
 * Takes the place of the cluster's DNS for ssh alone, since a resolver cannot be changed without root: writes an `ssh`
 * into `bin` that knows the VM behind each Service of the namespace, and refuses any other name.
 */
export async function writeResolvingSsh(
  client: KubeClient,
  namespace: string | undefined,
  bin: string,
  path?: string,
): Promise<void> {
  // A real Service follows the pod and knows of no flap. Here the VM's status is all there is, so a flap is sat out.
  let records = new Map<string, string | undefined>();
  const isComplete = async (): Promise<boolean> =>
    [...(records = await lookUp(client, namespace)).values()].every(Boolean);
  await poll(isComplete, { timeoutSeconds: 30, onTimeout: Error }).catch(() => undefined);
  const cases = [...records].flatMap(([service, address]) =>
    address ? [`    ${service}.${namespace}.svc.cluster.local) set -- -o HostName=${address} "$@" ;;`] : [],
  );
  const script = [
    "#!/bin/sh",
    'for word in "$@"; do',
    "  case $word in",
    "    *[!a-z0-9.-]*) ;;",
    ...cases,
    '    *.svc.*) echo "ssh: Could not resolve hostname $word" >&2; exit 255 ;;',
    "  esac",
    "done",
    `exec ${shellQuote(findOnPath("ssh", path) ?? "/usr/bin/ssh")} "$@"\n`,
  ];
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(bin, "ssh"), script.join("\n"), { mode: 0o755 });
}

/** The address of each Service that has a VM, if the VM shows it. */
async function lookUp(client: KubeClient, namespace: string | undefined): Promise<Map<string, string | undefined>> {
  const services = await client.list<Service>(collectionPath("v1", "services", namespace));
  const instances = await client.list<Instance>(collectionPath("kubevirt.io/v1", "virtualmachineinstances", namespace));
  return new Map(
    services.items.flatMap(({ metadata, spec: { selector } }) => {
      const isSelected = ({ metadata: { labels } }: Instance): boolean =>
        Object.entries(selector ?? {}).every(([key, value]) => labels?.[key] === value);
      const instance = selector && instances.items.find(isSelected);
      const address = instance?.status?.interfaces?.[0]?.ipAddress;
      return instance ? [[metadata.name, address?.startsWith("127.") ? address : undefined]] : [];
    }),
  );
}
