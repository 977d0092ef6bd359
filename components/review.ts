import type { Data } from "../lib/merge";

/** A resource in one of the engine's steps. Its kind is the last part of its type token, such as `Secret`. */
export interface ReviewedResource {
  kind: string;
  name: string;
  inputs: Data;
}

/** A VM and what it asks for. One that is sized by a name, such as an instance type, has only `size`. */
export interface Machine {
  name: string;
  size?: string;
  cpus?: number;
  memoryBytes?: number;
  requestedCpus?: number;
  requestedMemoryBytes?: number;
}

/** The stages in order, each with a pattern for `<kind> <Pulumi name>` of its resources. The last match counts. */
export type Stages = Record<string, RegExp>;

/** What the CLI's progress lines and previews know of a platform's resources. Without it, they show as Pulumi has them. */
export interface Reviewer {
  /** The kind or the name to show in place of Pulumi's. Resources that are shown with one name share a line. */
  displayAs?(resource: ReviewedResource): { kind?: string; name?: string };
  /** Each resource of these kinds gets a progress line, and its fields explain a line that it shares. */
  primaryKinds?: RegExp;
  /** The figures of a resource that is a VM. It gets the kind and the name that are shown. */
  machineOf?(resource: ReviewedResource): Machine | undefined;
  /** The lasting disks that go with a resource, as `namespace/name`. */
  disksOf?(resource: ReviewedResource): string[];
  /** A fleet's hosts belong in a stage named `machines`. A cluster has the same three stages on every platform. */
  stages?: Stages;
  /** The kinds that only wait or check. Their fields are hidden, because no user wrote them. */
  internalKinds?: string[];
  /** The paths of fields that follow from any other change. They are hidden unless the engine names them. */
  derivedFields?: RegExp;
  /** For each kind that every change replaces, the cause to show when only derived fields differ. */
  hiddenCauses?: Record<string, string>;
  /** The kind that waits for the platform's own install. That time does not count against a fleet's timeout. */
  installWaitKind?: string;
}
