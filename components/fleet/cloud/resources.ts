import * as pulumi from "@pulumi/pulumi";
import { holderId, jobUrl } from "../../../lib/ci-job";
import type { Data } from "../../../lib/merge";
import { digest } from "../../../lib/names";
import type { Env } from "../../../lib/process";
import { deriveKeyPair } from "../../../lib/ssh-keys";
import { knownOrUndefined } from "../../pulumi/outputs";
import type { FleetResources } from "../definition";
import { loginKey, pinnedHost, type KeySource } from "../keys";
import { bootDataOf, loginOf } from "../plan";
import { CLI_WAIT } from "../ready/condition";
import type { HostToCreate, MachineRequest } from "./adapter";
import { cloudUserData } from "./boot";
import { requestKey, type Choice, type Chosen, type Wanted } from "./choices";
import type { Marks } from "./claim";
import type { Cloud } from "./cloud";
import { fleetTags, hostName, sharedName, vmName, vmTags } from "./marking";
import { FleetAddresses, FleetChoices, FleetClaim, FleetReady } from "./own-resources";
import type { CloudPlan } from "./plan";
import { NEVER, type Tags } from "./tags";
import type { CloudHost, VmRecord } from "./watch";

export interface Plans {
  /** The plan of what is known at once. It decides which resources there are, so that a preview lists them all. */
  outline: CloudPlan;
  /** The fleet's section, which may hold outputs. */
  section: Data;
  plan: pulumi.Output<CloudPlan>;
  /** The same plan with no mark of secrecy, to be read only for what may stand in plain state. */
  openPlan: pulumi.Output<CloudPlan>;
}

/** What a preview that asks no cloud has in the place of a claim's. */
const UNCLAIMED: Marks = { holder: "000000000000", origin: "unknown", created: "unknown" };

/** What the claim and the look-ups have settled. A preview knows all of it but a new fleet's keys. */
interface Settled {
  marks: pulumi.Output<Marks>;
  chosen: pulumi.Output<Chosen | undefined>;
  tags: pulumi.Output<Tags>;
  keys: pulumi.Output<KeySource>;
  publicKey: pulumi.Output<string>;
  unusedKey: pulumi.Output<string>;
}

export function createFleet(
  cloud: Cloud,
  parent: pulumi.ComponentResource,
  name: string,
  plans: Plans,
  env: Env,
): FleetResources<CloudHost> {
  const { outline, plan, openPlan } = plans;
  const { place } = outline;
  // Pulumi's own protection is for the claim and the addresses: on the VMs it would also refuse every edit.
  const own = { parent, protect: outline.protect || undefined };
  const origin = holderId(env, { project: pulumi.getProject(), stack: pulumi.getStack(), resource: name }, undefined);
  const given = { origin, ciJob: outline.ciJob, job: jobUrl(env) };
  const claim = new FleetClaim(cloud, `${name}/claim`, { place, fleet: openPlan.name, marks: given }, own);
  const choices = new FleetChoices(cloud, `${name}/choices`, { wanted: openPlan.apply(wantedBy) }, { parent });

  const marks = knownOrUndefined(claim.marks).apply((known) => ({ ...UNCLAIMED, ...known }));
  const chosen = knownOrUndefined(choices.chosen);
  const keys = pulumi.all([claim.keySeed, claim.bootDataVersion]).apply(([seed, version]) => ({ seed, version }));
  const login = keys.apply((source) => plan.apply((known) => loginKey(known, source)));
  const tags = pulumi
    .all([marks, chosen])
    .apply(([made, choice]) => openPlan.apply((known) => fleetTags(known, made, choice?.expires ?? NEVER)));
  const unusedKey = pulumi.unsecret(claim.keySeed.apply((seed) => deriveKeyPair(seed, "unused").publicKey));
  const settled = { marks, chosen, tags, keys, unusedKey, publicKey: pulumi.unsecret(login.publicKey) };

  const vms = cloud.create({
    resourceName: name,
    name: marks.apply((made) => openPlan.apply((known) => sharedName(known, made))),
    parent,
    options: { parent, dependsOn: [claim, choices] },
    place,
    env,
    settings: plans.section,
    network: chosen.apply((known) => known?.network ?? {}),
    tags,
    ssh: outline.firewall,
    hosts: outline.hosts.map((_, i) => hostToCreate(cloud, name, plans, settled, i)),
  });

  const expected = pulumi.all(vms.map(({ id }) => id)).apply((ids) => {
    return ids.map((id, i) => ({ host: outline.hosts[i]!.name, id }));
  });
  const { records } = new FleetAddresses(
    cloud,
    `${name}/addresses`,
    { place, account: claim.account, holder: marks.holder, expected, limits: openPlan.limits },
    { ...own, dependsOn: vms.flatMap(({ after = [] }) => after) },
  );
  const hosts = pulumi
    .all([records, pulumi.unsecret(keys), marks.holder])
    .apply((values) => openPlan.apply((known) => describeHosts(known, ...values)));
  const { privateKey } = login;
  if (!outline.hosts.some(({ machine }) => machine.ready.isChosen)) return { hosts, privateKey };

  const waiting = {
    place,
    hosts: hosts.apply((all) => all.filter(({ ready }) => ready).map((host) => ({ ...host, vars: {} }))),
    limits: openPlan.limits,
    via: outline.ssh.via,
    privateKey: pulumi.secret(privateKey),
    bootData: pulumi.secret(plan.apply((known) => JSON.stringify(bootDataOf(known)))),
    isLeftToCli: env[CLI_WAIT] !== undefined,
  };
  // Unlike an id, a URN is known in a preview. It arrives when the resource has been created or updated.
  return { hosts: new FleetReady(cloud, `${name}/ready`, waiting, { parent }).urn.apply(() => hosts), privateKey };
}

