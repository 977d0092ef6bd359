import { existsSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { messageOf } from "../../../../lib/errors";
import { readFleet, vmFolder } from "../store";
import { readLine, SOCKET, writeLine, type Reply, type Request } from "./protocol";
import { Switch } from "./switch";
import { Vm } from "./vm";

const LOOK_MS = 2000;

/**
 * The one process that a fleet has beside its QEMUs. It is their parent, their switch and the way to their consoles. It
 * runs in the fleet's folder, and ends when no VM is left.
 */
export class Supervisor {
  private readonly vms = new Map<string, Vm>();
  private readonly network = new Switch();
  private readonly server = createServer((client) => void this.serve(client));
  private clients = 0;
  private wasIdle = false;

  constructor(private readonly folder: string) {}

  run(): void {
    // The path is relative, since that of a socket may have only about 100 bytes.
    rmSync(SOCKET, { force: true });
    this.server.listen(SOCKET);
    setInterval(() => this.look(), LOOK_MS);
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => void this.end());
  }

  private look(): void {
    const isIdle = this.clients === 0 && Object.keys(this.states()).length === 0;
    // Without its socket, nobody could ever stop these VMs.
    if ((isIdle && this.wasIdle) || !existsSync(SOCKET)) void this.end();
    this.wasIdle = isIdle;
  }

  private async serve(client: Socket): Promise<void> {
    this.clients++;
    this.wasIdle = false;
    client.on("error", () => undefined).on("close", () => this.clients--);
    const line = await readLine(client);
    if (line === undefined) return;
    const reply = (error?: string): void => writeLine(client, { error, vms: this.states() } satisfies Reply);
    try {
      await this.answer(JSON.parse(line) as Request, client, reply);
    } catch (error) {
      reply(messageOf(error));
    }
    client.resume();
  }

  private async answer(request: Request, client: Socket, reply: () => void): Promise<void> {
    switch (request.verb) {
      case "list":
        break;
      case "start":
        await this.vm(request.instance).start(request.preferredPort);
        break;
      case "stop":
        await this.vm(request.instance).stop();
        break;
      case "restart":
        await this.vm(request.instance).restart(request.force, request.timeoutSeconds);
        break;
      case "console":
        if (!this.vm(request.instance).state) throw new Error("it is not running");
        this.vm(request.instance).attach(client);
        break;
      case "tether":
        if (client.destroyed) return this.abandon();
        client.on("close", () => void this.abandon());
        break;
      case "quit":
        // The client takes the end of its connection for the reply.
        return this.end();
      default:
        throw new Error("an earlier version of muster runs this fleet, and cannot do that");
    }
    reply();
  }

  private vm(instance: string): Vm {
    if (!this.vms.has(instance)) this.vms.set(instance, new Vm(vmFolder(this.folder, instance), this.network));
    return this.vms.get(instance)!;
  }

  private states(): Reply["vms"] {
    return Object.fromEntries([...this.vms].flatMap(([instance, { state }]) => (state ? [[instance, state]] : [])));
  }

  /** The `run` that brought the fleet up has ended without removing it. */
  private async abandon(): Promise<void> {
    if (!readFleet(this.folder)?.keptUntil)
      await this.end(() => rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 }));
  }

  private async end(lastly?: () => void): Promise<void> {
    await Promise.all([...this.vms.values()].map((vm) => vm.stop()));
    this.server.close();
    lastly?.();
    process.exit(0);
  }
}
