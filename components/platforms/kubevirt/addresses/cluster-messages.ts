// Every message of a cluster's that a verdict depends on. Each comes with a reason that is too broad to act on.

export const ADMISSION_SAYS = {
  overQuota: /exceeded quota/,
  refused: /is forbidden|is invalid|denied (the )?request|must specify|PodSecurity|(maximum|minimum) \S+ usage per/,
  /** Refusals that end by themselves, as in a namespace that was made a moment ago. */
  notYet: /status unknown for quota|error looking up service account|not yet ready to handle|failed calling webhook/,
  ratio: /(cpu|memory) max limit to request ratio per \w+ is ([\d.]+m?)/g,
  size: /(maximum|minimum) \S+ usage per/,
  noLimits: /must specify/,
  podSecurity: /PodSecurity|security context constraint/,
};

export const SCHEDULER_SAYS = {
  /** Its first sentence: the number of nodes, and how many of them failed for each reason. */
  summary: /^0\/(\d+) nodes (?:are|is) available: (.*?)(?:\.(?: |$)|$)/,
  claim: /PersistentVolumeClaim/i,
  insufficient: /^Insufficient /,
  /** Every node that can run VMs has a thousand of each of these, so none left means none at all. */
  noVirtualization: /^Insufficient devices\.kubevirt\.io\/(kvm|tun|vhost-net)$/,
  /** Reasons that stay when other pods end. Kubernetes' own taints mark a node that is unwell for a while. */
  mismatch:
    /didn't match (Pod's )?node (affinity|selector)|volume node affinity|PersistentVolume's node affinity|taint(?! \{node\.(cloudprovider\.)?kubernetes\.io\/)/,
  /** Newer releases do not say which taint it is. */
  unnamedTaint: /taint\(s\)/,
  /** The nodes that would not take the pod even if they were empty. */
  hopeless: /preemption: .*?(\d+) Preemption is not helpful/,
};

export const NETWORK_SAYS = {
  /** From Multus, and from a KubeVirt that still looks the definition up itself. */
  missing: /network.attachment.definition.* not found|failed to locate network attachment definition/i,
  noPlugin: /couldn't find configuration for network binding|unable to find the network binding plugin/,
  isolated: /namespace isolation enabled/,
  noAddressLeft: /no IP addresses available|could not allocate IP in range/i,
};

export const STORAGE_SAYS = {
  noSuchClass: /storageclass\S* "[^"]*" not found/,
  tooSmall: /too small to contain image/,
  noDataSource: /datasource\S* "[^"]*" not found/i,
  mayNotClone: /insufficient permissions in clone source namespace/,
  /** From the kubelet. KubeVirt does not look a volume's ConfigMap or Secret up. */
  noObject: /MountVolume\.SetUp failed for volume .* (configmap|secret) "[^"]*" not found/,
};
