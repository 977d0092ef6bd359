import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findOnPath } from "../../lib/files";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../lib/kube/objects";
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
  const services = await client.list<Service>(collectionPath("v1", "services", namespace));
  const instances = await client.list<Instance>(collectionPath("kubevirt.io/v1", "virtualmachineinstances", namespace));
  const cases = services.items.flatMap(({ metadata, spec: { selector } }) => {
    const isSelected = ({ metadata: { labels } }: Instance): boolean =>
      Object.entries(selector ?? {}).every(([key, value]) => labels?.[key] === value);
    const address = selector && instances.items.find(isSelected)?.status?.interfaces?.[0]?.ipAddress;
    return address?.startsWith("127.")
      ? [`    ${metadata.name}.${namespace}.svc.cluster.local) set -- -o HostName=${address} "$@" ;;`]
      : [];
  });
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
