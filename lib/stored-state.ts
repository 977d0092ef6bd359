/** One resource in a stack's state. Secret values in it are still encrypted. */
export interface StoredResource {
  urn: string;
  type: string;
  id?: string;
  custom?: boolean;
  parent?: string;
  dependencies?: string[];
  propertyDependencies?: Record<string, string[]>;
  inputs?: Record<string, unknown>;
  outputs?: Record<string, unknown>;
  /** With any of these, the next update updates the resource even if its inputs are the same. */
  initErrors?: string[];
  protect?: boolean;
  deletedWith?: string;
  /** It has been replaced, and the next update deletes it. */
  delete?: boolean;
  retainOnDelete?: boolean;
}

/** What a stack's state records. Both lists are empty for a stack that does not exist. */
export interface StoredState {
  resources: StoredResource[];
  /** The resources whose creation had begun when the engine was killed. They have inputs, and no id or outputs. */
  pendingCreates: StoredResource[];
  /** Where the state is kept, or would be. */
  location?: { stack: string; backend: string };
}

/** The outputs of the first of muster's own resources of this type, such as `FleetClaim`. */
export function outputsOf<T>({ resources }: StoredState, type: string): T | undefined {
  return resources.find((resource) => resource.type.endsWith(`/muster:${type}`))?.outputs as T | undefined;
}

/** What the stack's last successful update exported. */
export function stackOutputs({ resources }: StoredState): Record<string, unknown> {
  return resources.find(({ type }) => type === "pulumi:pulumi:Stack")?.outputs ?? {};
}
