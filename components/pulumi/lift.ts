import type * as pulumi from "@pulumi/pulumi";

/** Whether the value itself is an Output or a promise. */
export function isAsync(value: unknown): boolean {
  const { apply, then } = (typeof value === "object" ? (value ?? {}) : {}) as { apply?: unknown; then?: unknown };
  return typeof apply === "function" || typeof then === "function";
}

/** Whether the value holds no Output and no promise, at any depth. */
export function isPlain(value: unknown): boolean {
  return typeof value !== "object" || value === null || (!isAsync(value) && Object.values(value).every(isPlain));
}

/**
 * Like `pulumi.output(value).apply(work)`, but a plain value gives a plain result at once and does not load Pulumi. One
 * planner therefore serves both a spec and a program's inputs.
 */
export function lift<T, Result>(
  value: T,
  work: (resolved: pulumi.Unwrap<T>) => Result,
): Result | pulumi.Output<pulumi.Unwrap<Result>> {
  if (isPlain(value)) return work(value as pulumi.Unwrap<T>);
  const { output } = require("@pulumi/pulumi") as typeof pulumi;
  return output<T>(value).apply((resolved) => output<Result>(work(resolved)));
}
