import { createHash } from "node:crypto";

/** The hash by which a machine verifies its Ignition config, in hex. */
export function sha512(ignition: string): string {
  return createHash("sha512").update(ignition).digest("hex");
}
