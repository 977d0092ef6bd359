import { quote, type Report } from "../../../../lib/faults";
import { mergePatch } from "../../../../lib/merge";
import type { Manifests } from "../../../cluster/assets/manifests";
import { listAt, textAt, textsAt, valueAt } from "../../../cluster/assets/values";
import type { ClusterIdentity } from "../../../cluster/identity";
import type { ClusterNeeds } from "../cluster/needs";
import { fitsCloud, type Profile } from "../cluster/profile";
import type { ArmSettings } from "../cluster/schema";
import { subnetName } from "../custody/part-names";
import { machineInPool, machineInSpec, type Home, type MachineFacts } from "./machines";

/** What the manifests of bootstrap.ign say. Stacks remember it, so keys may be added and never changed. */
export interface ArmFacts {
  cloud?: string;
  armEndpoint?: string;
  region?: string;
  /** The user's group. Absent if the cluster gets one of its own. */
  resourceGroup?: string;
  baseDomainResourceGroup?: string;
  private: boolean;
  outboundType?: string;
  existingNetwork?: ArmSettings["existingNetwork"];
  networks: Manifests["networks"];
  allowSharedKeyAccess?: boolean;
  /** A stamp's VHD, unless its URL holds a token. */
  vhd?: string;
  /** A stamp's own CAs, as PEM. */
  trustBundle?: string;
  architecture?: string;
  /** Of each control-plane machine in turn. Empty where the size has none. */
  zones?: string[];
  controlPlane: MachineFacts;
  /** Whether `controlPlane` is from Machines. Users who bring their own infrastructure often delete those. */
  hasMachines: boolean;
  needs: ClusterNeeds;
}

type Fault = (problem: string) => void;

export function readFacts(
  manifests: Manifests,
  { infraId }: ClusterIdentity,
  profile: Profile,
  report: Report,
): ArmFacts {
  const { installConfig, masters, controlPlaneSet, workerSets, networks } = manifests;
  const azure = valueAt(installConfig, "platform.azure");
  const isStamp = profile.name === "azurestack";
  const template = masters[0] ?? controlPlaneSet;
  const named = textAt(azure, "resourceGroupName");
  const group = textAt((template ?? workerSets[0])?.providerSpec, "resourceGroup") ?? named ?? `${infraId}-rg`;
  const resourceGroup = named || group !== `${infraId}-rg` ? group : undefined;
  const home = { infraId, group };
  const pool = mergePatch(
    valueAt(azure, "defaultMachinePlatform"),
    valueAt(installConfig, "controlPlane.platform.azure") ?? {},
  );
  const workers = workerSets.map(({ providerSpec }) => machineInSpec(providerSpec, home));
  const controlPlane = template ? machineInSpec(template.providerSpec, home) : machineInPool(pool, home, workers[0]);
  const machines = [controlPlane, ...workers];
  const allowSharedKeyAccess = valueAt(azure, "allowSharedKeyAccess");
  const vhd = textAt(azure, "clusterOSImage");
  const facts: ArmFacts = {
    cloud: textAt(azure, "cloudName"),
    armEndpoint: textAt(azure, "armEndpoint"),
    region: textAt(azure, "region"),
    resourceGroup,
    baseDomainResourceGroup: textAt(azure, "baseDomainResourceGroupName"),
    private: isPrivate(installConfig),
    outboundType: textAt(azure, "outboundType")?.replace("NATGatewaySingleZone", "NatGateway"),
    existingNetwork: existingNetwork(azure, controlPlane, workers[0], home),
    networks,
    allowSharedKeyAccess: typeof allowSharedKeyAccess === "boolean" ? allowSharedKeyAccess : undefined,
    vhd: isStamp && /^https?:\/\/[^\s?@]+\.vhd$/i.test(vhd ?? "") ? vhd : undefined,
    trustBundle: isStamp ? textAt(installConfig, "additionalTrustBundle") : undefined,
    architecture: textAt(installConfig, "controlPlane.architecture"),
    zones: zonesOf(manifests, pool),
    controlPlane,
    hasMachines: template !== undefined,
    needs: {
      image: workers.some(({ image }) => image?.own),
      trustedLaunch: workers.some(({ image, securityType }) => image?.own && securityType === "TrustedLaunch"),
      identity: workers.some(({ identity }) => identity === "cluster"),
      publicLoadBalancer: machines.some(({ publicLoadBalancer }) => publicLoadBalancer === infraId),
      tags: userTags(azure),
    },
  };

  if (!fitsCloud(profile, facts.cloud)) {
    report(["platform"], `is ${profile.name}, but the install-config is for ${quote(facts.cloud)}`);
    return facts;
  }
  const fault: Fault = (problem) =>
    report(["assets"], `${problem}; change the install-config, and create the assets again`);
  if (isStamp) refuseOnStamp(facts, machines, fault);
  if (valueAt(azure, "customerManagedKey"))
    fault("ask for a customerManagedKey, and muster's storage account has none");
  refuseUnbuilt(facts, workers, home, fault);
  const otherArchitecture = textsAt(installConfig, "compute", "architecture").find((it) => it !== facts.architecture);
  if (facts.architecture && otherArchitecture && facts.needs.image)
    fault(`ask for ${otherArchitecture} workers from the image of an ${facts.architecture} control plane`);
  return facts;
}

