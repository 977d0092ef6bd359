import type { CustomResourceOptions } from "@pulumi/pulumi";
import type { Inputs } from "../../../pulumi/arguments";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import { OUTPUT_KEYS, type Outputs } from "../cluster/renderer";
import type { ArmResourceInputs } from "./arm-resource";

type Args = Inputs<Omit<ArmResourceInputs, "args">> & { args: object };

/** Stands for an azure-native resource on a stamp. The paths in its options are relative to `args`, as they would be there. */
export class ArmResource extends PackagedResource {
  declare readonly ipAddress: Outputs["ipAddress"];
  declare readonly dnsSettings: Outputs["dnsSettings"];
  declare readonly frontendIPConfigurations: Outputs["frontendIPConfigurations"];
  declare readonly ipConfigurations: Outputs["ipConfigurations"];
  declare readonly primaryEndpoints: Outputs["primaryEndpoints"];
  declare readonly principalId: Outputs["principalId"];

  constructor(name: string, args: Args, opts: CustomResourceOptions) {
    const outputs = Object.fromEntries(OUTPUT_KEYS.map((key) => [key, undefined]));
    const inArgs = (paths: string[] = []): string[] => paths.map((path) => `args.${path}`);
    const paths = { ignoreChanges: inArgs(opts.ignoreChanges), replaceOnChanges: inArgs(opts.replaceOnChanges) };
    super("ArmResource", name, { ...outputs, ...args }, { ...opts, ...paths });
  }
}
