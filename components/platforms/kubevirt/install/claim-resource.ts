import type { CustomResourceOptions, Output } from "@pulumi/pulumi";
import type { Inputs } from "../../../pulumi/arguments";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import type { InstallClaimInputs, InstallClaimState } from "./claim";

export class InstallClaim extends PackagedResource {
  declare readonly holder: Output<InstallClaimState["holder"]>;
  declare readonly borrowed: Output<InstallClaimState["borrowed"]>;

  constructor(name: string, args: Inputs<InstallClaimInputs>, opts: CustomResourceOptions) {
    super("InstallClaim", name, { ...args, holder: undefined, borrowed: undefined }, opts);
  }
}
