import * as pulumi from "@pulumi/pulumi";

/** The value, or undefined while a preview does not know it. The result is never secret and has no dependencies. */
export function knownOrUndefined<T>(output: pulumi.Output<T>): pulumi.Output<T | undefined> {
  let known: T | undefined;
  // isSecret settles once the callback has run or has been skipped.
  const settled = pulumi.isSecret(output.apply((value) => void (known = value)));
  return pulumi.output(settled).apply(() => known);
}
