import { parseBytes } from "../../../lib/quantity";
import type { ReviewedResource, Reviewer } from "../../review";
import { OWN_KINDS, type Cloud } from "./cloud";
import { VM_TAG, type Tags } from "./tags";

/** A VM's name has a digest of all that it is made from, and a new host key follows from new keys in its user data. */
const DERIVED = /(^|\.)(name|Name|vmName|computerName|userData\w*|customData|muster-(cpus|memory|host-key))$/;

/** The host that a resource of a spec's fleet belongs to. */
export function hostOfResource(name: string): string | undefined {
  return /^fleet-([^/]+)/.exec(name)?.[1];
}

/** `other` is the reviewer of the platform's clusters, which is asked about all that is not a fleet's. */
export function fleetReviewer(cloud: Cloud, other: Reviewer = {}): Reviewer {
  const either = (own: RegExp, others?: RegExp): RegExp =>
    others ? new RegExp(`${own.source}|${others.source}`) : own;
  const tagsOf = ({ kind, inputs }: ReviewedResource): Tags => (kind === cloud.vmKind && cloud.tagsIn(inputs)) || {};
  return {
    ...other,
    displayAs(resource) {
      const name = tagsOf(resource)[VM_TAG.host] ?? hostOfResource(resource.name);
      return name ? { name } : (other.displayAs?.(resource) ?? {});
    },
    primaryKinds: either(new RegExp(`^${cloud.vmKind}$`), other.primaryKinds),
    stages: {
      ...other.stages,
      network: /^\S+ fleet(\/|$)/,
      machines: /^\S+ fleet-|Fleet(Claim|Choices) /,
      inventory: /Fleet(Addresses|Ready) /,
    },
    internalKinds: [...(other.internalKinds ?? []), ...OWN_KINDS.map((kind) => cloud.typePrefix + kind)],
    derivedFields: either(DERIVED, other.derivedFields),
    hiddenCauses: { ...other.hiddenCauses, [cloud.vmKind]: "boot data" },

    machineOf(resource) {
      const tags = tagsOf(resource);
      if (!tags[VM_TAG.host]) return other.machineOf?.(resource);
      const figures = { cpus: Number(tags[VM_TAG.cpus]), memoryBytes: parseBytes(tags[VM_TAG.memory] ?? "") };
      return { name: resource.name, size: tags[VM_TAG.size], ...(figures.cpus > 0 && figures) };
    },
  };
}
