import type { CustomResourceOptions, Input, Output } from "@pulumi/pulumi";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import type { AddressesInputs, AddressesState } from "./provider";

type Args = { [Key in keyof AddressesInputs]: Input<AddressesInputs[Key]> };

export class FleetAddresses extends PackagedResource {
  declare readonly records: Output<AddressesState["records"]>;

  constructor(name: string, args: Args, opts: CustomResourceOptions) {
    super("FleetAddresses", name, { ...args, records: undefined }, { ...opts, hideDiffs: ["expected"] });
  }
}
