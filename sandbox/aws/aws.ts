import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { messageOf, MusterError } from "../../lib/errors";
import { findOnPath, PACKAGE_ROOT } from "../../lib/files";
import { start, type Env, type Started } from "../../lib/process";
import type { CloudGuests } from "../cloud-guests";
import { listenOnLoopback } from "../ports";
import { REQUEST_LOG } from "./requests";

/** What guests.py says of an instance. Only a question about its state has all of it. */
interface Instance {
  id: string;
  account: string;
  region: string;
  fleet?: string;
  host?: string;
  state: "running" | "stopped" | "terminated";
  addresses: string[];
  /** In base64. */
  userData: string;
}

/** moto on loopback, whose fleet VMs have guests. */
export class AwsSandbox {
  url = "";
  private moto?: Started;
  private readonly stopped = new Set<string>();
  private readonly server = createServer((request, response) => {
    this.answerMoto(request).then(
      (answer) => response.end(answer),
      (error) => response.writeHead(500).end(messageOf(error)),
    );
  });

  constructor(
    private readonly folder: string,
    private readonly guests: CloudGuests,
  ) {}

  /** Returns the variables that point a command here. */
  async start(sshPort: number, env: Env): Promise<Env> {
    const python = findOnPath("moto-python", env.PATH);
    if (!python) throw new MusterError("The sandbox needs moto. Run: muster toolchain sandbox-aws");
    const log = join(this.folder, "requests.jsonl");
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(log, "");
    // A bare environment: no proxy, and no account's settings.
    const own = {
      HOME: this.folder,
      AWS_EC2_METADATA_DISABLED: "true",
      MOTO_EC2_ENABLE_INSTANCE_TYPE_VALIDATION: "true",
      MOTO_ENABLE_AMI_VALIDATION: "true",
      REQUEST_LOG: log,
      SANDBOX_PORT: String(await listenOnLoopback(this.server)),
      SSH_PORT: String(sshPort),
    };
    const moto = (this.moto = start(python, ["-B", join(PACKAGE_ROOT, "sandbox", "aws", "serve.py")], { env: own }));
    const ended = moto.ended.then(() => []);
    const [port] = (await Promise.race([once(createInterface(moto.child.stdout), "line"), ended])) as string[];
    if (!port) throw new MusterError(`The sandbox's moto did not start:\n${moto.errorTail()}`);
    this.url = `http://127.0.0.1:${port}`;
    return {
      AWS_ENDPOINT_URL: this.url,
      AWS_REGION: "us-east-1",
      AWS_DEFAULT_REGION: "us-east-1",
      AWS_ACCESS_KEY_ID: "sandbox",
      AWS_SECRET_ACCESS_KEY: "sandbox-secret-key",
      [REQUEST_LOG]: log,
    };
  }

  async stop(): Promise<void> {
    this.server.close().closeAllConnections();
    await this.moto?.stop();
  }

  private async answerMoto(request: IncomingMessage): Promise<string> {
    const instance = (await json(request)) as Instance;
    const { id, fleet, host } = instance;
    if (request.url === "/refusal") return this.guests.refusalOf({ cloud: "aws", fleet, host }) ?? "";
    if (request.url === "/console") return this.guests.consoleLog(id);
    await (request.url === "/reboot" ? this.guests.reboot(id) : this.follow(instance));
    return "";
  }

  private async follow({ id, account, region, fleet, host, state, addresses, userData }: Instance): Promise<void> {
    if (state === "terminated") return this.guests.remove(id);
    if (state === "stopped") {
      this.stopped.add(id);
      return this.guests.powerOff(id);
    }
    const end = (how: string) => async (): Promise<string> => {
      const body = JSON.stringify({ id, account, region, how });
      return (await fetch(`${this.url}/_sandbox/end`, { method: "POST", body })).text();
    };
    const events = { vanish: end("vanish"), powerOff: end("power-off") };
    await this.guests.run(
      { cloud: "aws", id, fleet, host, userData: Buffer.from(userData, "base64"), ...events },
      addresses,
    );
    if (this.stopped.delete(id)) await this.guests.reboot(id);
  }
}
