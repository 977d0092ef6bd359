import type { CustomResourceOptions, Input, Output } from "@pulumi/pulumi";
import { PackagedResource } from "../../pulumi/packaged-resource";
import type { AddressesInputs, AddressesState } from "./addresses";
import type { ChoicesInputs, Chosen } from "./choices";
import type { ClaimInputs, ClaimState } from "./claim";
import type { Cloud } from "./cloud";
import type { CloudReadyInputs } from "./ready";

type Args<Inputs> = { [Key in keyof Inputs]: Input<Inputs[Key]> };

export class FleetClaim extends PackagedResource {
  declare readonly marks: Output<ClaimState["marks"]>;
  declare readonly account: Output<ClaimState["account"]>;
  declare readonly keySeed: Output<ClaimState["keySeed"]>;
  declare readonly bootDataVersion: Output<ClaimState["bootDataVersion"]>;

  constructor({ typePrefix }: Cloud, name: string, args: Args<ClaimInputs>, opts: CustomResourceOptions) {
    const outputs = { account: undefined, keySeed: undefined, bootDataVersion: undefined };
    super(`${typePrefix}FleetClaim`, name, { ...args, ...outputs }, { ...opts, additionalSecretOutputs: ["keySeed"] });
  }
}

export class FleetChoices extends PackagedResource {
  declare readonly chosen: Output<Chosen>;

  constructor({ typePrefix }: Cloud, name: string, args: Args<ChoicesInputs>, opts: CustomResourceOptions) {
    super(`${typePrefix}FleetChoices`, name, { ...args, chosen: undefined }, opts);
  }
}

export class FleetAddresses extends PackagedResource {
  declare readonly records: Output<AddressesState["records"]>;

  constructor({ typePrefix }: Cloud, name: string, args: Args<AddressesInputs>, opts: CustomResourceOptions) {
    super(`${typePrefix}FleetAddresses`, name, { ...args, records: undefined }, { ...opts, hideDiffs: ["expected"] });
  }
}

export class FleetReady extends PackagedResource {
  constructor({ typePrefix }: Cloud, name: string, args: Args<CloudReadyInputs>, opts: CustomResourceOptions) {
    super(`${typePrefix}FleetReady`, name, args, { ...opts, hideDiffs: ["hosts"] });
  }
}
