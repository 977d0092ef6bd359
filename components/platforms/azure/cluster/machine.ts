import * as pulumi from "@pulumi/pulumi";
import { badInput } from "../../../../lib/errors";
import { lift } from "../../../pulumi/lift";
import { CUSTOM_DATA_BYTES } from "./profile";
import type { AzureResource } from "./renderer";
import type { StageScope } from "./scope";
import type { ArmNetwork } from "./vnet-stage";

export interface MachineArgs {
  /** The resource's name within its stage. */
  key: string;
  host: string;
  computerName: string;
  ipConfiguration: string;
  publicIp?: AzureResource<"PublicIPAddress">;
  size: pulumi.Input<string>;
  zone?: pulumi.Input<string>;
  disk: { diskSizeGB: pulumi.Input<number>; caching: "ReadOnly" | "ReadWrite" };
  ignition: pulumi.Output<string>;
}

export interface Machine {
  vm: AzureResource<"VirtualMachine">;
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
  scope: StageScope,
  network: ArmNetwork,
  machine: MachineArgs,
  opts: pulumi.CustomResourceOptions,
): Machine {
  const { controlPlane, image, profile } = scope.plan;
  const { diskType, diskEncryptionSet, encryptionAtHost, ultraSsd, trustedLaunch, secureBoot, vtpm } = controlPlane;
  const uefiSettings = { secureBootEnabled: secureBoot, vTpmEnabled: vtpm };
  const launch = trustedLaunch ? { securityType: "TrustedLaunch", uefiSettings } : undefined;
  const { key, host, computerName, size, zone, disk, ignition } = machine;
  const { identityId, availabilitySetId, account } = network;
  const nic = createInterface(scope, network, machine);
  const vm = scope.add(
    "VirtualMachine",
    key,
    {
      ...scope.commonArgs,
      vmName: host,
      hardwareProfile: { vmSize: size },
      zones: zone ? [zone] : undefined,
      availabilitySet: availabilitySetId && { id: availabilitySetId },
      identity: identityId ? { type: "UserAssigned", userAssignedIdentities: [identityId] } : undefined,
      networkProfile: { networkInterfaces: [{ id: nic.id }] },
      osProfile: { ...UNUSED_LOGIN, computerName, customData: pulumi.secret(ignition.apply(asCustomData)) },
      plan: lift(image.marketplace, (known) =>
        known?.plan ? { publisher: known.publisher, product: known.offer, name: known.sku } : undefined,
      ),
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
      securityProfile: lift(encryptionAtHost, (isOn) =>
        isOn || launch ? { ...(isOn && { encryptionAtHost: true }), ...launch } : undefined,
      ),
      additionalCapabilities: lift(ultraSsd, (isOn) => (isOn && zone ? { ultraSSDEnabled: true } : undefined)),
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

function createInterface(
  scope: StageScope,
  network: ArmNetwork,
  machine: MachineArgs,
): AzureResource<"NetworkInterface"> {
  const { key, host, ipConfiguration, publicIp } = machine;
  const args = {
    ...scope.commonArgs,
    networkInterfaceName: `${host}-nic`,
    enableAcceleratedNetworking: lift(scope.plan.controlPlane.acceleratedNetworking, (isOn) => isOn || undefined),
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
  return scope.add("NetworkInterface", `${key}-nic`, args, { ignoreChanges: ["ipConfigurations"] });
}

function asCustomData(ignition: string): string {
  const bytes = Buffer.from(ignition);
  if (bytes.length <= CUSTOM_DATA_BYTES) return bytes.toString("base64");
  throw badInput(`A machine's Ignition has ${bytes.length} bytes, and Azure takes ${CUSTOM_DATA_BYTES}.`);
}
