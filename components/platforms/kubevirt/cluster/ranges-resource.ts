import type { CustomResourceOptions, Input } from "@pulumi/pulumi";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import type { RangesInputs } from "./ranges-provider";

type Args = { [Key in keyof RangesInputs]: Input<RangesInputs[Key]> };

export class RangesCheck extends PackagedResource {
  constructor(name: string, args: Args, opts: CustomResourceOptions) {
    super("RangesCheck", name, args, opts);
  }
}
