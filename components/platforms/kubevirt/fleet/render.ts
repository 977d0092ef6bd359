import { objectMetadata, type MachineObjects } from "../manifests";
import type { ResolvedMachine } from "../machine/resolve";
import type { KubeVirtPlan } from "./plan";
import { selecting } from "./service";
import { withSuffix } from "../../../../lib/names";
import { playbookJobSpec, playbookSecretData } from "../playbook/job";
import type { Metadata } from "../../../../lib/kube/objects";

const NOT_KNOWN = "[known once the VMs run]";

export function renderFleet(
  { identity, hosts, inventoryConfigMap, playbook }: KubeVirtPlan,
  first: object[] = [],
): object {
  const items = hosts.flatMap(({ machine, objects, service, sshService }) => [
    ...renderMachine(objects, secretKeysOf(machine)),
    ...(service ? [service] : []),
    ...(sshService ? [selecting(sshService, NOT_KNOWN)] : []),
  ]);
  if (inventoryConfigMap) {
    const data = { "inventory.json": NOT_KNOWN, known_hosts: NOT_KNOWN };
    items.push({ apiVersion: "v1", kind: "ConfigMap", metadata: objectMetadata(identity, inventoryConfigMap), data });
  }
  if (playbook) {
    // The real name ends in a digest of the addresses.
    const metadata = objectMetadata(identity, withSuffix(identity.fleet, "playbook"));
    const spec = playbookJobSpec(playbook, identity.fleet, metadata.name);
    items.push(redactedSecret(metadata, Object.keys(playbookSecretData(playbook, [], ""))), {
      apiVersion: "batch/v1",
      kind: "Job",
      metadata,
      spec,
    });
  }
  return { apiVersion: "v1", kind: "List", items: [...first, ...items] };
}

function secretKeysOf({ bootFormat, networkData }: ResolvedMachine): string[] {
  if (bootFormat === "none") return ["bootFormat"];
  return networkData ? ["userdata", "networkdata"] : ["userdata"];
}

export function renderMachine({ secret, manifest }: MachineObjects, secretKeys: string[]): object[] {
  return [redactedSecret(secret, secretKeys), manifest];
}

function redactedSecret(metadata: Metadata, keys: string[]): object {
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata,
    stringData: Object.fromEntries(keys.map((key) => [key, "[redacted]"])),
  };
}
