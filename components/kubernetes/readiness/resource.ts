import type { ComponentResource, CustomResourceOptions } from "@pulumi/pulumi";
import type { Inputs } from "../../pulumi/arguments";
import { PackagedResource } from "../../pulumi/packaged-resource";
import { providerSettings } from "../provider-settings";
import type { ReadinessInputs } from "./provider";

export type ReadinessArgs = Inputs<Omit<ReadinessInputs, "connection">>;

/** Waits until its checks hold in the cluster of its parent's Kubernetes provider. */
export class Readiness extends PackagedResource {
  constructor(name: string, args: ReadinessArgs, opts: CustomResourceOptions & { parent: ComponentResource }) {
    super("Readiness", name, { connection: providerSettings(opts.parent).connection, ...args }, opts);
  }
}
