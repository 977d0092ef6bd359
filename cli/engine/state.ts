import type { Survey } from "../../lib/custody";
import type { StoredResource, StoredState } from "../../lib/stored-state";

/** A stack's state, as `pulumi stack export` prints it. */
export interface Checkpoint {
  version: number;
  features?: string[];
  deployment?: {
    secrets_providers?: { type: string };
    resources?: StoredResource[];
    pending_operations?: { type: string; resource: StoredResource }[];
  } | null;
}

export function stateOf(checkpoint: Checkpoint | undefined): StoredState {
  const { resources = [], pending_operations: pending = [] } = checkpoint?.deployment ?? {};
  return { resources, pendingCreates: pending.filter(({ type }) => type === "creating").map((it) => it.resource) };
}

/** The checkpoint with what a survey found put right, and no pending operation. Undefined if it needs no change. */
export function mended(checkpoint: Checkpoint, survey: Survey, unprotect: boolean): Checkpoint | undefined {
  const { resources = [], pending_operations: pending = [] } = checkpoint.deployment ?? {};
  const dropped = new Set(survey.changedHands.map(({ urn }) => urn));
  if (pending.length + dropped.size + survey.adopted.length === 0 && !(unprotect && resources.some((it) => it.protect)))
    return undefined;

  // An adopted replacement takes the place of the resource that it replaced, which others may depend on. If that one is
  // still there under another id, it is marked as Pulumi marks it, so that the next update deletes it.
  const all = [...resources];
  for (const adopted of survey.adopted) {
    const index = all.findIndex(({ urn, delete: isOld }) => urn === adopted.urn && !isOld);
    const earlier = all[index];
    if (!earlier) all.push(adopted);
    else all.splice(index, 1, adopted, ...(earlier.id === adopted.id ? [] : [{ ...earlier, delete: true }]));
  }
  const kept = all.filter(({ urn }) => !dropped.has(urn));
  // Pulumi refuses a state in which a resource refers to one that is missing or comes later.
  const seen = new Set<string>();
  const known = (urns: string[] = []): string[] => urns.filter((urn) => seen.has(urn));
  const sound = kept.map((resource) => {
    const { dependencies, propertyDependencies = {}, deletedWith, protect } = resource;
    const result = {
      ...resource,
      dependencies: known(dependencies),
      propertyDependencies: Object.fromEntries(
        Object.entries(propertyDependencies).map(([k, v]) => [k, known(v ?? [])]),
      ),
      deletedWith: known(deletedWith ? [deletedWith] : [])[0],
      protect: protect && !unprotect,
    };
    seen.add(resource.urn);
    return result;
  });
  return { ...checkpoint, deployment: { ...checkpoint.deployment, resources: sound, pending_operations: [] } };
}
