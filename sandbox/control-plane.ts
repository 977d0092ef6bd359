import { generateKeyPairSync, randomBytes } from "node:crypto";
import { createWriteStream, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, MusterError } from "../lib/errors";
import { KubeClient } from "../lib/kube/client";
import { poll } from "../lib/poll";
import { start, type Env, type Started } from "../lib/process";
import { freePorts } from "./ports";

export const NAMESPACE = "ci";

/** Each account's user name and group. */
export const ACCOUNTS = {
  admin: ["admin", "system:masters"],
  job: ["ci-job", "ci-jobs"],
  kubevirt: ["system:serviceaccount:kubevirt:kubevirt-controller", "system:masters"],
} as const;

export type Account = keyof typeof ACCOUNTS;

const STARTUP_SECONDS = 120;

/** Real etcd, kube-apiserver and garbage collector, on loopback, with their data in one folder. */
export class ControlPlane {
  private readonly servers: Started[] = [];
  private apiServer?: Started;
  private apiServerFlags = {};
  private crash?: MusterError;

  constructor(
    private readonly folder: string,
    private readonly env: Env,
  ) {}

  kubeconfig(account: Account): string {
    return join(this.folder, `${account}.kubeconfig`);
  }

  client(account: Account): KubeClient {
    return KubeClient.connect({ kubeconfig: this.kubeconfig(account) }, {});
  }

  /** The API server's own certificate. It names 127.0.0.1, so it serves other loopback servers too. */
  tls(): { cert: string; key: string } {
    const read = (ending: string): string => readFileSync(join(this.folder, "certs", `apiserver.${ending}`), "utf8");
    return { cert: read("crt"), key: read("key") };
  }

  async startApiServer(signal?: AbortSignal): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.tryApiServer(signal);
      } catch (error) {
        if (attempt === 3 || !messageOf(error).includes("address already in use")) throw error;
        await this.stop();
        rmSync(this.folder, { recursive: true });
      }
    }
  }

  /** Kills the API server, and starts it again on the same data and port. */
  async restartApiServer(): Promise<void> {
    await this.apiServer?.stop();
    this.crash = undefined;
    await this.runApiServer();
  }

  /** Call it once the CRDs are served: it would take half a minute to notice later ones. */
  startControllers(further: string[] = []): void {
    this.run("kube-controller-manager", {
      kubeconfig: this.kubeconfig("admin"),
      controllers: ["garbage-collector-controller", "namespace-controller", "job-controller", ...further].join(),
      "leader-elect": false,
      "secure-port": 0,
      "kube-api-qps": 200,
      "kube-api-burst": 400,
    });
  }

  /** Waits for something that the servers bring about. A crash ends the wait at once, with the end of the log. */
  until(what: string, isReady: () => Promise<unknown>, signal?: AbortSignal): Promise<unknown> {
    const ask = (): Promise<unknown> => (this.crash ? Promise.reject(this.crash) : isReady().catch(() => false));
    const onTimeout = (): Error =>
      new MusterError(`The sandbox gave up on ${what} after ${STARTUP_SECONDS}s.\n${this.servers.at(-1)?.errorTail()}`);
    return poll(ask, { timeoutSeconds: STARTUP_SECONDS, onTimeout, signal });
  }

  /** The data is thrown away, so the servers get no time to save it. */
  async stop(): Promise<void> {
    await Promise.all(this.servers.splice(0).map((server) => server.stop()));
    this.crash = undefined;
  }

  private async tryApiServer(signal?: AbortSignal): Promise<void> {
    const [clientPort, peerPort, apiPort] = await freePorts(3);
    const [etcd, peer, server] = [
      `http://127.0.0.1:${clientPort}`,
      `http://127.0.0.1:${peerPort}`,
      `https://127.0.0.1:${apiPort}`,
    ];
    this.writeCredentials(server);
    this.run("etcd", {
      "data-dir": "etcd",
      "listen-client-urls": etcd,
      "advertise-client-urls": etcd,
      "listen-peer-urls": peer,
      "initial-advertise-peer-urls": peer,
      "initial-cluster": `default=${peer}`,
    });
    this.apiServerFlags = {
      "etcd-servers": etcd,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": apiPort,
      "endpoint-reconciler-type": "none",
      "cert-dir": "certs",
      "service-cluster-ip-range": "10.96.0.0/16",
      "service-account-key-file": "service-account.key",
      "service-account-signing-key-file": "service-account.key",
      "service-account-issuer": server,
      "token-auth-file": "tokens.csv",
      "authorization-mode": "RBAC",
      // Nova's compute DaemonSet is privileged. No container runs here.
      "allow-privileged": true,
      "disable-admission-plugins": "ServiceAccount",
      // On in OpenShift, and stricter.
      "enable-admission-plugins": "OwnerReferencesPermissionEnforcement",
    };
    await this.runApiServer(signal);
  }

  private async runApiServer(signal?: AbortSignal): Promise<void> {
    this.apiServer = this.run("kube-apiserver", this.apiServerFlags);
    const isReady = async (): Promise<unknown> =>
      existsSync(join(this.folder, "certs", "apiserver.key")) &&
      (await this.client("admin").stream("/readyz", { retrySeconds: 0 }))?.resume();
    await this.until("the API server", isReady, signal);
  }

  private writeCredentials(server: string): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const write = (path: string, text: string): void => writeFileSync(path, text, { mode: 0o600 });
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    write(join(this.folder, "service-account.key"), privateKey.export({ type: "sec1", format: "pem" }).toString());
    const lines = Object.entries(ACCOUNTS).map(([account, [user, group]]) => {
      const token = randomBytes(24).toString("hex");
      const cluster = { server, "certificate-authority": join(this.folder, "certs", "apiserver.crt") };
      const kubeconfig = {
        apiVersion: "v1",
        kind: "Config",
        "current-context": "sandbox",
        contexts: [{ name: "sandbox", context: { cluster: "sandbox", user: account, namespace: NAMESPACE } }],
        clusters: [{ name: "sandbox", cluster }],
        users: [{ name: account, user: { token } }],
      };
      write(this.kubeconfig(account as Account), JSON.stringify(kubeconfig, null, 2));
      return `${token},${user},${account},${group}\n`;
    });
    write(join(this.folder, "tokens.csv"), lines.join(""));
  }

  private run(program: string, flags: Record<string, unknown>): Started {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${String(value)}`);
    // A bare environment: no proxy, and nothing that points at the cluster this may itself be running in.
    const env = { PATH: this.env.PATH, ETCD_UNSAFE_NO_FSYNC: "true", GOGC: "400" };
    const server = start(program, args, { cwd: this.folder, env });
    server.child.stdout.resume();
    server.child.stderr.pipe(createWriteStream(join(this.folder, `${program}.log`)).on("error", () => undefined));
    this.servers.push(server);
    void server.ended.then(() => {
      this.crash ??= new MusterError(
        `The sandbox's ${program} stopped:\n${server.errorTail().split("\n").slice(-8).join("\n")}`,
      );
    });
    return server;
  }
}
