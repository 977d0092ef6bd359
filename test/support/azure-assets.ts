import { mergePatch } from "../../lib/merge";
import type { Install, InstallNames } from "./assets";

/** Merge patches for what the installer would write by default. */
export interface InstallChanges {
  /** For the install-config's `platform.azure`. */
  azure?: object;
  installConfig?: object;
  /** For the providerSpec of every machine, and then of one role. */
  machines?: object;
  masters?: object;
  workers?: object;
  /** `[""]` is a size with none. */
  zones?: string[];
  count?: number;
}

export const STAMP_ENDPOINT = "https://management.east.stamp.example.com";
export const STAMP_VHD = "https://images.blob.east.stamp.example.com/rhcos/rhcos-azurestack.x86_64.vhd";
export const MARKETPLACE = { publisher: "azureopenshift", offer: "aro4", sku: "421-v2", version: "9.6.20251023" };

const NO_IMAGE = { offer: "", publisher: "", resourceID: "", sku: "", version: "" };
const inGroup = (infraId: string, path: string) => `/resourceGroups/${infraId}-rg/providers/Microsoft.${path}`;

/** The image that releases 4.12 to 4.20 look up, as a patch for a providerSpec. */
export function galleryImage(infraId: string) {
  const path = `Compute/galleries/gallery_${infraId.replaceAll("-", "_")}/images/${infraId}-gen2/versions/latest`;
  return { image: { ...NO_IMAGE, type: null, resourceID: inGroup(infraId, path) } };
}

/** The same for releases up to 4.11, and for a stamp. */
export function managedImage(infraId: string, suffix = "") {
  return { image: { ...NO_IMAGE, type: null, resourceID: inGroup(infraId, `Compute/images/${infraId}${suffix}`) } };
}

/** Older is release 4.15, with a gallery image. Newer is 4.21, with one from the marketplace. */
export function azureInstall(names: InstallNames, changes: InstallChanges = {}): Install {
  const { infraId, naming } = names;
  const image =
    naming === "older" ? galleryImage(infraId) : { image: { ...NO_IMAGE, ...MARKETPLACE, type: "MarketplaceNoPlan" } };
  const defaults = {
    azure: { cloudName: "AzurePublicCloud", region: "centralus" },
    machines: { ...image, acceleratedNetworking: true, managedIdentity: `${infraId}-identity` },
    masters: { vmSize: "Standard_D8s_v5", osDisk: { diskSizeGB: 512 } },
    workers: { vmSize: "Standard_D4s_v5" },
    zones: ["2", "3", "1"],
  };
  return install(names, defaults, changes);
}

/** Older is release 4.15, and newer is 4.19, which names the availability set anew. */
export function stampInstall(names: InstallNames, changes: InstallChanges = {}): Install {
  const { infraId, naming } = names;
  const availabilitySet = naming === "older" ? `${infraId}-cluster` : `${infraId}_control-plane-as`;
  const defaults = {
    azure: { cloudName: "AzureStackCloud", region: "east", armEndpoint: STAMP_ENDPOINT, clusterOSImage: STAMP_VHD },
    installConfig: { credentialsMode: "Manual" },
    machines: { ...managedImage(infraId), availabilitySet },
    masters: { vmSize: "Standard_DS4_v2", osDisk: { diskSizeGB: 128 } },
    workers: { vmSize: "Standard_DS3_v2" },
    zones: [""],
  };
  return install(names, defaults, changes);
}

