import * as pulumi from "@pulumi/pulumi";

/**
 * A dynamic resource whose code stays in this package. State holds one call into `runtime.ts`, resolved from the
 * project's folder, so it has no path in it and an upgrade changes no resource. Writing that call as text also spares
 * each run Pulumi's closure serialiser, which loads the TypeScript compiler.
 *
 * Each resource is a subclass that types its arguments and has a `declare readonly` field for each output. An output
 * that is no input must be passed as `undefined`, or the SDK does not make it.
 */
export class PackagedResource extends pulumi.CustomResource {
  constructor(type: string, name: string, inputs: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
    const runtime = `require("node:module").createRequire(process.cwd() + "/")("@muster-ci/muster/runtime")`;
    const __provider = `exports.handler = () => ${runtime}.provider("${type}");`;
    super(`pulumi-nodejs:dynamic/muster:${type}`, name, { ...inputs, __provider }, opts);
  }
}
