// The names under which parts are looked for: by the cluster's machines, or after an interrupted update.

export const SECURITY_RULES = { api: "apiserver_in", ssh: "bootstrap_ssh_in" };
export const CONTAINERS = { vhd: "vhd", ignition: "ignition" };
export const IGNITION_BLOB = "bootstrap.ign";
/** The id of the built-in role that the cluster's identity is given. */
export const CONTRIBUTOR = "b24988ac-6180-42a0-ab88-20f7382dd24c";

export function subnetName(infraId: string, role: string): string {
  return `${infraId}-${role}-subnet`;
}

export function identityName(infraId: string): string {
  return `${infraId}-identity`;
}

export function galleryName(infraId: string): string {
  return `gallery_${infraId.replaceAll("-", "_")}`;
}
