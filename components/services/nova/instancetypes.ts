import { quote, type Report } from "../../../lib/faults";
import type { Metadata } from "../../../lib/kube/objects";
import { isDnsName, under } from "../../../lib/checks";
import { FLEET_LABEL } from "../../kubernetes/labels";
import { dnsLabel } from "../../../lib/names";
import { formatBytes } from "../../../lib/quantity";
import { ansibleBoolean, flavorKeys, type Flavor, type WrittenFlavor } from "./schema";

export const INSTANCETYPE_VERSION = "instancetype.kubevirt.io/v1beta1";
export const CLUSTER_INSTANCETYPE = "VirtualMachineClusterInstancetype";

export interface InstancetypeManifest {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec: object;
}

/** KubeVirt's two sizes of huge page, by the ways in which Nova writes them. A bare number is in KiB. */
const PAGE_MIB: [RegExp, number][] = [
  [/^(2M(i?B)?|2048(Ki?B)?|large)$/, 2],
  [/^(1G(i?B)?|1024M(i?B)?|1048576(Ki?B)?)$/, 1024],
];

export function instancetypeOf(flavor: Pick<WrittenFlavor, "name" | "isPublic" | "is_public">): {
  kind: string;
  name: string;
} {
  // A program's flavor is not parsed yet when its resource is named.
  const name = String(flavor.name);
  const isPublic = flavor.isPublic ?? ansibleBoolean.safeParse(flavor.is_public).data;
  const kind = (isPublic ?? flavorKeys.isPublic.fallback) ? CLUSTER_INSTANCETYPE : "VirtualMachineInstancetype";
  return { kind, name: isDnsName(name) ? name : dnsLabel(name) };
}

/** The KubeVirt instancetype for each flavor. A private flavor's is not cluster-wide: it stays in `owner.namespace`. */
export function instancetypeManifests(
  flavors: Flavor[],
  owner: { name: string; namespace: string },
  report: Report,
): InstancetypeManifest[] {
  return flavors.map((flavor, i) => {
    const { name, description } = flavor;
    const { kind, name: objectName } = instancetypeOf(flavor);
    return {
      apiVersion: INSTANCETYPE_VERSION,
      kind,
      metadata: {
        name: objectName,
        ...(kind !== CLUSTER_INSTANCETYPE && { namespace: owner.namespace }),
        labels: { [FLEET_LABEL]: owner.name },
        annotations: {
          "muster/flavor": name,
          ...(description && { "instancetype.kubevirt.io/description": description }),
          "pulumi.com/deletionPropagationPolicy": "background",
        },
      },
      spec: specOf(flavor, under(["flavors", i], report)),
    };
  });
}

function specOf({ vcpus, ram, extraSpecs: specs = {} }: Flavor, report: Report): object {
  const isDedicated = specs["hw:cpu_policy"] === "dedicated";
  const pages = specs["hw:mem_page_size"] ?? "small";
  const pageMiB = PAGE_MIB.find(([pattern]) => pattern.test(pages))?.[1];
  if (!pageMiB && !/^(small|any|4(Ki?B)?)$/.test(pages)) {
    report(["extraSpecs", "hw:mem_page_size"], `${quote(pages)} has no match in an instancetype; use 2MB or 1GB`);
  }
  if (pageMiB && ram % pageMiB !== 0) report(["ram"], `${ram} must be a multiple of the page size, ${pageMiB} MiB`);
  const size = (mib: number): string => formatBytes(mib * 1024 ** 2);
  return {
    cpu: {
      guest: vcpus,
      ...(isDedicated && { dedicatedCPUPlacement: true }),
      ...(isDedicated && specs["hw:emulator_threads_policy"] === "isolate" && { isolateEmulatorThread: true }),
    },
    memory: { guest: size(ram), ...(pageMiB && { hugepages: { pageSize: size(pageMiB) } }) },
  };
}
