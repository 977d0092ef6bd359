import * as pulumi from "@pulumi/pulumi";
import { jobUrl } from "../../../lib/ci-job";
import type { Env } from "../../../lib/process";
import { userData } from "../../fleet/boot/user-data";
import { connectsBySsh } from "../../fleet/connection";
import type { FleetResources } from "../../fleet/definition";
import type { HostEntry } from "../../fleet/hosts";
import { loginKey, type KeySource } from "../../fleet/keys";
import { bootDataOf, loginOf } from "../../fleet/plan";
import { CLI_WAIT } from "../../fleet/ready/condition";
import { holderOf } from "./custody";
import { describeHost } from "./host";
import { hardwareOf, memoryOf, type QemuMachine, type QemuPlan } from "./plan";
import { QemuClaim, QemuImage, QemuMarks, QemuReady, QemuVm } from "./resources/classes";
import type { VmFacts } from "./resources/vm";
import { openOrStart } from "./supervisor/client";
import type { BootData } from "./vm/files";
import { mountsOf } from "./vm/hardware";
import type { QemuHost } from "./watch";

/** What decides which resources there are. It is known at once, so that a preview lists them all. */
export interface Outline {
  hosts: HostEntry[];
  hasReady: boolean;
  protect?: boolean;
  /** Whether the fleet is removed when this process ends. */
  isTethered?: boolean;
}

export interface Plans {
  plan: pulumi.Output<QemuPlan>;
  /** The same plan with no mark of secrecy, to be read only for what may stand in plain state. */
  openPlan: pulumi.Output<QemuPlan>;
}

export interface QemuResources extends FleetResources<QemuHost> {
  folder: pulumi.Output<string>;
}

export function createFleet(
  parent: pulumi.ComponentResource,
  name: string,
  outline: Outline,
  { plan, openPlan }: Plans,
  env: Env,
): QemuResources {
  const holder = holderOf(env, { project: pulumi.getProject(), stack: pulumi.getStack(), resource: name });
  const claim = new QemuClaim(
    `${name}-claim`,
    {
      name: openPlan.name,
      first: openPlan.apply(({ scope, ttlSeconds }) => ({ scope, holder, job: jobUrl(env), ttlSeconds })),
      memoryBytes: openPlan.apply(memoryOf),
      noRoomGraceSeconds: openPlan.limits.noRoomGraceSeconds,
    },
    { parent },
  );
  const folder = outline.isTethered ? claim.folder.apply((known) => tether(known, env)) : claim.folder;
  const keys = pulumi.all([claim.keySeed, claim.bootDataVersion]).apply(([seed, version]) => ({ seed, version }));

  const images = new Map<string, QemuImage>();
  const vms = outline.hosts.map(({ name: host, machine: key }, position) => {
    const machine = openPlan.apply(({ hosts }) => hosts[position]!.machine);
    const { image, arch, accelerator } = machine;
    if (!images.has(key)) {
      const args = { image, arch, graceSeconds: openPlan.limits.imagePullGraceSeconds };
      images.set(key, new QemuImage(`${name}-${key}`, args, { parent, dependsOn: claim }));
    }
    const args = {
      ...{ folder, host, position, image, accelerator },
      disk: images.get(key)!.disk,
      hardware: openPlan.apply((known) => hardwareOf(known, known.hosts[position]!.machine)),
      speaksSsh: machine.apply(({ vars }) => connectsBySsh(vars)),
      limits: openPlan.limits.apply(({ imagePullGraceSeconds, noRoomGraceSeconds }) => ({
        imagePullGraceSeconds,
        noRoomGraceSeconds,
      })),
      // Nested, since pulumi.all would copy the whole plan for each host.
      boot: keys.apply((source) =>
        plan.apply((known) => bootDataFor(known, host, known.hosts[position]!.machine, source)),
      ),
    };
    return new QemuVm(`${name}-${host}`, args, { parent });
  });
  // It is deleted first, so its protection stops a `pulumi destroy` before any VM has gone.
  const marks = { folder, ttlSeconds: openPlan.ttlSeconds, isProtected: Boolean(outline.protect) };
  new QemuMarks(`${name}-marks`, marks, { parent, dependsOn: vms, protect: outline.protect || undefined });

  const hosts = pulumi
    .all([pulumi.all(vms.map(({ facts }) => facts)), pulumi.unsecret(keys)])
    .apply(([facts, source]) => {
      warnOfEmulation(outline.hosts, facts);
      return openPlan.apply((known) => known.hosts.map((host, i) => describeHost(known, host, facts[i]!, source)));
    });
  const privateKey = keys.apply((source) => plan.apply((known) => loginKey(known, source).privateKey));
  if (!outline.hasReady) return { hosts, privateKey, folder };

  const ready = new QemuReady(
    `${name}-ready`,
    {
      hosts: hosts.apply((all) => all.filter((host) => host.ready).map((host) => ({ ...host, vars: {} }))),
      limits: openPlan.limits,
      privateKey: pulumi.secret(privateKey),
      bootData: pulumi.secret(plan.apply((known) => JSON.stringify(bootDataOf(known)))),
      isLeftToCli: env[CLI_WAIT] !== undefined,
    },
    { parent },
  );
  // Unlike an id, a URN is known in a preview. It arrives when the resource has been created or updated.
  return { hosts: ready.urn.apply(() => hosts), privateKey, folder };
}

/** Creates a fleet from the plan that its spec was checked by. */
export function createPlanned(
  parent: pulumi.ComponentResource,
  name: string,
  known: QemuPlan,
  env: Env,
  isTethered: boolean,
): QemuResources {
  const hosts = known.hosts.map((host) => ({ name: host.name, machine: host.key }));
  const hasReady = known.hosts.some(({ machine }) => machine.ready.isChosen);
  const plan = pulumi.output(undefined).apply(() => known);
  const outline = { hosts, hasReady, protect: known.protect, isTethered };
  return createFleet(parent, name, outline, { plan, openPlan: plan }, env);
}

/** The connection stays open until this process ends, and no VM is started before it is there. */
async function tether(folder: string, env: Env): Promise<string> {
  const { connection } = await openOrStart(folder, { verb: "tether" }, env);
  connection.resume().unref();
  return folder;
}

function bootDataFor(plan: QemuPlan, host: string, machine: QemuMachine, keys: KeySource): BootData | undefined {
  if (machine.bootFormat === "none") return undefined;
  const login = { user: loginOf(plan.ssh, machine).user, publicKey: loginKey(plan, keys).publicKey };
  const { networkData, scratchDisks } = machine;
  return { userData: userData(host, machine, login, keys, mountsOf(scratchDisks)), networkData };
}

function warnOfEmulation(hosts: HostEntry[], facts: VmFacts[]): void {
  if (pulumi.runtime.isDryRun()) return;
  for (const reason of new Set(facts.flatMap(({ emulatedBecause }) => emulatedBecause ?? []))) {
    const names = hosts.filter((_, i) => facts[i]!.emulatedBecause === reason).map((host) => host.name);
    void pulumi.log.warn(`QEMU emulates ${names.join(", ")}, which is many times slower: ${reason}.`);
  }
}
