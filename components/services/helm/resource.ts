import * as pulumi from "@pulumi/pulumi";
import { PackagedResource } from "../../pulumi/packaged-resource";
import type { Planned } from "../../pulumi/plan-inputs";
import { URL_CREDENTIALS } from "./chart";
import type { ReleaseInputs } from "./upgrade";

/** A Helm release. Its values are always secret, and so is a chart whose address has a password. */
export class HelmRelease extends PackagedResource {
  declare readonly revision: pulumi.Output<number>;

  constructor(name: string, args: Planned<ReleaseInputs>, opts: pulumi.CustomResourceOptions) {
    const chart = pulumi
      .output(args.chart)
      .apply((it) => (it.args.join(" ").match(URL_CREDENTIALS) ? pulumi.secret(it) : it));
    const inputs = { ...args, chart, values: pulumi.secret(args.values), revision: undefined };
    super("HelmRelease", name, inputs, { ...opts, additionalSecretOutputs: ["values"] });
  }
}
