import type { CustomResourceOptions, Input, Output } from "@pulumi/pulumi";
import type { ReadyInputs } from "../../../fleet/ready/provider";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import type { ClaimInputs, ClaimState } from "./claim";
import type { Disk, ImageInputs } from "./image";
import type { Marks } from "./marks";
import type { VmFacts, VmInputs } from "./vm";

type Args<Inputs> = { [Key in keyof Inputs]: Input<Inputs[Key]> };

export class QemuClaim extends PackagedResource {
  declare readonly folder: Output<ClaimState["folder"]>;
  declare readonly keySeed: Output<ClaimState["keySeed"]>;
  declare readonly bootDataVersion: Output<ClaimState["bootDataVersion"]>;

  constructor(name: string, args: Args<ClaimInputs>, opts: CustomResourceOptions) {
    const outputs = { folder: undefined, keySeed: undefined, bootDataVersion: undefined };
    super("QemuClaim", name, { ...args, ...outputs }, { ...opts, additionalSecretOutputs: ["keySeed"] });
  }
}

export class QemuImage extends PackagedResource {
  declare readonly disk: Output<Disk>;

  constructor(name: string, args: Args<ImageInputs>, opts: CustomResourceOptions) {
    super("QemuImage", name, { ...args, disk: undefined }, opts);
  }
}

export class QemuVm extends PackagedResource {
  declare readonly facts: Output<VmFacts>;

  constructor(name: string, args: Args<VmInputs>, opts: CustomResourceOptions) {
    super("QemuVm", name, { ...args, facts: undefined }, opts);
  }
}

export class QemuMarks extends PackagedResource {
  constructor(name: string, args: Args<Marks>, opts: CustomResourceOptions) {
    super("QemuMarks", name, args, opts);
  }
}

export class QemuReady extends PackagedResource {
  constructor(name: string, args: Args<ReadyInputs>, opts: CustomResourceOptions) {
    super("QemuReady", name, args, { ...opts, hideDiffs: ["hosts"] });
  }
}
