import * as pulumi from "@pulumi/pulumi";
import { badInput } from "../../../../lib/errors";
import { CUSTOM_DATA_BYTES } from "./pointer";
import type { Made } from "./renderer";
import type { Site } from "./site";
import type { ArmNetwork } from "./vnet-stage";

export interface MachineLayout {
  /** The resource's name within its stage. */
  key: string;
  host: string;
  computerName: string;
  ipConfiguration: string;
  publicIp?: Made<"PublicIPAddress">;
  size: string;
  zone?: string;
  disk: { diskSizeGB: number; caching: "ReadOnly" | "ReadWrite" };
  ignition: pulumi.Output<string>;
}

export interface Machine {
  vm: Made<"VirtualMachine">;
  /** Known once the machine exists. */
  privateAddress: pulumi.Output<string | undefined>;
}

/** Azure demands a credential. RHCOS never applies it: its users come from Ignition. */
const UNUSED_LOGIN = {
  adminUsername: "core",
  adminPassword: "Never-applied-by-RHCOS-0",
  linuxConfiguration: { disablePasswordAuthentication: false },
};

export function createMachine(
  site: Site,
  network: ArmNetwork,
  layout: MachineLayout,
  opts: pulumi.CustomResourceOptions,
): Machine {
  const { controlPlane, image, profile } = site.plan;
  const { diskType, diskEncryptionSet, encryptionAtHost, ultraSsd } = controlPlane;
  const { key, host, computerName, size, zone, disk, ignition } = layout;
  const { identityId, availabilitySetId, account } = network;
  const { marketplace } = image;
  const nic = createInterface(site, network, layout);
  const vm = site.add(
    "VirtualMachine",
    key,
    {
      ...site.placed,
      vmName: host,
      hardwareProfile: { vmSize: size },
      zones: zone ? [zone] : undefined,
      availabilitySet: availabilitySetId && { id: availabilitySetId },
      identity: identityId && { type: "UserAssigned", userAssignedIdentities: [identityId] },
      networkProfile: { networkInterfaces: [{ id: nic.id }] },
      osProfile: { ...UNUSED_LOGIN, computerName, customData: pulumi.secret(ignition.apply(asCustomData)) },
      plan: marketplace?.plan
        ? { publisher: marketplace.publisher, product: marketplace.offer, name: marketplace.sku }
        : undefined,
      storageProfile: {
        imageReference: network.image,
        osDisk: {
          ...disk,
          name: `${host}_OSDisk`,
          createOption: "FromImage",
          deleteOption: "Delete",
          managedDisk: {
            storageAccountType: diskType,
            diskEncryptionSet: diskEncryptionSet ? { id: diskEncryptionSet } : undefined,
          },
        },
      },
      securityProfile: encryptionAtHost ? { encryptionAtHost } : undefined,
      additionalCapabilities: ultraSsd && zone ? { ultraSSDEnabled: true } : undefined,
      diagnosticsProfile: {
        bootDiagnostics: {
          enabled: true,
          storageUri: profile.modernStorage ? undefined : account.primaryEndpoints.blob,
        },
      },
    },
    opts,
  );
  const address = nic.ipConfigurations.apply((configurations) => configurations?.[0]?.privateIPAddress);
  return { vm, privateAddress: vm.id.apply(() => address) };
}

function createInterface(site: Site, network: ArmNetwork, layout: MachineLayout): Made<"NetworkInterface"> {
  const { key, host, ipConfiguration, publicIp } = layout;
  const args = {
    ...site.placed,
    networkInterfaceName: `${host}-nic`,
    enableAcceleratedNetworking: site.plan.controlPlane.acceleratedNetworking || undefined,
    ipConfigurations: [
      {
        name: ipConfiguration,
        subnet: { id: network.subnets.masterSubnet },
        privateIPAllocationMethod: "Dynamic",
        publicIPAddress: publicIp && { id: publicIp.id },
        loadBalancerBackendAddressPools: network.balancers.pools.map((id) => ({ id })),
      },
    ],
  };
  // The running cluster puts its nodes into further pools.
  return site.add("NetworkInterface", `${key}-nic`, args, { ignoreChanges: ["ipConfigurations"] });
}

function asCustomData(ignition: string): string {
  const bytes = Buffer.from(ignition);
  if (bytes.length <= CUSTOM_DATA_BYTES) return bytes.toString("base64");
  throw badInput(`A machine's Ignition has ${bytes.length} bytes, and Azure takes ${CUSTOM_DATA_BYTES}.`);
}
