import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { MusterError } from "../../lib/errors";
import { poll } from "../../lib/poll";
import { capture, start, type Env, type Started } from "../../lib/process";
import { freePorts, listenOnLoopback } from "../ports";
import { openStackFiles } from "./config";

type Service = "keystone" | "nova";

/** Debian's packages are installed for this one. */
const PYTHON = "/usr/bin/python3";
const REGION = "RegionOne";

/** Real Keystone and nova-api from Debian's packages, on loopback, with their data in one folder. */
export class OpenStack {
  /** While this is false Nova cannot check a token, and answers 503 as it does in a cloud that is starting. */
  novaReachesKeystone = true;
  readonly urls = { keystone: "", nova: "" };
  readonly password = randomBytes(16).toString("hex");
  private readonly processes: Started[] = [];
  private readonly relay = createServer((socket) => {
    if (!this.novaReachesKeystone) return void socket.destroy();
    pipeline(socket, connect(Number(new URL(this.urls.keystone).port), "127.0.0.1"), socket, () => undefined);
  });

  constructor(private readonly folder: string) {}

  /** The administrator's entry for a clouds.yaml. */
  get cloud(): object {
    const auth = { auth_url: this.urls.keystone, username: "admin", password: this.password, project_name: "admin" };
    return { auth: { ...auth, user_domain_name: "Default", project_domain_name: "Default" }, region_name: REGION };
  }

  async start(signal?: AbortSignal): Promise<void> {
    await capture(PYTHON, ["-c", "import keystone, nova"], { env: {} }).catch(() => {
      throw new MusterError(
        "The sandbox needs Keystone and Nova. On Debian 12: apt-get install --no-install-recommends python3-keystone python3-nova",
      );
    });
    const internalUrl = `http://127.0.0.1:${await listenOnLoopback(this.relay)}/v3`;
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const files = openStackFiles({ folder: this.folder, password: this.password, internalUrl });
    for (const [name, text] of Object.entries(files)) writeFileSync(join(this.folder, name), text);

    const startKeystone = async (): Promise<void> => {
      const owner = [`--keystone-user=${process.getuid!()}`, `--keystone-group=${process.getgid!()}`];
      await this.manage("keystone", ["db_sync"], signal);
      await this.manage("keystone", ["fernet_setup", ...owner], signal);
      const endpoint = [`--bootstrap-region-id=${REGION}`, `--bootstrap-internal-url=${internalUrl}`];
      await this.manage("keystone", ["bootstrap", ...endpoint], signal);
      await this.serve("keystone", signal);
    };
    const startNova = async (): Promise<void> => {
      await this.manage("nova", ["api_db", "sync"], signal);
      await this.manage("nova", ["db", "sync", "--local_cell"], signal);
      await this.serve("nova", signal);
    };
    // Both run to their end, so that neither starts a process after `stop`.
    for (const result of await Promise.allSettled([startKeystone(), startNova()])) {
      if (result.status === "rejected") throw result.reason;
    }
    const { service } = await this.request<{ service: { id: string } }>("keystone", "POST", "/services", {
      service: { type: "compute", name: "nova" },
    });
    await this.request("keystone", "POST", "/endpoints", {
      endpoint: { service_id: service.id, interface: "public", region_id: REGION, url: `${this.urls.nova}/v2.1` },
    });
  }

  async stop(): Promise<void> {
    this.relay.close();
    await Promise.all(this.processes.splice(0).map((it) => it.stop()));
  }

  /** A call as the administrator. */
  async request<T>(service: Service, method: string, path: string, body?: object): Promise<T> {
    const domain = { id: "default" };
    const identity = { methods: ["password"], password: { user: { name: "admin", domain, password: this.password } } };
    const send = async (url: string, verb: string, payload?: object, token: string = ""): Promise<Response> => {
      const headers = { "content-type": "application/json", "openstack-api-version": "compute 2.61" };
      const response = await fetch(url, {
        method: verb,
        headers: { ...headers, ...(token && { "x-auth-token": token }) },
        body: JSON.stringify(payload),
      });
      if (!response.ok) throw new MusterError(`${verb} ${url} answered ${response.status}: ${await response.text()}`);
      return response;
    };
    const auth = { identity, scope: { project: { name: "admin", domain } } };
    const login = await send(`${this.urls.keystone}/v3/auth/tokens`, "POST", { auth });
    await login.body?.cancel();
    const url = `${this.urls[service]}${service === "nova" ? "/v2.1" : "/v3"}${path}`;
    const response = await send(url, method, body, login.headers.get("x-subject-token")!);
    return JSON.parse((await response.text()) || "{}") as T;
  }

  private launch(args: string[]): Started {
    // A bare environment: no proxy, and no other cloud's settings.
    const env: Env = {
      HOME: this.folder,
      OS_KEYSTONE_CONFIG_DIR: this.folder,
      OS_NOVA_CONFIG_DIR: this.folder,
      OS_BOOTSTRAP_PASSWORD: this.password,
    };
    const started = start(PYTHON, ["launch.py", ...args], { cwd: this.folder, env });
    started.child.stdout.resume();
    this.processes.push(started);
    return started;
  }

  private async manage(service: Service, args: string[], signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    const command = this.launch([service, "manage", ...args]);
    if ((await command.ended) === 0) return;
    throw new MusterError(`The sandbox's ${service}-manage ${args[0]} failed:\n${command.errorTail()}`);
  }

  private async serve(service: Service, signal?: AbortSignal): Promise<void> {
    const [port] = await freePorts(1);
    const url = (this.urls[service] = `http://127.0.0.1:${port}`);
    const server = this.launch([service, "serve", String(port)]);
    const failure = (): Error => new MusterError(`The sandbox's ${service} did not start:\n${server.errorTail()}`);
    const answers = (): Promise<boolean> => {
      if (server.child.exitCode !== null) throw failure();
      return fetch(url, { redirect: "manual" }).then(Boolean, () => false);
    };
    await poll(answers, { timeoutSeconds: 180, intervalMs: 250, onTimeout: failure, signal });
  }
}
