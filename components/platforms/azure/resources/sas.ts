/** Azure's clock may be behind this machine's. */
const SKEW_SECONDS = 15 * 60;

/** A SAS window that opens now. Both ends are always given, in the whole seconds that a signature holds. */
export function sasWindow(lifetimeSeconds: number): { signedStart: string; signedExpiry: string } {
  const at = (seconds: number): string => new Date(Date.now() + seconds * 1000).toISOString().replace(/\.\d+/, "");
  return { signedStart: at(-SKEW_SECONDS), signedExpiry: at(lifetimeSeconds) };
}
