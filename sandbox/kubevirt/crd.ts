import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../lib/files";
import type { Env } from "../../lib/process";

const anything = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

/** Like the real one, it has no status subresource. Unlike it, it takes any field. */
const SMALL_CRD = {
  metadata: { name: "virtualmachineinstances.kubevirt.io" },
  spec: {
    group: "kubevirt.io",
    scope: "Namespaced",
    names: {
      kind: "VirtualMachineInstance",
      plural: "virtualmachineinstances",
      singular: "virtualmachineinstance",
      shortNames: ["vmi", "vmis"],
    },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: { type: "object", required: ["spec"], properties: { spec: anything, status: anything } },
        },
        additionalPrinterColumns: [
          { name: "Phase", type: "string", jsonPath: ".status.phase" },
          { name: "IP", type: "string", jsonPath: ".status.interfaces[0].ipAddress" },
        ],
      },
    ],
  },
};

/** KubeVirt's real CRD when a copy is at hand, and a small one otherwise. */
export function vmiCrd(env: Env): unknown {
  const folder = env.MUSTER_SANDBOX_CRDS ?? join(PACKAGE_ROOT, "..", "shared", "kubevirt-crds");
  const path = join(folder, "virtualmachineinstances.json");
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : SMALL_CRD;
}
