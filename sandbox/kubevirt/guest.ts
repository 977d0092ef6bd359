import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, type Server as TcpServer, type Socket } from "node:net";
import { delimiter, join } from "node:path";
import { Server, utils, type AuthContext, type Connection, type ServerChannel } from "ssh2";
import { findOnPath } from "../../lib/files";
import { shellQuote, start, type Env } from "../../lib/process";
import type { GuestAccess } from "./boot-data";

export interface GuestOptions extends GuestAccess {
  hostname: string;
  home: string;
  path: string;
}

/** Skips sudo's options and runs the command as it is: nothing in a guest may gain rights on this machine. */
const SUDO = `#!/bin/sh
while [ $# -gt 0 ]; do case $1 in -u|-g|-p) shift 2 ;; -*) shift ;; *) break ;; esac; done
exec "$@"
`;

/** What Ansible must be told about the guests: they have no SFTP, and their Python is this machine's. */
export function ansibleEnv(env: Env): Env {
  return {
    ANSIBLE_SSH_TRANSFER_METHOD: "piped",
    ANSIBLE_PYTHON_INTERPRETER: env.ANSIBLE_PYTHON_INTERPRETER ?? findOnPath("python3", `/usr/bin:${env.PATH}`),
  };
}

/** The SSH server of one VM. Its commands run on this machine, as this user, in a home folder of their own. */
export class Guest {
  refusesLogins = false;
  private ssh: Server;
  private readonly listeners: TcpServer[] = [];
  private readonly sockets = new Set<Socket>();

  constructor(private readonly options: GuestOptions) {
    const bin = join(options.home, ".bin");
    mkdirSync(bin, { recursive: true });
    writeFileSync(join(bin, "hostname"), `#!/bin/sh\necho ${shellQuote(options.hostname)}\n`, { mode: 0o755 });
    writeFileSync(join(bin, "sudo"), SUDO, { mode: 0o755 });
    // No user data is run here, so there is nothing to wait for.
    writeFileSync(join(bin, "cloud-init"), "#!/bin/sh\necho status: done\n", { mode: 0o755 });
    // What the installer puts on a bootstrap machine. It is called with --id and a name.
    const gather = '#!/bin/sh\nhostname >hostname.txt && tar -czf "log-bundle-$2.tar.gz" hostname.txt\n';
    writeFileSync(join(bin, "installer-gather.sh"), gather, { mode: 0o755 });
    this.ssh = this.serverWith(options.hostKeys);
  }

  /** From now on it answers with a key that nobody has pinned. */
  forgetHostKey(): void {
    this.ssh = this.serverWith([]);
  }

  /** Answers at these addresses, and no longer at earlier ones. */
  async listen(addresses: string[], port: number): Promise<void> {
    this.close();
    for (const address of addresses) {
      const listener = createServer({ noDelay: true }, (socket) => {
        this.sockets.add(socket.on("close", () => this.sockets.delete(socket)));
        this.ssh.injectSocket(socket);
      });
      this.listeners.push(listener);
      await once(listener.listen(port, address), "listening");
    }
  }

  close(): void {
    for (const listener of this.listeners.splice(0)) listener.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private serverWith(given: string[]): Server {
    const isSound = (key: string): boolean => !(utils.parseKey(key) instanceof Error);
    let hostKeys = given.filter(isSound);
    // In a loop, since ssh2 gets one new key in 200 wrong.
    while (hostKeys.length === 0) hostKeys = [utils.generateKeyPairSync("ed25519").private].filter(isSound);
    return new Server({ hostKeys }, (connection) => this.serve(connection));
  }

  private serve(connection: Connection): void {
    let user = "";
    connection.on("error", () => undefined);
    connection.on("authentication", (attempt) => {
      user = attempt.username;
      if (!this.refusesLogins && this.isAuthorized(attempt)) attempt.accept();
      else attempt.reject(["publickey"]);
    });
    connection.on("session", (acceptSession) => {
      const session = acceptSession();
      session.on("pty", (accept) => accept?.());
      session.on("shell", (accept) => this.execute(accept(), user, "exec /bin/sh"));
      session.on("exec", (accept, _reject, { command }) => this.execute(accept(), user, command));
    });
  }

  private isAuthorized(attempt: AuthContext): boolean {
    if (attempt.method !== "publickey") return false;
    return (this.options.authorizedKeys.get(attempt.username) ?? []).some((line) => {
      const key = utils.parseKey(line);
      if (key instanceof Error || !key.getPublicSSH().equals(attempt.key.data)) return false;
      // A client first asks, without a signature, whether the key would do.
      return !attempt.signature || key.verify(attempt.blob!, attempt.signature, attempt.hashAlgo) === true;
    });
  }

  private execute(channel: ServerChannel, user: string, command: string): void {
    const { home, path } = this.options;
    const env = {
      HOME: home,
      USER: user,
      LANG: "C.UTF-8",
      PATH: [join(home, ".bin"), "/usr/bin", "/bin", path].join(delimiter),
    };
    // This machine does not know the guest's user, or worse, has one of that name.
    const running = start("/bin/sh", ["-c", command.replaceAll(`~${user}`, "~")], { cwd: home, env });
    channel.pipe(running.child.stdin);
    running.child.stdout.pipe(channel, { end: false });
    running.child.stderr.pipe(channel.stderr, { end: false });
    channel.on("close", () => void running.stop().catch(() => undefined));
    const finish = (code: number | null): void => {
      channel.exit(code ?? 255);
      channel.end();
    };
    running.ended.then(finish, () => finish(255));
  }
}
