import { all, type CustomResourceOptions, type Input, type Output } from "@pulumi/pulumi";
import type { KeySource } from "../../../fleet/keys";
import { knownOrUndefined } from "../../../pulumi/outputs";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import type { ClaimInputs, ClaimState } from "./state";

type Args = { [Key in keyof ClaimInputs]: Input<ClaimInputs[Key]> };

export class FleetClaim extends PackagedResource {
  declare readonly identity: Output<ClaimState["identity"]>;
  declare readonly holder: Output<ClaimState["holder"]>;
  declare readonly keySeed: Output<ClaimState["keySeed"]>;
  declare readonly bootDataVersion: Output<ClaimState["bootDataVersion"]>;
  declare readonly firstJob: Output<ClaimState["firstJob"]>;

  constructor(name: string, args: Args, opts: CustomResourceOptions) {
    const outputs = { keySeed: undefined, bootDataVersion: undefined, firstJob: undefined };
    super("FleetClaim", name, { ...args, ...outputs }, { ...opts, additionalSecretOutputs: ["keySeed"] });
  }

  /** Known whenever the seed is, although a preview takes an output that a stored claim lacks for unknown. */
  keySource(): Output<KeySource> {
    return all([this.keySeed, knownOrUndefined(this.bootDataVersion)]).apply(([seed, version]) => ({
      seed,
      version: version ?? 1,
    }));
  }
}
