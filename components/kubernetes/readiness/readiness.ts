import type * as pulumi from "@pulumi/pulumi";
import { PackagedResource } from "../../pulumi/packaged-resource";
import { providerSettings } from "../provider-settings";
import type { ReadinessInputs } from "./provider";

export type Wait = Omit<ReadinessInputs, "connection" | "cluster">;

/** A step of `parent` that ends when the cluster has brought about what `wait` names. */
export function readiness(
  parent: pulumi.ComponentResource,
  name: string,
  wait: { [Key in keyof Wait]: pulumi.Input<Wait[Key]> },
  dependsOn: pulumi.Input<pulumi.Resource>[] = [],
): pulumi.CustomResource {
  const { connection } = providerSettings(parent);
  return new PackagedResource("Readiness", name, { connection, ...wait }, { parent, dependsOn });
}