function install(
  { infraId, clusterName, naming }: InstallNames,
  defaults: InstallChanges,
  changes: InstallChanges,
): Install {
  const patched = (base: object, ...keys: (keyof InstallChanges)[]): any =>
    [defaults, changes].flatMap((layer) => keys.map((key) => layer[key] ?? {})).reduce(mergePatch as any, base);
  const azure = patched({ baseDomainResourceGroupName: "dns", outboundType: "Loadbalancer" }, "azure");
  const installConfig = patched(
    { platform: { azure }, networking: { machineNetwork: [{ cidr: "10.8.0.0/20" }] } },
    "installConfig",
  );
  const { zones, count = 3 } = { ...defaults, ...changes } as { zones: string[]; count?: number };
  const group = azure.resourceGroupName ?? `${infraId}-rg`;
  const subnets = { master: azure.controlPlaneSubnet, worker: azure.computeSubnet };
  const machine = (role: "master" | "worker", zone: string) => {
    const spec = {
      apiVersion: "machine.openshift.io/v1beta1",
      credentialsSecret: { name: "azure-cloud-credentials", namespace: "openshift-machine-api" },
      diagnostics: {},
      internalLoadBalancer: role === "master" ? `${infraId}-internal` : undefined,
      kind: "AzureMachineProviderSpec",
      location: azure.region,
      metadata: { creationTimestamp: null },
      networkResourceGroup: azure.networkResourceGroupName ?? group,
      osDisk: {
        diskSettings: {},
        diskSizeGB: 128,
        managedDisk: { securityProfile: { diskEncryptionSet: {} }, storageAccountType: "Premium_LRS" },
        osType: "Linux",
      },
      publicIP: false,
      publicLoadBalancer: azure.outboundType === "UserDefinedRouting" ? undefined : infraId,
      resourceGroup: group,
      securityProfile: { settings: {} },
      subnet: subnets[role] ?? `${infraId}-${role}-subnet`,
      userDataSecret: { name: `${role}-user-data` },
      vnet: azure.virtualNetwork ?? `${infraId}-vnet`,
      zone,
    };
    return patched(spec, "machines", `${role}s`);
  };
  const zone = (path: string) => ({ id: `/subscriptions/00000000-0000-4000-8000-00000000000a/resourceGroups/${path}` });
  const hasPrivateZone = azure.cloudName !== "AzureStackCloud";
  const hasZones = zones.length > 1;
  return {
    installConfig,
    metadata: {
      azure: {
        armEndpoint: azure.armEndpoint ?? "",
        cloudName: azure.cloudName,
        region: azure.region,
        resourceGroupName: azure.resourceGroupName ?? "",
        baseDomainResourceGroupName: azure.baseDomainResourceGroupName ?? "",
        ...(naming === "newer" && { baseDomainName: "example.com" }),
      },
    },
    masters: Array.from({ length: count }, (_, i) => machine("master", zones[i % zones.length]!)),
    workerSets: zones.map((it) => ({
      name: `${infraId}-worker-${azure.region}${it}`,
      providerSpec: machine("worker", it),
    })),
    controlPlaneSet: {
      providerSpec: machine("master", hasZones ? "" : zones[0]!),
      failureDomains: hasZones ? { platform: "Azure", azure: zones.map((it) => ({ zone: it })) } : undefined,
    },
    platformStatus: { type: "Azure", azure: { cloudName: azure.cloudName, resourceGroupName: group } },
    dns: {
      publicZone:
        installConfig.publish === "Internal"
          ? undefined
          : zone(`${azure.baseDomainResourceGroupName}/providers/Microsoft.Network/dnszones/example.com`),
      privateZone: hasPrivateZone
        ? zone(`${group}/providers/Microsoft.Network/privateDnsZones/${clusterName}.example.com`)
        : undefined,
    },
  };
}

/** Changes for machines that use all that muster can build and a default install does not. */
export function everyFeature(infraId: string, identity: string): InstallChanges {
  const uefiSettings = { secureBoot: "Enabled", virtualizedTrustedPlatformModule: "Disabled" };
  const pool = (name: string) => ({ name, architecture: "arm64", replicas: 1 });
  return {
    count: 1,
    azure: { allowSharedKeyAccess: false, userTags: { cost: "ci" } },
    installConfig: { controlPlane: pool("master"), compute: [pool("worker")] },
    machines: {
      ...galleryImage(infraId),
      vmSize: "Standard_D8ps_v6",
      securityProfile: { settings: { securityType: "TrustedLaunch", trustedLaunch: { uefiSettings } } },
    },
    masters: { managedIdentity: identity },
  };
}
