/**
 * How a fleet's boot data and keys are made. A fleet keeps the version that it was created with, since its guests hold
 * what that version gave them. What a version renders must never change.
 *
 * 1. One cloud-config, with the user's rewritten into it. Every key is ed25519.
 * 2. The user's text as it is, in MIME parts of its own. The login key and a second host key are ECDSA, for FIPS.
 */
export type BootDataVersion = 1 | 2;

export const LATEST_BOOT_DATA: BootDataVersion = 2;
