import { Instance, type InstanceArgs } from "@pulumi/aws/ec2/instance";
import * as pulumi from "@pulumi/pulumi";
import type { CreatedVm, FleetToCreate, Given, HostToCreate } from "../../../fleet/cloud/adapter";
import { NEVER, TAG } from "../../../fleet/cloud/tags";
import { createProvider } from "../connection/provider";
import type { Tags } from "../connection/tags";
import { scratchDevice } from "./boot-script";
import type { FoundNetwork } from "./find-network";
import { createFirewall, createNetwork } from "./network";
import { fleetKeys, type AwsFleetSettings, type AwsMachineSettings, type LateKey } from "./schema";

type Host = HostToCreate<AwsMachineSettings>;

/** Most images come with 8 GiB, which a few container images fill. */
const DEFAULT_ROOT_GIB = 20;
/** It has the digest of all that the VM is made from. People edit the tag `Name`, which must replace nothing. */
const MADE_FROM = "muster-vm";

export function createResources(
  fleet: FleetToCreate<Given<AwsFleetSettings, LateKey>, AwsMachineSettings>,
): CreatedVm[] {
  const { resourceName, name, settings, parent, place, env } = fleet;
  const found = (key: keyof FoundNetwork): pulumi.Output<string> =>
    fleet.network.apply((it: FoundNetwork) => it[key] ?? "");
  const provider = createProvider(
    resourceName,
    { region: place.namespace, account: found("account"), env },
    { parent },
  );
  const options = { ...fleet.options, provider };
  const tagged = (own: pulumi.Output<Tags>, Name: pulumi.Output<string>): pulumi.Output<Tags> =>
    pulumi.all([settings.tags, own, Name]).apply(([users, its, named]): Tags => ({ ...users, ...its, Name: named }));

  const shared = { resourceName, name, tags: tagged(fleet.tags, name), options };
  const { vpcId, subnetId, needed } = settings.subnet
    ? { vpcId: found("vpc"), subnetId: settings.subnet as pulumi.Input<string>, needed: [] }
    : createNetwork(shared, settings.cidr ?? fleetKeys.cidr.fallback, found("zone"));
  const { groupIds, rules } = settings.securityGroups
    ? { groupIds: settings.securityGroups as pulumi.Input<string[]>, rules: [] }
    : createFirewall(shared, vpcId, fleet.ssh);

  return fleet.hosts.map((host) => {
    const args = {
      ...machineOf(host),
      subnetId,
      vpcSecurityGroupIds: groupIds,
      tags: pulumi
        .all([tagged(host.tags, host.name), host.vmName])
        .apply(([tags, it]) => ({ ...tags, [MADE_FROM]: it })),
      volumeTags: tagged(fleet.tags, host.name),
    };
    const { id } = new Instance(
      host.resourceName,
      args,
      pulumi.mergeOptions(options, {
        dependsOn: [...needed, ...rules],
        replaceOnChanges: [`tags["${MADE_FROM}"]`],
        deleteBeforeReplace: true,
        // A stopped instance has no public address, and a guest may have attached volumes. Neither is a reason to replace it.
        ignoreChanges: ["associatePublicIpAddress", "ebsBlockDevices"],
        additionalSecretOutputs: ["userData", "userDataBase64"],
      } as pulumi.CustomResourceOptions),
    );
    return { id };
  });
}

function machineOf({ image, size, userData, rootDiskGiB, scratchDisks, spot, settings, tags }: Host): InstanceArgs {
  const volume = { volumeType: "gp3", encrypted: true, deleteOnTermination: true };
  const least = image.apply(({ details }) => Math.max(DEFAULT_ROOT_GIB, Number(details?.rootGiB ?? 0)));
  const scratch = scratchDisks.map(({ sizeGiB }, i) => ({
    ...volume,
    deviceName: scratchDevice(i),
    volumeSize: sizeGiB,
  }));
  // A spot instance always ends with its guest. One that never expires keeps its disk.
  const market = spot
    ? { instanceMarketOptions: { marketType: "spot", spotOptions: { spotInstanceType: "one-time" } } }
    : { instanceInitiatedShutdownBehavior: tags.apply((it) => (it[TAG.expires] === NEVER ? "stop" : "terminate")) };
  return {
    ami: image.id,
    instanceType: size.name,
    userData: userData.apply((text) => text || undefined),
    userDataReplaceOnChange: true,
    rootBlockDevice: { ...volume, volumeSize: rootDiskGiB ?? least },
    ebsBlockDevices: scratch.length > 0 ? scratch : undefined,
    // One hop keeps the user data, which has the host's private key, from the guest's containers.
    metadataOptions: {
      httpEndpoint: "enabled",
      httpTokens: "required",
      httpPutResponseHopLimit: 1,
      instanceMetadataTags: "enabled",
    },
    associatePublicIpAddress: settings.publicAddress,
    iamInstanceProfile: settings.instanceProfile,
    ...market,
  };
}
