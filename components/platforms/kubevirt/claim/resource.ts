import type { CustomResourceOptions, Input, Output } from "@pulumi/pulumi";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import type { ClaimInputs, ClaimState } from "./state";

type Args = { [Key in keyof ClaimInputs]: Input<ClaimInputs[Key]> };

export class FleetClaim extends PackagedResource {
  declare readonly holder: Output<ClaimState["holder"]>;
  declare readonly keySeed: Output<ClaimState["keySeed"]>;

  constructor(name: string, args: Args, opts: CustomResourceOptions) {
    super("FleetClaim", name, { ...args, keySeed: undefined }, { ...opts, additionalSecretOutputs: ["keySeed"] });
  }
}
