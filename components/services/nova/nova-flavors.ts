import * as pulumi from "@pulumi/pulumi";
import { holderId } from "../../../lib/ci-job";
import type { Env } from "../../../lib/process";
import { timeoutPart } from "../helm/plan";
import type { Inputs } from "../../pulumi/arguments";
import { planInputs } from "../../pulumi/plan-inputs";
import { FlavorList } from "./flavor-list";
import type { FlavorsInputs } from "./flavors-provider";
import { flavorParts } from "./nova-plan";
import { flavorListKeys, type FlavorListSettings } from "./schema";

export interface NovaFlavorsArgs extends Inputs<FlavorListSettings> {
  /** Where the CI job's id is read from. Default: `process.env`. */
  env?: Env;
}

/** The resources of `NovaFlavors`, made from a plan that has passed its checks. */
export class PlannedNovaFlavors extends pulumi.ComponentResource {
  /** Each flavor's id, by name. */
  readonly ids: pulumi.Output<Record<string, string>>;

  constructor(name: string, plan: Inputs<FlavorsInputs>, env: Env, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:NovaFlavors", name, {}, opts);
    const holder = holderId(env, { project: pulumi.getProject(), stack: pulumi.getStack(), resource: name }, undefined);
    const list = new FlavorList(name, { ...plan, holder }, { parent: this });
    this.ids = pulumi
      .output({ flavors: plan.flavors, ids: list.ids })
      .apply(({ flavors, ids }) => Object.fromEntries(flavors.map((flavor, i) => [flavor.name, ids[i]!])));
    this.registerOutputs({ ids: this.ids });
  }
}

/** Flavors in a running Nova. One that exists is adopted, and only those that it created are ever removed. */
export class NovaFlavors extends PlannedNovaFlavors {
  constructor(name: string, { env = process.env, ...args }: NovaFlavorsArgs, opts?: pulumi.ComponentResourceOptions) {
    const parts = { ...flavorParts, timeoutSeconds: timeoutPart };
    const plan = planInputs(`NovaFlavors "${name}"`, flavorListKeys, args, parts);
    // The journal is passed as it was given, so that a secret kubeconfig leaves its namespace open.
    super(name, { ...plan, journal: args.journal }, env, opts);
  }
}
