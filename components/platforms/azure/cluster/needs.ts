/** What the running cluster will look for, beside what its control plane uses. Only the assets can say this. */
export interface ClusterNeeds {
  /** Workers boot the image that is made from a VHD. */
  image: boolean;
  /** They boot it with Trusted Launch. */
  trustedLaunch: boolean;
  /** Workers have the cluster's own identity. */
  identity: boolean;
  publicLoadBalancer: boolean;
  /** The install-config's `userTags`. */
  tags: Record<string, string>;
}

export const NO_NEEDS: ClusterNeeds = {
  image: false,
  trustedLaunch: false,
  identity: false,
  publicLoadBalancer: false,
  tags: {},
};
