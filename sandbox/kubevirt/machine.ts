import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../lib/errors";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath } from "../../lib/kube/objects";
import { poll } from "../../lib/poll";
import type { Launchers } from "../kubelet/launchers";
import { readAccess } from "./boot-data";
import { Guest } from "./guest";
import { LauncherPod } from "./launcher-pod";
import { mountFailure } from "./mounts";
import { MARK_ANNOTATION, type Step } from "./script";
import {
  GUEST_ONLY_DEVICE,
  LINK_LOCAL,
  MASQUERADE_GUEST,
  nicStatus,
  podRefusal,
  pullFailure,
  SCHEDULER_MESSAGES,
  SHARED_ADDRESS,
  SITUATIONS,
} from "./status";
import { amount, FINALIZER, type Nic, type Vmi } from "./vmi";

/** What all machines share. */
export interface Node {
  client: KubeClient;
  launchers: Launchers;
  sshPort: number;
  folder: string;
  path: string;
  nextAddress(): string;
}

/** Only a VM that is in trouble gets a launcher pod. One for each would just slow large fleets down. */
const TROUBLE: Step[] = ["fail", "power-off", "no-address", "refuse-login", "wrong-host-key"];

/** The memory of an empty node. */
const NODE_MEMORY = amount("512Gi");
/** After a refused pod, KubeVirt soon pauses this long and longer, unless the VMI changes. */
const REFUSAL_PAUSE_MS = 60_000;

type Shown = "own" | "none" | "masquerade" | "shared";

/** Plays one VMI: writes its status as KubeVirt would, and runs its guest. */
export class Machine {
  private readonly ended = new AbortController();
  private readonly nics: Nic[];
  private readonly url: string;
  private queue: Promise<void> = Promise.resolve();
  private guest?: Guest;
  private addresses: string[] = [];
  private isDualStack = false;
  private readonly pod: LauncherPod;
  private readonly phases = new Map<string, string>();
  private wake?: () => void;

  constructor(
    private readonly vmi: Vmi,
    private readonly node: Node,
  ) {
    this.pod = new LauncherPod(vmi, node.client, node.launchers);
    this.nics = vmi.spec.domain.devices.interfaces ?? [];
    this.url = `${collectionPath("kubevirt.io/v1", "virtualmachineinstances", vmi.metadata.namespace)}/${vmi.metadata.name}`;
  }

  /** Plays the steps once the earlier ones are done. */
  play(steps: () => Step[] | Promise<Step[]>): void {
    const run = async (): Promise<void> => {
      for (const step of await steps()) await this.perform(step);
    };
    this.queue = this.queue.then(run).catch((error) => {
      if (!this.ended.signal.aborted) console.error(`sandbox: ${this.vmi.metadata.name}: ${messageOf(error)}`);
    });
  }

  /** Tells it that its VMI has changed. */
  notify(): void {
    this.wake?.();
  }

  halt(): void {
    this.ended.abort();
    this.notify();
    this.guest?.close();
  }

  /** Lets a VMI that is being deleted go. */
  async release({ metadata }: Vmi): Promise<void> {
    this.halt();
    if (!metadata.finalizers?.includes(FINALIZER)) return;
    const finalizers = metadata.finalizers.filter((name) => name !== FINALIZER);
    const status = this.phases.has("Running") ? SITUATIONS.poweredOff : SITUATIONS.failed;
    const body = { metadata: { resourceVersion: metadata.resourceVersion, finalizers }, status };
    // After a conflict the newer version comes through the watch, and this is tried again.
    await this.node.client.request("PATCH", this.url, { body, tolerate: [404, 409] });
  }

