import type { CustomResourceOptions, Output } from "@pulumi/pulumi";
import type { Inputs } from "../../../../pulumi/arguments";
import { PackagedResource } from "../../../../pulumi/packaged-resource";
import type { Owner } from "../tags";
import type { ClaimInputs, ClaimState } from "./claim";
import type { IgnitionObjectInputs } from "./ignition-object";
import type { RecordsInputs } from "./records";
import type { SharedTagsInputs } from "./shared-tags";

// The classes are apart from their providers, because the CLI uses code of those without loading Pulumi.

export class AwsClusterClaim extends PackagedResource {
  declare readonly found: Output<ClaimState["found"]>;

  constructor(name: string, args: Inputs<ClaimInputs>, opts: CustomResourceOptions) {
    super("AwsClusterClaim", name, { ...args, found: undefined }, opts);
  }
}

export class AwsIgnitionObject extends PackagedResource {
  constructor(name: string, args: Inputs<IgnitionObjectInputs>, opts: CustomResourceOptions) {
    super("AwsIgnitionObject", name, args, opts);
  }
}

export class AwsRecords extends PackagedResource {
  constructor(name: string, args: Inputs<RecordsInputs>, opts: CustomResourceOptions) {
    super("AwsRecords", name, args, opts);
  }
}

export class AwsSharedTags extends PackagedResource {
  constructor(name: string, args: Inputs<SharedTagsInputs>, opts: CustomResourceOptions) {
    super("AwsSharedTags", name, args, opts);
  }
}

export class AwsTeardown extends PackagedResource {
  constructor(name: string, args: Inputs<{ owner: Owner }>, opts: CustomResourceOptions) {
    super("AwsTeardown", name, args, opts);
  }
}
