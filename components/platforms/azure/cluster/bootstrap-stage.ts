import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../../../lib/errors";
import type { Machines, MachineStage } from "../../../cluster/platform";
import { digest } from "../../../../lib/names";
import { lift } from "../../../pulumi/lift";
import { IgnitionAccess } from "../resources/classes";
import { createMachine } from "./machine";
import { CONTAINERS, IGNITION_BLOB, SECURITY_RULES } from "../custody/part-names";
import { asStored, fixedSettings } from "./plan";
import { pointerConfig } from "../../../cluster/pointer";
import { nameOf } from "./renderer";
import { StageScope } from "./scope";
import { createPublicIp, INBOUND_TCP } from "./subnets";
import type { ArmNetwork } from "./vnet-stage";

export function bootstrapStage(stage: MachineStage<ArmNetwork>): Machines {
  const { network, ignitionHash } = stage;
  const scope = new StageScope(stage, network);
  const { bootstrap, fetchOptions } = scope.plan;
  const host = stage.hosts[0]!;
  const blob = uploadIgnition(scope, stage);
  const access = createAccess(scope, stage, blob);

  const publicIp = scope.plan.network.isPrivate ? undefined : createPublicIp(scope, "public-ip", `${host}-pip-v4`);
  const { vm, privateAddress } = createMachine(
    scope,
    network,
    {
      key: "vm",
      host,
      computerName: `${host}-vm`,
      ipConfiguration: "bootstrap-nic-ip-v4",
      publicIp,
      size: bootstrap.size,
      disk: { diskSizeGB: 100, caching: "ReadWrite" },
      ignition: pulumi.all([access.url, ignitionHash, fetchOptions]).apply((known) => pointerConfig(...known)),
    },
    {
      replaceOnChanges: ["osProfile.customData"],
      deleteBeforeReplace: true,
      // A preview runs no hook, and one without an engine could not register it.
      hooks: pulumi.runtime.isDryRun() ? undefined : { beforeCreate: [refuseExpired(scope, access)] },
    },
  );
  const isSshOpen = bootstrap.sshSourceRanges.length > 0;
  if (isSshOpen) openSsh(scope, network, privateAddress);
  return {
    ids: { vm: vm.id, ignitionBlob: blob.id, ...(publicIp && { publicIp: publicIp.id }) },
    addresses: [isSshOpen && publicIp ? vm.id.apply(() => publicIp.ipAddress) : privateAddress],
  };
}

function uploadIgnition(scope: StageScope, { network, ignition }: MachineStage<ArmNetwork>): pulumi.CustomResource {
  const place = {
    group: scope.inGroup.resourceGroupName,
    account: network.account,
    container: CONTAINERS.ignition,
    owner: scope.owner,
  };
  const container = scope.renderer.container(scope.name("container"), place, scope.options());
  const args = { ...place, blob: IGNITION_BLOB, content: ignition };
  return scope.renderer.blob(scope.name("blob"), args, scope.options({ dependsOn: container }));
}

function createAccess(scope: StageScope, stage: MachineStage<ArmNetwork>, blob: pulumi.Resource): IgnitionAccess {
  const { plan } = scope;
  const inputs = {
    cloud: plan.cloud,
    accountId: stage.network.account.id,
    blobPath: `${CONTAINERS.ignition}/${IGNITION_BLOB}`,
    lifetimeSeconds: plan.bootstrap.sasLifetimeSeconds,
    vmId: scope.id(`Microsoft.Compute/virtualMachines/${stage.hosts[0]}`),
    revision: lift([stage.ignitionHash, plan.fetchOptions, asStored(fixedSettings(plan))], (known) =>
      digest(known, 16),
    ),
  };
  return new IgnitionAccess(scope.name("access"), inputs, scope.options({ dependsOn: blob }));
}

/** `pulumi up --replace` can replace the machine alone, which would then boot with a link that has expired. */
function refuseExpired(scope: StageScope, access: IgnitionAccess): pulumi.ResourceHook {
  let end = Infinity;
  access.expires.apply((expires) => (end = Date.parse(expires)));
  return new pulumi.ResourceHook(scope.name("window"), () => {
    if (Date.now() >= end) throw new MusterError("The link to bootstrap.ign has expired. Run up again for a new one.");
  });
}

function openSsh(scope: StageScope, { securityGroup }: ArmNetwork, address: pulumi.Output<string | undefined>): void {
  scope.add("SecurityRule", "ssh-rule", {
    ...scope.inGroup,
    ...INBOUND_TCP,
    networkSecurityGroupName: nameOf(securityGroup),
    securityRuleName: SECURITY_RULES.ssh,
    priority: 103,
    sourceAddressPrefixes: scope.plan.bootstrap.sshSourceRanges,
    // The security group also covers the control plane and the workers, so the rule names this machine's address.
    destinationAddressPrefix: address.apply((known) => known!),
    destinationPortRange: "22",
  });
}
