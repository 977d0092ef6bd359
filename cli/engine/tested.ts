/** The versions whose private parts muster may use. Add one only after the whole suite has passed on it. */
export const TESTED = { sdk: ["3.248.0"], engine: ["3.248.0"] };

export function isTestedSdk(): boolean {
  return TESTED.sdk.includes((require("@pulumi/pulumi/package.json") as { version: string }).version);
}
