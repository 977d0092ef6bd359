import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../lib/files";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath } from "../../lib/kube/objects";
import { poll } from "../../lib/poll";
import type { Env } from "../../lib/process";

interface Kind {
  apiVersion: string;
  kind: string;
  shortNames?: string[];
  hasStatus?: boolean;
}

export const INSTANCETYPE_API = "instancetype.kubevirt.io/v1beta1";
export const CDI_API = "cdi.kubevirt.io/v1beta1";

const KINDS: Kind[] = [
  // A VMI has no status subresource.
  { apiVersion: "kubevirt.io/v1", kind: "VirtualMachineInstance", shortNames: ["vmi", "vmis"] },
  { apiVersion: "kubevirt.io/v1", kind: "VirtualMachine", shortNames: ["vm", "vms"], hasStatus: true },
  { apiVersion: CDI_API, kind: "DataVolume", shortNames: ["dv", "dvs"] },
  ...["Instancetype", "ClusterInstancetype", "Preference", "ClusterPreference"].map((name) => ({
    apiVersion: INSTANCETYPE_API,
    kind: `VirtualMachine${name}`,
  })),
];

export function pluralOf(kind: string): string {
  return `${kind.toLowerCase()}s`;
}

/** Installs KubeVirt's real CRDs where a copy is at hand, and small ones otherwise, and waits until they are served. */
export async function installCrds(client: KubeClient, env: Env): Promise<void> {
  const folder = env.MUSTER_SANDBOX_CRDS ?? join(PACKAGE_ROOT, "..", "shared", "kubevirt-crds");
  const install = async (kind: Kind): Promise<void> => {
    const path = join(folder, `${pluralOf(kind.kind)}.json`);
    const body: unknown = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : smallCrd(kind);
    await client.request("POST", collectionPath("apiextensions.k8s.io/v1", "customresourcedefinitions"), {
      body,
      tolerate: [409],
    });
    const isServed = (): Promise<unknown> => client.get(collectionPath(kind.apiVersion, pluralOf(kind.kind)));
    await poll(isServed, { timeoutSeconds: 120, onTimeout: () => new Error(`${kind.kind} is not served`) });
  };
  await Promise.all(KINDS.map(install));
}

/** Unlike the real one, it takes any field. */
function smallCrd({ apiVersion, kind, shortNames, hasStatus }: Kind): object {
  const [group, version] = apiVersion.split("/");
  const anything = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const common = { apiVersion: { type: "string" }, kind: { type: "string" }, metadata: { type: "object" } };
  const properties = { ...common, spec: anything, status: anything };
  const openAPIV3Schema = { type: "object", required: ["spec"], properties };
  return {
    metadata: { name: `${pluralOf(kind)}.${group}` },
    spec: {
      group,
      scope: kind.includes("Cluster") ? "Cluster" : "Namespaced",
      names: { kind, plural: pluralOf(kind), shortNames },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          schema: { openAPIV3Schema },
          ...(hasStatus && { subresources: { status: {} } }),
        },
      ],
    },
  };
}
