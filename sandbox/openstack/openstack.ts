import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { cacheFolder } from "../../lib/cache-folder";
import { MusterError } from "../../lib/errors";
import { start, type Env, type Started } from "../../lib/process";
import type { CloudGuests } from "../cloud-guests";
import { freePorts, listenOnLoopback } from "../ports";
import { openStackFiles, REGION, type Service } from "./config";
import { seed } from "./seed";
import { Servers } from "./servers";
import { pythonOf, SCRIPTS, Template } from "./template";

const VERSIONS: Record<Service, string> = {
  keystone: "/v3",
  nova: "/v2.1",
  placement: "",
  glance: "/v2",
  neutron: "/v2.0",
};

/** Keystone's tokens last an hour. */
const TOKEN_REUSE_MS = 30 * 60_000;

/**
 * Real OpenStack services from Debian's packages, on loopback, with their data in one folder. With `guests` there are
 * five, and servers run. Without, there are only Keystone and Nova's API, which is enough for flavors.
 */
export class OpenStack {
  readonly urls: Record<Service, string> = { keystone: "", nova: "", placement: "", glance: "", neutron: "" };
  password = "";
  private process?: Started;
  private login?: { token: Promise<string>; at: number };
  private readonly servers?: Servers;
  private isRelayOpen = true;
  private readonly relayed = new Set<Socket>();
  private readonly relay = createServer((socket) => {
    if (!this.isRelayOpen) return void socket.destroy();
    this.relayed.add(socket.on("close", () => this.relayed.delete(socket)));
    const onward = connect({ port: Number(new URL(this.urls.keystone).port), host: "127.0.0.1", noDelay: true });
    pipeline(socket.setNoDelay(), onward, socket, () => undefined);
  });

  constructor(
    private readonly folder: string,
    private readonly env: Env = process.env,
    guests?: CloudGuests,
  ) {
    this.servers = guests && new Servers(guests, this.request.bind(this));
  }

  /** While this is false Nova cannot check a new token, and answers 503 as it does in a cloud that is starting. */
  set novaReachesKeystone(isOpen: boolean) {
    this.isRelayOpen = isOpen;
    // Nova keeps its connections open.
    if (!isOpen) for (const socket of this.relayed) socket.destroy();
  }

  /** The administrator's entry for a clouds.yaml. */
  get cloud(): object {
    const auth = { auth_url: this.urls.keystone, username: "admin", password: this.password, project_name: "admin" };
    return { auth: { ...auth, user_domain_name: "Default", project_domain_name: "Default" }, region_name: REGION };
  }

  async start(signal?: AbortSignal): Promise<void> {
    const services: Service[] = this.servers ? (Object.keys(VERSIONS) as Service[]) : ["keystone", "nova"];
    const template = await Template.of(services, this.env);
    const data = join(this.folder, "data");
    mkdirSync(data, { recursive: true, mode: 0o700 });
    const isNew = !template.copyTo(data);
    if (isNew) writeFileSync(join(data, "password"), randomBytes(16).toString("hex"), { mode: 0o600 });
    this.password = readFileSync(join(data, "password"), "utf8");

    const running = await this.launch(services, isNew);
    const ready = async (): Promise<void> => {
      await once(running.child.stdout, "data", { signal });
      running.child.stdout.resume();
      await Promise.all(services.map((name) => answers(this.urls[name], signal)));
      if (isNew && this.servers) await seed(this.request.bind(this));
    };
    const isUp = await Promise.race([ready().then(() => true), once(running.child, "exit")]).catch((error) => {
      // A service that fails also drops the request that waits for it, and its own words say more.
      if (error instanceof MusterError || signal?.aborted) throw error;
    });
    if (isUp !== true) {
      await running.stop();
      throw new MusterError(`The sandbox's OpenStack did not start:\n${running.errorTail()}`);
    }
    if (isNew) template.saveFrom(data);
  }

  async stop(): Promise<void> {
    this.relay.close();
    this.servers?.stop();
    await this.process?.stop();
  }

  /** A call as the administrator. A buffer is sent as it is, and any other body as JSON. */
  async request<T>(service: Service, method: string, path: string, body?: object): Promise<T> {
    if (!this.login || Date.now() - this.login.at > TOKEN_REUSE_MS)
      this.login = { token: this.logIn(), at: Date.now() };
    const response = await send(this.urls[service] + VERSIONS[service] + path, method, body, await this.login.token);
    return JSON.parse((await response.text()) || "{}") as T;
  }

  private async logIn(): Promise<string> {
    const domain = { id: "default" };
    const identity = { methods: ["password"], password: { user: { name: "admin", domain, password: this.password } } };
    const auth = { identity, scope: { project: { name: "admin", domain } } };
    const response = await send(`${this.urls.keystone}/v3/auth/tokens`, "POST", { auth });
    await response.body?.cancel();
    return response.headers.get("x-subject-token")!;
  }

  private async launch(services: Service[], isNew: boolean): Promise<Started> {
    const { folder, password, urls } = this;
    const internalUrl = `http://127.0.0.1:${await listenOnLoopback(this.relay)}/v3`;
    // A bare environment: no proxy, and no other cloud's settings.
    const env: Env = {
      HOME: folder,
      PYTHONDONTWRITEBYTECODE: "1",
      // Python's list of the installed plugins is kept there.
      XDG_CACHE_HOME: join(cacheFolder(this.env), "openstack"),
      OS_KEYSTONE_CONFIG_DIR: folder,
      OS_PLACEMENT_CONFIG_DIR: folder,
      OS_GLANCE_CONFIG_DIR: folder,
      OS_BOOTSTRAP_PASSWORD: password,
      // Importing eventlet's resolver takes long, and no name is looked up.
      EVENTLET_NO_GREENDNS: "yes",
      // launch.py has done it.
      OS_NOVA_DISABLE_EVENTLET_PATCHING: "yes",
      SANDBOX_HOOKS_URL: await this.servers?.start(),
    };
    const ports = await freePorts(services.length);
    for (const [i, name] of services.entries()) urls[name] = `http://127.0.0.1:${ports[i]}`;
    const files = openStackFiles({ folder, password, internalUrl, urls });
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text, { mode: 0o600 });
    const args = [isNew ? "migrate" : "serve", ...services.map((name, i) => `${name}=${ports[i]}`)];
    return (this.process = start(pythonOf(this.env), [join(SCRIPTS, "launch.py"), ...args], { cwd: folder, env }));
  }
}

/** The port is open from the start, so the request waits until the service is ready. */
async function answers(url: string, signal?: AbortSignal): Promise<void> {
  await (await fetch(url, { redirect: "manual", signal })).body?.cancel();
}

async function send(url: string, method: string, body?: object, token?: string): Promise<Response> {
  const isRaw = Buffer.isBuffer(body);
  const headers = {
    "content-type": isRaw ? "application/octet-stream" : "application/json",
    "openstack-api-version": "compute 2.61",
    ...(token && { "x-auth-token": token }),
  };
  const response = await fetch(url, { method, headers, body: isRaw ? new Uint8Array(body) : JSON.stringify(body) });
  if (!response.ok) throw new MusterError(`${method} ${url} answered ${response.status}: ${await response.text()}`);
  return response;
}
