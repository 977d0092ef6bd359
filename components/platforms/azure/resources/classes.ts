import type { CustomResourceOptions, Output } from "@pulumi/pulumi";
import type { Inputs } from "../../../pulumi/arguments";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import type { ClaimInputs } from "./claim";
import type { AccessInputs, AccessState } from "./ignition-access";
import type { RecordSearch } from "./records";
import type { StorageObjectInputs } from "./storage-object";

// The classes are apart from their providers, because the CLI uses code of those without loading Pulumi.

export class ArmClaim extends PackagedResource {
  constructor(name: string, args: Inputs<ClaimInputs>, opts: CustomResourceOptions) {
    super("ArmClaim", name, args, opts);
  }
}

export class IgnitionAccess extends PackagedResource {
  declare readonly url: Output<AccessState["url"]>;
  declare readonly expires: Output<AccessState["expires"]>;

  constructor(name: string, args: Inputs<AccessInputs>, opts: CustomResourceOptions) {
    const inputs = { ...args, url: undefined, expires: undefined };
    super("IgnitionAccess", name, inputs, { ...opts, additionalSecretOutputs: ["url"] });
  }
}

export class OwnedRecords extends PackagedResource {
  constructor(name: string, args: Inputs<RecordSearch>, opts: CustomResourceOptions) {
    super("OwnedRecords", name, args, opts);
  }
}

export class StorageObject extends PackagedResource {
  constructor(name: string, args: Inputs<StorageObjectInputs>, opts: CustomResourceOptions) {
    super("StorageObject", name, args, opts);
  }
}
