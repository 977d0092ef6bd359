/** What state holds in the place of a resource's code: one call into `runtime.ts`, resolved from the project's folder. */
export function packagedCall(type: string): string {
  const runtime = `require("node:module").createRequire(process.cwd() + "/")("@muster-ci/muster/runtime")`;
  return `exports.handler = () => ${runtime}.provider("${type}");`;
}

/** The type that such a call names, or undefined for the code of a dynamic resource that is not muster's. */
export function typeOfPackaged(call: string): string | undefined {
  const type = /\.provider\("(\w+)"\);$/.exec(call)?.[1];
  return type && call === packagedCall(type) ? type : undefined;
}
