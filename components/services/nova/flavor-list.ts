import type { CustomResourceOptions, Output } from "@pulumi/pulumi";
import type { Inputs } from "../../pulumi/arguments";
import { PackagedResource } from "../../pulumi/packaged-resource";
import type { FlavorsInputs, FlavorsState } from "./flavors-provider";

export class FlavorList extends PackagedResource {
  declare readonly ids: Output<FlavorsState["ids"]>;

  constructor(name: string, args: Inputs<FlavorsInputs>, opts: CustomResourceOptions) {
    super("FlavorList", name, { ...args, ids: undefined }, opts);
  }
}
