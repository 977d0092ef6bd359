import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { messageOf } from "../../lib/errors";
import { poll } from "../../lib/poll";
import type { CloudGuests, GuestVm, VmName } from "../cloud-guests";
import { listenOnLoopback } from "../ports";
import type { Request } from "./seed";

interface Described {
  name: string;
  metadata: Record<string, string>;
}

/** What python/hooks.py sends. `ports` has each port's fixed addresses, by its id. */
type Hook =
  | ({ event: "refusal" } & Described)
  | ({ event: "spawn"; id: string; ports: Record<string, string[]>; userData: string | null } & Described)
  | { event: "destroy" | "power-off" | "power-on" | "console"; id: string }
  | { event: "floating-ip"; address: string; port: string | null };

interface Server {
  vm: GuestVm;
  ports: Record<string, string[]>;
}

function nameOf({ name, metadata }: Described): VmName {
  return { cloud: "openstack", fleet: metadata["muster-fleet"], host: metadata["muster-host"] ?? name };
}

/** Gives each of Nova's servers a guest, at its fixed addresses and at the floating IPs of its ports. */
export class Servers {
  private readonly servers = new Map<string, Server>();
  /** From a floating IP to its port's id. */
  private readonly floating = new Map<string, string | null>();
  /** A guest runs commands as this user, so nobody else on the machine may be able to ask for one. */
  private readonly secretPath = `/${randomUUID()}`;
  private readonly listener = createServer((incoming, response) => {
    if (incoming.url !== this.secretPath) return void response.writeHead(404).end();
    json(incoming)
      .then((hook) => this.handle(hook as Hook))
      .then(
        (answer) => response.end(JSON.stringify(answer ?? null)),
        (error) => response.writeHead(500).end(messageOf(error)),
      );
  });

  constructor(
    private readonly guests: CloudGuests,
    private readonly request: Request,
  ) {}

  /** Returns the URL for the hooks. */
  async start(): Promise<string> {
    return `http://127.0.0.1:${await listenOnLoopback(this.listener)}${this.secretPath}`;
  }

  stop(): void {
    this.listener.close().closeAllConnections();
  }

  private async handle(hook: Hook): Promise<unknown> {
    switch (hook.event) {
      case "refusal":
        return this.guests.refusalOf(nameOf(hook));
      case "spawn": {
        const path = `/servers/${hook.id}`;
        const vm: GuestVm = {
          ...nameOf(hook),
          id: hook.id,
          userData: Buffer.from(hook.userData ?? "", "base64"),
          vanish: () => this.request("nova", "DELETE", path),
          powerOff: () => this.stopServer(path),
        };
        const server = { vm, ports: hook.ports };
        this.servers.set(hook.id, server);
        return this.listen(server);
      }
      case "floating-ip": {
        const ports = [this.floating.get(hook.address), hook.port];
        this.floating.set(hook.address, hook.port);
        for (const port of ports) {
          const server = port && [...this.servers.values()].find((it) => port in it.ports);
          if (server) await this.listen(server);
        }
        return undefined;
      }
      case "destroy":
        this.servers.delete(hook.id);
        return this.guests.remove(hook.id);
      case "power-off":
        return this.guests.powerOff(hook.id);
      case "power-on":
        return this.guests.reboot(hook.id);
      case "console":
        return this.guests.consoleLog(hook.id);
    }
  }

  private listen({ vm, ports }: Server): Promise<void> {
    const floating = [...this.floating].flatMap(([address, port]) => (port && port in ports ? address : []));
    return this.guests.run(vm, [...Object.values(ports).flat(), ...floating]);
  }

  /** Nova stops no server that it is still building. */
  private async stopServer(path: string): Promise<void> {
    const isBuilt = async (): Promise<boolean> =>
      (await this.request<{ server: { status: string } }>("nova", "GET", path)).server.status !== "BUILD";
    await poll(isBuilt, { timeoutSeconds: 60, intervalMs: 500, onTimeout: () => new Error(`${path} is not built`) });
    await this.request("nova", "POST", `${path}/action`, { "os-stop": null });
  }
}