  private async perform(step: Step): Promise<unknown> {
    if (typeof step === "number") return this.pause(step);
    if (TROUBLE.includes(step)) {
      // As a careless boot script would, the console shows the user data.
      await this.node.launchers.create(this.vmi, `Booting from Hard Disk...\n${await this.readUserData()}\n`);
    }
    switch (step) {
      case "mark":
        return this.report({}, { annotations: { [MARK_ANNOTATION]: "true" } });
      case "boot":
      case "inject-mac":
        return this.boot();
      case "flap":
        await this.perform("lose-address");
        await this.pause(3);
        return this.show("own");
      case "lose-address":
        return this.show("none");
      case "restore-address":
        return this.show("own");
      case "masquerade-address":
        return this.guest ? this.show("masquerade") : this.boot("masquerade");
      case "no-address":
        return this.boot("none");
      case "dual-stack":
        this.isDualStack = true;
        return this.show("own");
      case "shared-address":
        return this.guest ? this.show("shared") : this.boot("shared");
      case "new-address":
        await this.takeAddresses(await this.boot());
        return this.show("own");
      case "stall":
        return this.report(SITUATIONS.scheduling);
      case "unschedulable":
        return this.stayUnscheduled("unschedulable");
      case "no-matching-node":
        return this.stayUnscheduled("noMatchingNode");
      case "unbound-claim":
        return this.stayUnscheduled("unboundClaim");
      case "missing-network":
        await this.report({ ...SITUATIONS.scheduling, activePods: await this.pod.create() });
        return this.pod.missNetwork();
      case "pause":
      case "resume":
        await this.boot();
        return this.report(step === "pause" ? SITUATIONS.paused : SITUATIONS.running);
      case "reboot":
        // It cuts every connection, and changes nothing in the status.
        return this.guest?.listen(this.addresses, this.node.sshPort);
      case "evict":
        await this.pod.create();
        await this.pod.warn("Evicted", "The node was low on resource: ephemeral-storage.");
        return this.perform("fail");
      case "over-quota":
        return this.report(SITUATIONS.overQuota);
      case "pull-error": {
        const image = this.vmi.spec.volumes?.find((volume) => volume.containerDisk)?.containerDisk?.image;
        await this.report(pullFailure("ErrImagePull", image));
        await this.pause(0.5);
        return this.report(pullFailure("ImagePullBackOff", image));
      }
      case "fail":
      case "power-off":
        // The address stays in the status, as it can on a real cluster.
        this.guest?.close();
        return this.report(step === "fail" ? SITUATIONS.failed : SITUATIONS.poweredOff);
      case "vanish":
        return this.node.client.request("DELETE", this.url, { tolerate: [404] });
      case "refuse-login":
      case "accept-login":
        return this.withGuest((guest) => (guest.refusesLogins = step === "refuse-login"));
      case "wrong-host-key":
        return this.withGuest((guest) => guest.forgetHostKey());
    }
  }

  private async withGuest(change: (guest: Guest) => void): Promise<void> {
    if (this.guest) change(this.guest);
    else await this.boot("own", change);
  }

  private async boot(shown: Shown = "own", prepare?: (guest: Guest) => void): Promise<Guest> {
    if (this.guest) return this.guest;
    await this.passAdmission();
    await this.report(SITUATIONS.scheduling);
    await this.stopAtSpecFault();
    await this.awaitMounts();
    const { metadata, spec } = this.vmi;
    const access = readAccess(
      await this.readUserData(),
      spec.volumes?.some((volume) => volume.cloudInitConfigDrive) ?? false,
    );
    const interfaces = this.nics.map(({ name }, i) => ({ name, podInterfaceName: `eth${i}` }));
    await this.report({ ...SITUATIONS.scheduled, interfaces }, { labels: { "kubevirt.io/nodeName": "sandbox" } });
    const home = join(this.node.folder, metadata.uid);
    const guest = (this.guest = new Guest({
      ...access,
      hostname: spec.hostname ?? metadata.name,
      home,
      path: this.node.path,
    }));
    prepare?.(guest);
    await this.takeAddresses(guest);
    const annotations = {
      "kubevirt.io/latest-observed-api-version": "v1",
      "kubevirt.io/storage-observed-api-version": "v1",
    };
    await this.report({ ...SITUATIONS.running, interfaces: this.interfaces(shown, false) }, { annotations });
    return guest;
  }

  /** The real API server judges the launcher pod, by the namespace's LimitRange, quota and Pod Security level. */
  private async passAdmission(): Promise<void> {
    for (let tries = 0; ; tries++) {
      const changed = new Promise<void>((resolve) => (this.wake = resolve));
      const refusal = await this.pod.refusal(this.ended.signal);
      if (!refusal) return;
      // KubeVirt keeps the first message.
      if (tries === 0) await this.report(podRefusal(refusal));
      await Promise.race([changed, sleep(REFUSAL_PAUSE_MS, undefined, { ref: false })]);
    }
  }