function isPrivate(installConfig: unknown): boolean {
  const publish = textAt(installConfig, "publish");
  const api = publish === "Mixed" ? textAt(installConfig, "operatorPublishingStrategy.apiserver") : publish;
  return api === "Internal";
}

function zonesOf({ masters, controlPlaneSet }: Manifests, pool: unknown): string[] | undefined {
  if (masters.length > 0) return masters.flatMap(({ providerSpec }) => textAt(providerSpec, "zone") ?? []);
  if (!controlPlaneSet) return listAt(pool, "zones").length > 0 ? textsAt(pool, "zones") : undefined;
  const only = textAt(controlPlaneSet.providerSpec, "zone");
  return only ? [only] : textsAt(controlPlaneSet.failureDomains, "azure", "zone");
}

/** Newer releases list the subnets with their roles. */
function existingNetwork(
  azure: unknown,
  master: MachineFacts,
  worker: MachineFacts | undefined,
  { infraId, group }: Home,
): ArmFacts["existingNetwork"] {
  const named = textAt(azure, "virtualNetwork");
  const name = master.network ?? named;
  if (!name || (!named && name === `${infraId}-vnet`)) return undefined;
  const withRole = (role: string): string | undefined =>
    textAt(
      listAt(azure, "subnets").find((subnet) => textAt(subnet, "role") === role),
      "name",
    );
  return {
    resourceGroup: master.networkGroup ?? textAt(azure, "networkResourceGroupName") ?? group,
    name,
    controlPlaneSubnet:
      master.subnet ??
      textAt(azure, "controlPlaneSubnet") ??
      withRole("control-plane") ??
      subnetName(infraId, "master"),
    computeSubnet:
      worker?.subnet ?? textAt(azure, "computeSubnet") ?? withRole("node") ?? subnetName(infraId, "worker"),
  };
}

function userTags(azure: unknown): Record<string, string> {
  const entries = Object.entries(valueAt(azure, "userTags") ?? {});
  return Object.fromEntries(entries.map(([key, value]) => [key, String(value)]));
}

function refuseOnStamp(facts: ArmFacts, machines: MachineFacts[], fault: Fault): void {
  const any = (test: (machine: MachineFacts) => unknown): boolean => machines.some(test);
  const features = {
    arm64: facts.architecture === "arm64",
    zones: Boolean(facts.zones?.length),
    "Trusted Launch": any(({ securityType }) => securityType === "TrustedLaunch"),
    "accelerated networking": any((it) => it.acceleratedNetworking),
    "a managed identity": any(({ identity = "none" }) => identity !== "none"),
    "a disk encryption set": any((it) => it.diskEncryptionSet),
    "encryption at host": any((it) => it.encryptionAtHost),
    "ultra disks": any((it) => it.ultraSsd),
    "a gallery image": any(({ image }) => image?.own?.gallery),
    "a NAT gateway": /^nat/i.test(facts.outboundType ?? ""),
    "storage without shared keys": facts.allowSharedKeyAccess === false,
  };
  for (const [name, isWanted] of Object.entries(features))
    if (isWanted) fault(`ask for ${name}, which is not available on azurestack`);
}

/** The machine API creates none of what a machine names, so a worker that names something else would never come. */
function refuseUnbuilt(facts: ArmFacts, workers: MachineFacts[], { infraId }: Home, fault: Fault): void {
  const { controlPlane, existingNetwork } = facts;
  const ownSubnets = ["master", "worker"].map((role) => subnetName(infraId, role));
  for (const machine of [controlPlane, ...workers]) {
    const { subnet, network, availabilitySet, securityType, image } = machine;
    if (!existingNetwork && network === `${infraId}-vnet` && subnet && !ownSubnets.includes(subnet))
      fault(`look for the subnet ${quote(subnet)}, and muster makes only ${ownSubnets.join(" and ")}`);
    if (availabilitySet && availabilitySet !== controlPlane.availabilitySet)
      fault(`put workers in the availability set ${quote(availabilitySet)}, and muster makes only the control plane's`);
    if (securityType === "ConfidentialVM" && (machine === controlPlane || image?.own))
      fault("ask for confidential VMs, which muster does not build");
  }
  if (controlPlane.hasDataDisks) fault("ask for data disks on the control plane, which muster does not attach");
}
