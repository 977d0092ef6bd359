import { VirtualMachine, type VirtualMachineArgs } from "@pulumi/azure-native/compute/virtualMachine";
import { NetworkInterface } from "@pulumi/azure-native/network/networkInterface";
import { PublicIPAddress } from "@pulumi/azure-native/network/publicIPAddress";
import { Provider } from "@pulumi/azure-native/provider";
import { ResourceGroup } from "@pulumi/azure-native/resources/resourceGroup";
import type { input } from "@pulumi/azure-native/types";
import * as pulumi from "@pulumi/pulumi";
import { digest, dnsLabel } from "../../../../lib/names";
import type { CreatedVm, HostToCreate, Image } from "../../../fleet/cloud/adapter";
import type { Tags } from "../../../fleet/cloud/tags";
import { requireProviderLogin } from "../connection/credentials";
import { CLOUDS } from "../public/profile";
import type { CloudName } from "../public/schema";
import { parseImage } from "./image-reference";
import type { ImageDetails } from "./images";
import { createNetwork, type AzureFleetToCreate, type InGroup, type Network } from "./network";
import { fleetKeys, machineKeys, type MachineSettings } from "./schema";

type Host = HostToCreate<MachineSettings>;

/** Azure demands an administrator, and takes no ECDSA key for it. muster's own user comes from the user data. */
const ADMINISTRATOR = "azureuser";
/** A price of -1 means up to that of an ordinary VM. */
const SPOT = { priority: "Spot", evictionPolicy: "Delete", billingProfile: { maxPrice: -1 } };

export function createResources(fleet: AzureFleetToCreate): CreatedVm[] {
  const { resourceName, place, settings, parent } = fleet;
  requireProviderLogin(fleet.env);
  const { environment } = CLOUDS[place.cloud as CloudName];
  const login = { subscriptionId: place.subscriptionId, environment, disablePulumiPartnerId: true };
  const provider = new Provider(resourceName, login, { parent });
  const withUsers = (own: pulumi.Output<Tags>): pulumi.Output<Tags> =>
    pulumi.all([settings.tags, own]).apply(([users, musters]) => ({ ...users, ...musters }));

  // An interface cannot move to another network. With that in the group's name, such an edit makes everything anew.
  const resourceGroupName = pulumi
    .all([fleet.name, settings.subnet ?? settings.cidr ?? fleetKeys.cidr.fallback])
    .apply(([name, network]) => `muster-${name}-${digest(network?.toLowerCase(), 4)}`);
  const common = { location: place.namespace, tags: withUsers(fleet.tags) };
  const options = { ...fleet.options, provider, deleteBeforeReplace: true };
  const group = new ResourceGroup(resourceName, { ...common, resourceGroupName }, options);
  // `group.name` is not known in the preview of a change to its tags, and all that is in it would seem to be replaced.
  const made = group.urn.apply(() => resourceGroupName);
  // Deleting the group alone is one request, in which Azure knows the order.
  const inGroup = { args: { ...common, resourceGroupName: made }, options: { ...options, deletedWith: group } };
  const network = createNetwork(fleet, inGroup);
  const hasPublicIps = settings.publicIps ?? settings.subnet === undefined;
  return fleet.hosts.map((host) => {
    const nic = createInterface(host, network, hasPublicIps, inGroup);
    return { id: createVm(host, nic, { ...inGroup, args: { ...inGroup.args, tags: withUsers(host.tags) } }).id };
  });
}

function createInterface(
  host: Host,
  network: Network,
  isPublic: boolean,
  { args, options }: InGroup,
): NetworkInterface {
  const { resourceName, name } = host;
  const address = { publicIpAddressName: name, sku: { name: "Standard" }, publicIPAllocationMethod: "Static" };
  const publicIp = isPublic ? new PublicIPAddress(resourceName, { ...args, ...address }, options) : undefined;
  const ipConfiguration = {
    name: "primary",
    subnet: { id: network.subnet },
    privateIPAllocationMethod: "Dynamic",
    publicIPAddress: publicIp && { id: publicIp.id },
    applicationSecurityGroups: network.members && [{ id: network.members }],
  };
  const links = { networkSecurityGroup: { id: network.securityGroup }, ipConfigurations: [ipConfiguration] };
  return new NetworkInterface(resourceName, { ...args, networkInterfaceName: name, ...links }, options);
}

function createVm(host: Host, nic: NetworkInterface, { args, options }: InGroup): VirtualMachine {
  const { vmName, image, rootDiskGiB, scratchDisks, settings } = host;
  const details = image.apply((known): ImageDetails => known.details ?? {});
  const disk = (name: string): { name: pulumi.Output<string>; deleteOption: string; managedDisk: object } => ({
    // A disk's name has up to 80 characters, and a VM's up to 63.
    name: pulumi.interpolate`${vmName}-${name}`,
    deleteOption: "Delete",
    managedDisk: { storageAccountType: settings.diskType ?? machineKeys.diskType.fallback },
  });
  const publicKeys = [{ path: `/home/${ADMINISTRATOR}/.ssh/authorized_keys`, keyData: host.unusedKey }];
  const vm: VirtualMachineArgs = {
    ...args,
    ...(host.spot && SPOT),
    vmName,
    zones: settings.zone ? [settings.zone] : undefined,
    hardwareProfile: { vmSize: host.size.name },
    networkProfile: { networkInterfaces: [{ id: nic.id }] },
    osProfile: {
      computerName: dnsLabel(host.host),
      adminUsername: ADMINISTRATOR,
      linuxConfiguration: { disablePasswordAuthentication: true, ssh: { publicKeys } },
      customData: host.userData.apply((text) => Buffer.from(text).toString("base64") || undefined),
    },
    storageProfile: {
      imageReference: image.apply(referenceTo),
      osDisk: { ...disk("root"), createOption: "FromImage", caching: "ReadWrite", diskSizeGB: rootDiskGiB },
      dataDisks: scratchDisks.map(({ sizeGiB: diskSizeGB }, lun) => {
        return { ...disk(`scratch-${lun}`), createOption: "Empty", lun, diskSizeGB };
      }),
    },
    plan: details.apply(({ plan }) => {
      const [publisher, product, name] = plan?.split(":") ?? [];
      return name ? { publisher, product, name } : undefined;
    }),
    securityProfile: details.apply((it) => (it.needsTrustedLaunch ? { securityType: "TrustedLaunch" } : undefined)),
    diagnosticsProfile: { bootDiagnostics: { enabled: true } },
  };
  return new VirtualMachine(host.resourceName, vm, options);
}

function referenceTo({ id }: Image): input.compute.ImageReferenceArgs {
  const reference = parseImage(id);
  if (reference?.kind !== "marketplace")
    return reference?.kind === "community" ? { communityGalleryImageId: id } : { id };
  const { publisher, offer, sku, version } = reference;
  return { publisher, offer, sku, version };
}
