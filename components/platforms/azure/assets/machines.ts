import { listAt, numberAt, textAt, valueAt } from "../../../cluster/assets/values";
import { galleryName, identityName } from "../custody/part-names";

/** The cluster's infraID and resource group, from which the installer makes names. */
export interface Home {
  infraId: string;
  group: string;
}

export interface ImageFacts {
  /** As the machine API has it, without the subscription. */
  id?: string;
  /** Set if `id` is an image that the installer would make from a VHD. */
  own?: { gallery: boolean; generation: "V1" | "V2" };
  marketplace?: { publisher: string; offer: string; sku: string; version: string; plan: boolean };
}

/** What the assets say of one kind of machine. They say nothing of what is undefined. */
export interface MachineFacts {
  size?: string;
  image?: ImageFacts;
  availabilitySet?: string;
  diskSizeGB?: number;
  diskType?: string;
  diskEncryptionSet?: string;
  encryptionAtHost?: boolean;
  ultraSsd?: boolean;
  acceleratedNetworking?: boolean;
  securityType?: string;
  secureBoot?: boolean;
  vtpm?: boolean;
  /** As `controlPlane.identity` takes it. */
  identity?: string;
  hasDataDisks?: boolean;
  networkGroup?: string;
  network?: string;
  subnet?: string;
  publicLoadBalancer?: string;
}

const IDENTITIES = "providers/Microsoft.ManagedIdentity/userAssignedIdentities";

/** Reads an AzureMachineProviderSpec. The installer leaves out what is off. */
export function machineInSpec(spec: unknown, home: Home): MachineFacts {
  const id = textAt(spec, "image.resourceID");
  const hasPlan = textAt(spec, "image.type") === "MarketplaceWithPlan";
  return {
    size: textAt(spec, "vmSize"),
    image: id ? { id, own: ownImage(id, home) } : marketplaceImage(valueAt(spec, "image"), hasPlan),
    availabilitySet: textAt(spec, "availabilitySet"),
    diskSizeGB: numberAt(spec, "osDisk.diskSizeGB") || undefined,
    diskType: textAt(spec, "osDisk.managedDisk.storageAccountType"),
    diskEncryptionSet: textAt(spec, "osDisk.managedDisk.diskEncryptionSet.id"),
    encryptionAtHost: valueAt(spec, "securityProfile.encryptionAtHost") === true,
    ultraSsd: textAt(spec, "ultraSSDCapability") === "Enabled",
    acceleratedNetworking: valueAt(spec, "acceleratedNetworking") === true,
    ...security(valueAt(spec, "securityProfile.settings")),
    identity: identityNamed(textAt(spec, "managedIdentity"), home),
    hasDataDisks: listAt(spec, "dataDisks").length > 0,
    networkGroup: textAt(spec, "networkResourceGroup"),
    network: textAt(spec, "vnet"),
    subnet: textAt(spec, "subnet"),
    publicLoadBalancer: textAt(spec, "publicLoadBalancer"),
  };
}

/** Reads the install-config's machine pool, which has only what the user wrote. A worker shows the release's names. */
export function machineInPool(pool: unknown, { infraId }: Home, worker: MachineFacts = {}): MachineFacts {
  const networking = textAt(pool, "vmNetworkingType");
  const keys = (name: string): string | undefined => textAt(pool, `osDisk.diskEncryptionSet.${name}`);
  const identity = (name: string): string | undefined => textAt(pool, `identity.userAssignedIdentities.0.${name}`);
  const inGroup = (subscription: string | undefined, group: string | undefined, path: string): string =>
    `${subscription ? `/subscriptions/${subscription}` : ""}/resourceGroups/${group ?? `${infraId}-rg`}/${path}`;
  const keysPath = `providers/Microsoft.Compute/diskEncryptionSets/${keys("name")}`;
  const identityId =
    identity("name") &&
    inGroup(identity("subscription"), identity("resourceGroup"), `${IDENTITIES}/${identity("name")}`);
  return {
    size: textAt(pool, "type"),
    image:
      marketplaceImage(valueAt(pool, "osImage"), textAt(pool, "osImage.plan") !== "NoPurchasePlan") ?? worker.image,
    availabilitySet: worker.availabilitySet,
    diskSizeGB: numberAt(pool, "osDisk.diskSizeGB") || undefined,
    diskType: textAt(pool, "osDisk.diskType"),
    diskEncryptionSet: keys("name") && inGroup(keys("subscriptionId"), keys("resourceGroup"), keysPath),
    encryptionAtHost: valueAt(pool, "encryptionAtHost") === true || undefined,
    ultraSsd: textAt(pool, "ultraSSDCapability") === "Enabled" || undefined,
    acceleratedNetworking: networking ? networking === "Accelerated" : undefined,
    ...(textAt(pool, "settings.securityType") ? security(valueAt(pool, "settings")) : {}),
    identity: textAt(pool, "identity.type") === "None" ? "none" : identityId,
    hasDataDisks: listAt(pool, "dataDisks").length > 0,
  };
}

function security(settings: unknown): Pick<MachineFacts, "securityType" | "secureBoot" | "vtpm"> {
  const isOn = (key: string): boolean => textAt(settings, `trustedLaunch.uefiSettings.${key}`) === "Enabled";
  return {
    securityType: textAt(settings, "securityType") ?? "Standard",
    secureBoot: isOn("secureBoot"),
    vtpm: isOn("virtualizedTrustedPlatformModule"),
  };
}

function marketplaceImage(image: unknown, plan: boolean): ImageFacts | undefined {
  const [publisher, offer, sku, version] = ["publisher", "offer", "sku", "version"].map((key) => textAt(image, key));
  return publisher && offer && sku && version ? { marketplace: { publisher, offer, sku, version, plan } } : undefined;
}

function ownImage(id: string, { infraId, group }: Home): ImageFacts["own"] {
  const compute = `/resourceGroups/${group}/providers/Microsoft.Compute`;
  for (const generation of ["V1", "V2"] as const) {
    const image = `images/${infraId}${generation === "V2" ? "-gen2" : ""}`;
    const is = (path: string): boolean => id.toLowerCase().endsWith(`${compute}/${path}`.toLowerCase());
    if (is(image)) return { gallery: false, generation };
    if (is(`galleries/${galleryName(infraId)}/${image}/versions/latest`)) return { gallery: true, generation };
  }
  return undefined;
}

/** The machine API takes an id, or the name of an identity in the cluster's group. */
function identityNamed(name: string | undefined, { infraId, group }: Home): string {
  if (name === undefined) return "none";
  const id = name.includes("/") ? name.replace(/^azure:\/\//, "") : `/resourceGroups/${group}/${IDENTITIES}/${name}`;
  return id.toLowerCase().endsWith(`/${group}/${IDENTITIES}/${identityName(infraId)}`.toLowerCase()) ? "cluster" : id;
}
