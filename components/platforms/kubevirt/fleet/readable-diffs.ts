import type { ResourceTransformation } from "@pulumi/pulumi";
import { isRecord } from "../../../../lib/merge";
import { HOST_ANNOTATION } from "../marks";
import type { KubeVirtPlan } from "./plan";

const BOOKKEEPING = [
  ...["status", "metadata.managedFields", "metadata.resourceVersion", "metadata.generation"],
  ...["latest", "storage"].map((which) => `metadata.annotations["kubevirt.io/${which}-observed-api-version"]`),
];

/** What only the cluster writes. It is listed key by key, so that no label or annotation of a user's is hidden. */
const WRITTEN_BY_CLUSTER: Record<string, string[]> = {
  "kubernetes:kubevirt.io/v1:VirtualMachine": BOOKKEEPING,
  "kubernetes:kubevirt.io/v1:VirtualMachineInstance": [...BOOKKEEPING, 'metadata.labels["kubevirt.io/nodeName"]'],
};

/** Keeps the refresh before each preview from printing each VM's whole status. It changes nothing but the display. */
export const hideClusterFields: ResourceTransformation = ({ type, props, opts }) => {
  const paths = WRITTEN_BY_CLUSTER[type];
  return paths && { props, opts: { ...opts, hideDiffs: [...(opts.hideDiffs ?? []), ...paths] } };
};

/**
 * A line for each field of each machine's VMIs. A VMI ignores changes to its spec, so Pulumi shows only its new name when
 * it is replaced. Of a text it shows the lines that differ, and those say why.
 */
export function describeMachines({ hosts }: KubeVirtPlan): string | undefined {
  const firsts = hosts.filter(({ key, machine }, i) => !machine.virtualMachine && key !== hosts[i - 1]?.key);
  const lines = firsts.flatMap(({ key, objects: { manifest } }) => {
    const { labels, annotations } = manifest.metadata;
    const fields = { labels, annotations: { ...annotations, [HOST_ANNOTATION]: undefined }, ...manifest.spec };
    // The Secret's name follows from any other change.
    return fieldsOf({ ...fields, hostname: undefined }, "")
      .filter(([, value]) => value !== manifest.metadata.name)
      .map(([path, value]) => `${key} ${path} = ${value}\n`);
  });
  return lines.join("") || undefined;
}

function fieldsOf(value: unknown, path: string): [path: string, value: string][] {
  if (value === undefined) return [];
  const parts = Array.isArray(value)
    ? value.map((item, i) => fieldsOf(item, `${path}[${i}]`))
    : Object.entries(isRecord(value) ? value : {})
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([key, item]) => fieldsOf(item, path ? `${path}.${key}` : key));
  if (parts.length > 0) return parts.flat();
  return [[path, typeof value === "string" && /^[\w./:@,-]+$/.test(value) ? value : JSON.stringify(value)]];
}
