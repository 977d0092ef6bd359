/** The API version of each kind that a fleet or a cluster can have, by its plural, in the order to delete them. */
export const API_VERSIONS = {
  jobs: "batch/v1",
  virtualmachines: "kubevirt.io/v1",
  virtualmachineinstances: "kubevirt.io/v1",
  services: "v1",
  networkpolicies: "networking.k8s.io/v1",
  configmaps: "v1",
  secrets: "v1",
};

export type Plural = keyof typeof API_VERSIONS;
