import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../../../lib/errors";
import type { Machines, MachineStage } from "../../../cluster/platform";
import { digest } from "../../../../lib/names";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import type { AccessState } from "../resources/ignition-access";
import { createMachine } from "./machine";
import { CONTAINERS, IGNITION_BLOB, SECURITY_RULES } from "../custody/part-names";
import { fixedSettings } from "./plan";
import { pointerConfig } from "./pointer";
import { nameOf } from "./renderer";
import { Site } from "./site";
import { createPublicIp, INBOUND_TCP } from "./subnets";
import type { ArmNetwork } from "./vnet-stage";

type Access = PackagedResource & { [K in "url" | "expires"]: pulumi.Output<AccessState[K]> };

export function bootstrapStage(stage: MachineStage<ArmNetwork>): Machines {
  const { network, ignitionSha512 } = stage;
  const site = new Site(stage, network);
  const { bootstrap, reach } = site.plan;
  const host = stage.hosts[0]!;
  const blob = uploadIgnition(site, stage);
  const access = createAccess(site, stage, blob);

  const publicIp = site.plan.network.isPrivate ? undefined : createPublicIp(site, "public-ip", `${host}-pip-v4`);
  const { vm, privateAddress } = createMachine(
    site,
    network,
    {
      key: "vm",
      host,
      computerName: `${host}-vm`,
      ipConfiguration: "bootstrap-nic-ip-v4",
      publicIp,
      size: bootstrap.size,
      disk: { diskSizeGB: 100, caching: "ReadWrite" },
      ignition: access.url.apply((source) => pointerConfig(source, ignitionSha512, reach)),
    },
    {
      replaceOnChanges: ["osProfile.customData"],
      deleteBeforeReplace: true,
      // A preview runs no hook, and one without an engine could not register it.
      hooks: pulumi.runtime.isDryRun() ? undefined : { beforeCreate: [refuseExpired(site, access)] },
    },
  );
  const isSshOpen = bootstrap.sshSourceRanges.length > 0;
  if (isSshOpen) openSsh(site, network, privateAddress);
  return {
    ids: { vm: vm.id, ignitionBlob: blob.id, ...(publicIp && { publicIp: publicIp.id }) },
    addresses: [isSshOpen && publicIp ? vm.id.apply(() => publicIp.ipAddress) : privateAddress],
  };
}

function uploadIgnition(site: Site, { network, ignition }: MachineStage<ArmNetwork>): pulumi.CustomResource {
  const place = {
    group: site.inGroup.resourceGroupName,
    account: network.account,
    container: CONTAINERS.ignition,
    owner: site.owner,
  };
  const container = site.renderer.container(site.name("container"), place, site.options());
  const args = { ...place, blob: IGNITION_BLOB, content: ignition };
  return site.renderer.blob(site.name("blob"), args, site.options({ dependsOn: container }));
}

function createAccess(site: Site, stage: MachineStage<ArmNetwork>, blob: pulumi.Resource): Access {
  const { plan } = site;
  const inputs = {
    cloud: plan.cloud,
    accountId: stage.network.account.id,
    blobPath: `${CONTAINERS.ignition}/${IGNITION_BLOB}`,
    lifetimeSeconds: plan.bootstrap.sasLifetimeSeconds,
    vmId: site.id(`Microsoft.Compute/virtualMachines/${stage.hosts[0]}`),
    revision: digest([stage.ignitionSha512, plan.reach, fixedSettings(plan)], 16),
    url: undefined,
    expires: undefined,
  };
  const options = site.options({ dependsOn: blob, additionalSecretOutputs: ["url"] });
  return new PackagedResource("IgnitionAccess", site.name("access"), inputs, options) as Access;
}

/** `pulumi up --replace` makes a machine anew without its access knowing. */
function refuseExpired(site: Site, access: Access): pulumi.ResourceHook {
  let end = Infinity;
  access.expires.apply((expires) => (end = Date.parse(expires)));
  return new pulumi.ResourceHook(site.name("window"), () => {
    if (Date.now() >= end) throw new MusterError("The link to bootstrap.ign has expired. Run up again for a new one.");
  });
}

function openSsh(site: Site, { securityGroup }: ArmNetwork, address: pulumi.Output<string | undefined>): void {
  site.add("SecurityRule", "ssh-rule", {
    ...site.inGroup,
    ...INBOUND_TCP,
    networkSecurityGroupName: nameOf(securityGroup),
    securityRuleName: SECURITY_RULES.ssh,
    priority: 103,
    sourceAddressPrefixes: site.plan.bootstrap.sshSourceRanges,
    // The group guards the control plane and the workers too.
    destinationAddressPrefix: address.apply((known) => known!),
    destinationPortRange: "22",
  });
}