  /** Some specs never start, whatever the script says. Only an edit helps. */
  private async stopAtSpecFault(): Promise<void> {
    const { domain, volumes = [] } = this.vmi.spec;
    if (amount(domain.resources?.requests?.memory ?? domain.memory?.guest) > NODE_MEMORY) {
      await this.stayUnscheduled("tooLarge");
    } else if (volumes.some(({ containerDisk }) => containerDisk?.image.includes("unpullable"))) {
      await this.perform("pull-error");
    } else return;
    for (;;) await this.pause(3600);
  }

  /** Only the launcher pod's events tell of a missing ConfigMap or Secret. */
  private async awaitMounts(): Promise<void> {
    const failure = await mountFailure(this.node.client, this.vmi);
    if (!failure) return;
    await this.report({ activePods: await this.pod.create() });
    await this.pod.warn("FailedMount", failure);
    while (await mountFailure(this.node.client, this.vmi)) await this.pause(0.5);
  }

  private async stayUnscheduled(why: keyof typeof SCHEDULER_MESSAGES): Promise<void> {
    const activePods = await this.pod.create();
    await this.pod.failScheduling(SCHEDULER_MESSAGES[why]);
    await this.report({ ...SITUATIONS[why], activePods });
  }

  /** Without its Secret the launcher pod cannot mount the volume, and the VMI says nothing about it. */
  private async readUserData(): Promise<string> {
    const volume = this.vmi.spec.volumes?.find((it) => it.cloudInitNoCloud ?? it.cloudInitConfigDrive);
    const { secretRef, userData, userDataBase64 } = volume?.cloudInitNoCloud ?? volume?.cloudInitConfigDrive ?? {};
    const path = `${collectionPath("v1", "secrets", this.vmi.metadata.namespace)}/${secretRef?.name}`;
    const read = (): Promise<{ data?: Record<string, string> } | undefined> => this.node.client.get(path);
    const secret =
      secretRef &&
      (await poll(read, { timeoutSeconds: Infinity, onTimeout: Error, intervalMs: 500, signal: this.ended.signal }));
    const base64 = secret?.data?.userdata ?? secret?.data?.userData ?? userDataBase64 ?? "";
    return userData ?? Buffer.from(base64, "base64").toString();
  }

  private async takeAddresses(guest: Guest): Promise<void> {
    this.addresses = this.nics.map(() => this.node.nextAddress());
    await guest.listen(this.addresses, this.node.sshPort);
    if (this.ended.signal.aborted) guest.close();
  }

  private async show(shown: Shown): Promise<void> {
    await this.boot();
    await this.report({ interfaces: this.interfaces(shown, true) });
  }

  private interfaces(shown: Shown, hasAgent: boolean): object[] {
    const entries = this.nics.map((nic, i) => {
      const address = this.addresses[i]!;
      // An IPv4-mapped address is the one kind of IPv6 address that leads to 127.x without root.
      const own = this.isDualStack ? [address, `::ffff:${address}`] : [address];
      const linkLocal = nic.masquerade ? [] : [LINK_LOCAL];
      const addresses = {
        own: hasAgent ? [...own, ...linkLocal] : own,
        none: linkLocal,
        masquerade: [MASQUERADE_GUEST],
        shared: [SHARED_ADDRESS],
      };
      const isPod = this.vmi.spec.networks?.some(({ name, pod }) => name === nic.name && pod);
      return { isPod, status: nicStatus(nic, i, addresses[shown], hasAgent) };
    });
    const podFirst = entries.sort((a, b) => Number(b.isPod) - Number(a.isPod)).map(({ status }) => status);
    return hasAgent ? [...podFirst, GUEST_ONLY_DEVICE] : podFirst;
  }

  private async report(status: object, metadata: object = {}): Promise<void> {
    const { phase } = status as { phase?: string };
    if (phase && !this.phases.has(phase)) this.phases.set(phase, new Date().toISOString().replace(/\.\d+/, ""));
    const phaseTransitionTimestamps = [...this.phases].map(([name, time]) => ({
      phase: name,
      phaseTransitionTimestamp: time,
    }));
    // With the uid, the patch cannot land on a successor of the same name.
    const body = {
      metadata: { ...metadata, uid: this.vmi.metadata.uid },
      status: { ...status, phaseTransitionTimestamps },
    };
    await this.node.client.request("PATCH", this.url, { body, signal: this.ended.signal, tolerate: [404, 409] });
  }

  private pause(seconds: number): Promise<void> {
    return sleep(seconds * 1000, undefined, { signal: this.ended.signal });
  }
}
