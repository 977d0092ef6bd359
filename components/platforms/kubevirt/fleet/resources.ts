import type { CustomResource } from "@pulumi/kubernetes/apiextensions/customResource";
import { ConfigMap } from "@pulumi/kubernetes/core/v1/configMap";
import * as pulumi from "@pulumi/pulumi";
import type { Env } from "../../../../lib/process";
import type { FleetResources } from "../../../fleet/definition";
import { buildInventory, buildKnownHosts } from "../../../fleet/inventory/inventory";
import { loginKey as loginKeyOf } from "../../../fleet/keys";
import { loginOf } from "../../../fleet/plan";
import { CLI_WAIT } from "../../../fleet/ready/condition";
import { providerSettings } from "../../../kubernetes/provider-settings";
import { createClaim, type Claim } from "../claim/create";
import { waitForKubeVirt } from "../install/kubevirt-ready";
import { bootData, objectMetadata } from "../manifests";
import { TTL_ANNOTATION } from "../marks";
import { runPlaybook } from "../playbook/resources";
import { onceReady } from "../ready/resource";
import { awaitAddresses, createMachine, createService, marked, type Scope } from "../resources";
import { describeHosts, type FleetHost } from "./fleet-host";
import type { FormerFleet } from "./former";
import type { KubeVirtPlan } from "./plan";
import { describeMachines } from "./readable-diffs";
import { selecting } from "./service";

/** What decides which resources there are. It is known at once, so that a preview lists them all. */
export interface Outline {
  hosts: { name: string; isLongLived: boolean }[];
  hasServices: boolean;
  hasNodePorts: boolean;
  hasInventoryConfigMap: boolean;
  hasPlaybook: boolean;
  hasReady: boolean;
  waitForKubeVirt?: pulumi.Input<string | undefined>;
  protect?: boolean;
}

export interface Plans {
  plan: pulumi.Output<KubeVirtPlan>;
  /** The same plan with no mark of secrecy, to be read only for what may stand in plain state. */
  openPlan: pulumi.Output<KubeVirtPlan>;
}

export function createFleet(
  parent: pulumi.ComponentResource,
  name: string,
  outline: Outline,
  plans: Plans,
  env: Env,
  former?: FormerFleet,
): FleetResources<FleetHost> & { vms: Record<string, CustomResource> } {
  const { connection } = providerSettings(parent);
  const dependsOn = waitForKubeVirt(parent, name, outline.waitForKubeVirt, plans.openPlan.identity.namespace);
  // Pulumi's own protection is for the claim and the addresses: on the VMs it would also refuse edits that cost no disk.
  const protect = outline.protect || undefined;
  const claimed = plans.openPlan.apply((known) => ({
    ...known,
    former: former && { fleet: former.fleet, names: former.names() },
  }));
  const { holder, marks, keySeed, fleet } = createClaim(parent, name, claimed, env, { dependsOn, protect });
  const { plan, openPlan } = former ? plansUnder(fleet, plans, former) : plans;
  const scope: Scope = {
    parent,
    marks: pulumi.all([marks, openPlan.ttl]).apply(([own, ttl]) => ({ ...own, ...(ttl && { [TTL_ANNOTATION]: ttl }) })),
  };
  const loginKey = pulumi.all([plan, keySeed]).apply(([known, seed]) => loginKeyOf(known, seed));

  const vms = outline.hosts.map(({ name: host, isLongLived }, i) =>
    createMachine(scope, `${name}-${host}`, {
      isLongLived,
      objects: openPlan.apply(({ hosts }) => hosts[i]!.objects),
      // Nested, since pulumi.all would copy the whole plan for each host.
      bootData: pulumi.all([keySeed, loginKey.publicKey]).apply(([seed, publicKey]) =>
        plan.apply(({ ssh, hosts }) => {
          const { machine } = hosts[i]!;
          return bootData(host, machine, { user: loginOf(ssh, machine).user, publicKey }, seed);
        }),
      ),
    }),
  );
  const services = (outline.hasServices ? outline.hosts : []).map(({ name: host }, i) =>
    createService(
      scope,
      `${name}-${host}`,
      openPlan.apply(({ hosts }) => hosts[i]!.service!),
    ),
  );
  (outline.hasNodePorts ? outline.hosts : []).forEach(({ name: host }, i) => {
    const planned = openPlan.apply(({ hosts }) => hosts[i]!.sshService!);
    const service = pulumi.all([planned, vms[i]!.metadata.uid]).apply(([own, uid]) => selecting(own, uid));
    // No host's name has a slash, so this is no other host's Service.
    createService(scope, `${name}-${host}/ssh`, service);
  });
  const { identity, limits } = openPlan;
  const wanted = openPlan.apply(({ hosts }) => hosts.map((host) => host.wanted));
  const records = awaitAddresses(parent, `${name}-addresses`, {
    connection,
    identity,
    limits,
    holder,
    machines: openPlan.apply(describeMachines),
    protect,
    vms,
    wanted,
  });
  const context = pulumi.unsecret(connection.apply((source) => source.context));
  const addressed = pulumi
    .all([openPlan, records, pulumi.unsecret(keySeed), context])
    .apply((values) => describeHosts(...values));
  // The playbook's Job starts within the update, so before it the CLI cannot do the waiting.
  const isLeftToCli = env[CLI_WAIT] !== undefined && !(outline.hasPlaybook && env[CLI_WAIT] === "ready");
  const inputs = { plan, openPlan, connection, privateKey: loginKey.privateKey, isLeftToCli };
  const hosts = outline.hasReady ? onceReady(parent, `${name}-ready`, addressed, inputs) : addressed;

  if (outline.hasInventoryConfigMap) publishInventory(scope, `${name}-inventory`, hosts, openPlan);
  if (outline.hasPlaybook)
    runPlaybook(`${name}-playbook`, { scope, plan, openPlan, loginKey, connection, hosts, dependsOn: services });
  const byHost = Object.fromEntries(outline.hosts.map((host, i) => [host.name, vms[i]!]));
  return { hosts, privateKey: loginKey.privateKey, vms: byHost };
}

/** The plans for the name that the claim has settled on. */
function plansUnder(fleet: Claim["fleet"], plans: Plans, former: FormerFleet): Plans {
  const choose = (usual: pulumi.Output<KubeVirtPlan>): pulumi.Output<KubeVirtPlan> =>
    fleet.apply((settled) => usual.apply((known) => (settled === former.fleet ? former.plan() : known)));
  return { plan: choose(plans.plan), openPlan: choose(plans.openPlan) };
}

function publishInventory(
  scope: Scope,
  name: string,
  hosts: pulumi.Output<FleetHost[]>,
  openPlan: Plans["openPlan"],
): void {
  const metadata = openPlan.apply(({ identity, inventoryConfigMap }) => objectMetadata(identity, inventoryConfigMap!));
  const data = hosts.apply((all) => ({
    "inventory.json": `${JSON.stringify(buildInventory(all), null, 2)}\n`,
    known_hosts: buildKnownHosts(all),
  }));
  new ConfigMap(name, { metadata: marked(scope, metadata), data }, { parent: scope.parent });
}
