export type OutboundType = "Loadbalancer" | "NatGateway" | "UserDefinedRouting";

export interface NetworkSettings {
  /** The virtual network's ranges. The two subnets are the halves of the first. Default: `10.0.0.0/16`. */
  machineCidrs?: string[];
  /** As in install-config's clusterNetwork. Only checked for overlaps. Default: `10.128.0.0/14`. */
  podCidrs?: string[];
  /** As in install-config's serviceNetwork. Only checked for overlaps. Default: `172.30.0.0/16`. */
  serviceCidrs?: string[];
}

/** A virtual network that is used and never changed. */
export interface ExistingNetwork {
  resourceGroup: string;
  name: string;
  controlPlaneSubnet: string;
  computeSubnet: string;
}

export interface MarketplaceImage {
  publisher: string;
  offer: string;
  sku: string;
  version: string;
  /** Whether the image is sold with a purchase plan. Default: true. */
  plan?: boolean;
}

/** One of `id`, `marketplace` and `vhd`. */
export interface ImageSettings {
  /** The resource id of a managed image or of a gallery's image. */
  id?: string;
  marketplace?: MarketplaceImage;
  /** The URL of a VHD, which the storage service copies. */
  vhd?: string;
  /** The name of the image made from `vhd`. Default: the infraID. */
  name?: string;
  /** Whether that image goes into a gallery, or is a managed image. Default: true. */
  gallery?: boolean;
  /** Which of the two images made from `vhd` the machines boot. Default: `V2`. */
  generation?: "V1" | "V2";
}

export interface ControlPlaneSettings {
  /** Default: `Standard_D8s_v3`, and `Standard_DS4_v2` on a stamp. */
  size?: string;
  /** Machines take them in turn. With none they share an availability set. Default: 1, 2 and 3. */
  zones?: string[];
  /** That set's name. Default: `<infraID>-cluster`. */
  availabilitySet?: string;
  /** Default: `Premium_LRS`. */
  diskType?: string;
  /** Default: 1024, and 1023 on a stamp. */
  diskSizeGB?: number;
  /** The resource id of a disk encryption set. */
  diskEncryptionSet?: string;
  encryptionAtHost?: boolean;
  ultraSsd?: boolean;
  acceleratedNetworking?: boolean;
}

export interface BootstrapMachineSettings {
  /** Default: the control plane's. */
  size?: string;
  /** Where SSH may come from. Default: nowhere. */
  sshSourceRanges?: string[];
  /** How long the link to bootstrap.ign works. Default: `24h`, when its certificates expire anyway. */
  sasLifetime?: string;
}

export interface ProxySettings {
  httpProxy?: string;
  httpsProxy?: string;
  noProxy?: string[];
}

export interface ArmSettings {
  subscriptionId: string;
  region: string;
  /** An existing group, which is used and never deleted. Default: a new one, `<infraID>-rg`. */
  resourceGroup?: string;
  /** The group of the base domain's zone. */
  baseDomainResourceGroup?: string;
  image: ImageSettings;
  network?: NetworkSettings;
  existingNetwork?: ExistingNetwork;
  /** Whether the API is reachable only from inside the network. Default: false. */
  private?: boolean;
  /** Default: `Loadbalancer`. */
  outboundType?: OutboundType;
  tags?: Record<string, string>;
  controlPlane?: ControlPlaneSettings;
  bootstrapMachine?: BootstrapMachineSettings;
  /** Further CAs, as PEM, that muster and the bootstrap machine trust. */
  trustBundle?: string;
  /** The proxy through which the bootstrap machine fetches its Ignition. */
  proxy?: ProxySettings;
}