function wantedBy({ place, section, hosts, ttlSeconds, bootDigests }: CloudPlan): Wanted {
  const requests = new Map<string, Wanted["requests"][number]>();
  const made = hosts.map(({ name, key, machine: { request } }) => {
    const id = requestKey(request);
    if (!requests.has(id)) requests.set(id, { machine: key, request });
    return [name, id, bootDigests.get(key)];
  });
  return { place, section, requests: [...requests.values()], hosts: digest(made), ttlSeconds };
}

/** Outputs are nested and not joined with the plan, since `pulumi.all` would copy the whole plan for each host. */
function hostToCreate(cloud: Cloud, fleet: string, plans: Plans, settled: Settled, index: number): HostToCreate<Data> {
  const { outline, plan, openPlan } = plans;
  const { marks, chosen, tags, keys, publicKey } = settled;
  const { name: host, machine } = outline.hosts[index]!;
  const { rootDiskGiB, scratchDisks, spot, settings } = machine.request;
  const choice = chosen.apply((all) =>
    openPlan.apply(({ hosts }) => {
      const { request } = hosts[index]!.machine;
      return all?.machines[requestKey(request)] ?? unchecked(request);
    }),
  );
  const login = publicKey.apply((key) =>
    openPlan.apply(({ ssh, hosts }) => ({ user: loginOf(ssh, hosts[index]!.machine).user, publicKey: key })),
  );
  const pinned = keys.apply((source) => openPlan.apply((known) => pinnedHost(known, known.hosts[index]!, "", source)));
  return {
    ...{
      host,
      resourceName: `${fleet}-${host}`,
      rootDiskGiB,
      scratchDisks,
      spot,
      settings,
      unusedKey: settled.unusedKey,
    },
    name: marks.apply((made) => openPlan.apply((known) => hostName(known, made, host))),
    vmName: pulumi
      .all([marks, choice])
      .apply(([made, its]) => openPlan.apply((known) => vmName(known, made, known.hosts[index]!, its))),
    image: choice.image,
    size: choice.size,
    userData: pulumi.secret(
      pulumi
        .all([keys, login])
        .apply(([source, user]) =>
          plan.apply(({ hosts }) => cloudUserData(cloud, host, hosts[index]!.machine, user, source)),
        ),
    ),
    tags: pulumi
      .all([tags, marks, choice, knownOrUndefined(pinned)])
      .apply(([shared, made, { size }, known]) => ({ ...shared, ...vmTags(host, made, size, known) })),
  };
}

/** What a preview shows that asks no cloud. */
function unchecked({ image, size = "", cpus, memoryBytes }: MachineRequest): Choice {
  return {
    image: { id: image },
    size: { name: size, ...(size ? { cpus: 0, memoryBytes: 0 } : { cpus, memoryBytes }) },
  };
}

function describeHosts(plan: CloudPlan, records: VmRecord[], keys: KeySource, holder: string): CloudHost[] {
  const { via } = plan.ssh;
  return records.map((record, i) => {
    const pinned = pinnedHost(plan, plan.hosts[i]!, record.address!, keys);
    const vars = { muster_vm_address: record.privateAddress ?? record.address, ...pinned.vars };
    return { ...pinned, vars, ...(via && { via }), vm: { ...record, holder } };
  });
}
