import * as pulumi from "@pulumi/pulumi";
import { packagedCall } from "./packaged-call";

/**
 * A dynamic resource whose code stays in this package. State has no path and no code of it, so an upgrade changes no
 * resource. Writing the call as text also spares each run Pulumi's closure serialiser, which loads the TypeScript compiler.
 *
 * Each resource is a subclass that types its arguments and has a `declare readonly` field for each output. An output
 * that is no input must be passed as `undefined`, or the SDK does not make it.
 */
export class PackagedResource extends pulumi.CustomResource {
  constructor(type: string, name: string, inputs: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
    super(`pulumi-nodejs:dynamic/muster:${type}`, name, { ...inputs, __provider: packagedCall(type) }, opts);
  }
}
