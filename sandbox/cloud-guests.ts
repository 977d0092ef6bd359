import { createServer, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { messageOf } from "../lib/errors";
import type { Env } from "../lib/process";
import { parseCloudScript, type Cloud, type CloudStep } from "./cloud-script";
import { isGuestAddress } from "./guest-network";
import { readAccess } from "./kubevirt/boot-data";
import { Guest } from "./kubevirt/guest";
import { listenOnLoopback } from "./ports";

/** The variable that holds the address of the control server. */
const GUESTS_URL = "MUSTER_SANDBOX_GUESTS_URL";

/** A VM as its tags name it. */
export interface VmName {
  cloud: Cloud;
  fleet?: string;
  host?: string;
}

export interface GuestVm extends VmName {
  /** The cloud's id of it. */
  id: string;
  /** As the guest would read it, decoded from base64. */
  userData: Buffer;
  /** Has the cloud delete the VM, as if someone else had. */
  vanish(): Promise<unknown>;
  /** Has the cloud see that the guest has powered off. */
  powerOff(): Promise<unknown>;
}

export type Refusal = "noCapacity" | "overQuota";

interface Running {
  vm: GuestVm;
  guest: Guest;
  addresses: string[];
  isBooted: boolean;
  log: string[];
  halted: AbortController;
  /** Changes to its listeners, one after another. */
  queue: Promise<void>;
}

/**
 * The guests of every cloud's VMs. Each answers SSH on loopback with the keys in its own user data, and plays the script
 * for its host. Scripts are kept under `CLOUD:HOST` or `CLOUD:FLEET/HOST`, where HOST may be `all`.
 */
export class CloudGuests {
  private readonly running = new Map<string, Running>();
  private readonly scripts: Map<string, string>;
  private readonly server = createServer((request, response) => {
    this.control(request).then(
      (answer) => response.end(answer),
      (error) => response.writeHead(400).end(messageOf(error)),
    );
  });
  private sshPort = 0;
  private count = 0;

  constructor(
    private readonly folder: string,
    private readonly env: Env,
    scripts: Record<string, string> = {},
  ) {
    this.scripts = new Map(Object.entries(scripts));
  }

  /** Returns the variables that point a command at these guests. */
  async start(sshPort: number): Promise<Env> {
    this.sshPort = sshPort;
    return { [GUESTS_URL]: `http://127.0.0.1:${await listenOnLoopback(this.server)}`, MUSTER_SSH_ALLOW: "127.0.0.0/8" };
  }

  stop(): void {
    this.server.close().closeAllConnections();
    for (const id of this.running.keys()) this.remove(id);
  }

  /** A cloud asks this before it makes a VM, and then refuses in its own words. */
  refusalOf(vm: VmName): Refusal | undefined {
    const steps = this.scriptOf(vm);
    return steps.includes("unschedulable") ? "noCapacity" : steps.includes("over-quota") ? "overQuota" : undefined;
  }

  /**
   * Has the VM's guest answer at these addresses, but for any outside 127.1.0.0 to 127.255.255.255. The first call for
   * an id boots it, and later ones only change its addresses.
   */
  async run(vm: GuestVm, addresses: string[]): Promise<void> {
    const known = this.running.get(vm.id);
    const running = known ?? this.create(vm);
    const usable = addresses.filter(isGuestAddress);
    if (known && usable.join() === known.addresses.join()) return;
    running.addresses = usable;
    if (known) return this.listen(known);
    const steps = this.scriptOf(vm);
    const isBootScripted = steps.includes("boot") || steps.includes("stall");
    if (!isBootScripted) await this.perform(running, ["boot"]);
    this.perform(running, steps).catch((error) => running.halted.signal.aborted || console.error(error));
  }

  /** The guest answers again, with the same home folder, after a reboot or a start. */
  async reboot(id: string): Promise<void> {
    const running = this.running.get(id);
    if (running) await this.perform(running, ["boot"]);
  }

  /** The VM is stopped. `reboot` starts it again. */
  async powerOff(id: string): Promise<void> {
    const running = this.running.get(id);
    if (running) await this.listen(Object.assign(running, { isBooted: false }));
  }

  /** The VM is deleted. */
  remove(id: string): void {
    const running = this.running.get(id);
    this.running.delete(id);
    running?.halted.abort();
    running?.guest.close();
  }

  /** The ids of a cloud's VMs that have a guest. */
  ids(cloud: Cloud): string[] {
    return [...this.running.values()].flatMap(({ vm }) => (vm.cloud === cloud ? vm.id : []));
  }

  consoleLog(id: string): string {
    return this.running.get(id)?.log.join("") ?? "";
  }

  private create(vm: GuestVm): Running {
    const isPacked = vm.userData[0] === 0x1f && vm.userData[1] === 0x8b;
    const access = readAccess((isPacked ? gunzipSync(vm.userData) : vm.userData).toString(), true);
    const home = join(this.folder, `${vm.cloud}-${++this.count}`);
    const guest = new Guest({ ...access, hostname: vm.host ?? vm.id, home, path: this.env.PATH ?? "" });
    const halted = new AbortController();
    const running = { vm, guest, addresses: [], isBooted: false, log: [], halted, queue: Promise.resolve() };
    this.running.set(vm.id, running);
    return running;
  }

  private scriptOf({ cloud, fleet, host }: VmName): CloudStep[] {
    const keys = [`${fleet}/${host}`, `${fleet}/all`, host, "all"];
    const script = keys.map((key) => this.scripts.get(`${cloud}:${key}`)).find(Boolean);
    return script ? parseCloudScript(script) : [];
  }

  private listen(running: Running): Promise<void> {
    const change = async (): Promise<void> => {
      await running.guest.listen(running.isBooted ? running.addresses : [], this.sshPort);
      if (running.halted.signal.aborted) running.guest.close();
    };
    return (running.queue = running.queue.then(change, change));
  }

  private async perform(running: Running, steps: CloudStep[]): Promise<void> {
    const { vm, guest, halted, log } = running;
    for (const step of steps) {
      if (halted.signal.aborted || step === "stall") return;
      if (typeof step === "number") await sleep(step * 1000, undefined, { signal: halted.signal });
      else if (step === "refuse-login" || step === "accept-login") guest.refusesLogins = step === "refuse-login";
      else if (step === "wrong-host-key") guest.forgetHostKey();
      else if (step === "boot") {
        log.push(`The sandbox's guest has booted.\n\n${vm.host ?? vm.id} login: \n`);
        await this.listen(Object.assign(running, { isBooted: true }));
      } else if (step === "power-off") {
        await this.powerOff(vm.id);
        await vm.powerOff();
      } else if (step === "vanish") {
        await vm.vanish();
        this.remove(vm.id);
      }
    }
  }

  /** Each takes `cloud`, `fleet` and `host` in its query. `script` and `play` take steps as their body. */
  private async control(request: IncomingMessage): Promise<string> {
    const { pathname, searchParams } = new URL(request.url!, "http://127.0.0.1");
    const name = Object.fromEntries(searchParams) as unknown as VmName;
    const { cloud, fleet, host = "all" } = name;
    const steps = await text(request);
    if (pathname === "/refusal") return this.refusalOf(name) ?? "";
    if (pathname === "/script") {
      if (steps) parseCloudScript(steps);
      this.scripts.set(`${cloud}:${fleet ? `${fleet}/` : ""}${host}`, steps);
      return "";
    }
    const fitting = [...this.running.values()].filter(
      ({ vm }) => vm.cloud === cloud && (fleet ?? vm.fleet) === vm.fleet && [vm.host, "all"].includes(host),
    );
    if (pathname === "/vms")
      return JSON.stringify(fitting.map(({ vm, addresses }) => ({ ...vm, userData: undefined, addresses })));
    if (pathname !== "/play") throw new Error(`there is no ${pathname}`);
    if (fitting.length === 0) throw new Error(`no VM on ${cloud} is ${host} of the fleet ${fleet}`);
    await Promise.all(fitting.map((running) => this.perform(running, parseCloudScript(steps))));
    return "";
  }
}
