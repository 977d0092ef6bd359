import { writeFileSync } from "node:fs";
import { connect, createServer, type Server as TcpServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { Server } from "ssh2";
import { findOnPath } from "../../../lib/files";
import { shellQuote } from "../../../lib/process";
import { deriveKeyPair } from "../../../lib/ssh-keys";
import { dialGuest } from "../../../sandbox/guest-network";
import { listenOnLoopback } from "../../../sandbox/ports";
import { scratchFolder } from "../../support/files";
import type { Job } from "./job";

const servers: TcpServer[] = [];
afterAll(() => servers.forEach((server) => server.close()));

/** What to put before a command to run it in a network namespace from which only the API server can be reached. */
export function isolation(job: Job) {
  const [{ port }, socket] = [new URL(job.admin.server), join(scratchFolder("net-"), "api")];
  const relay = createServer((client) => {
    pipeline(client, connect({ host: "127.0.0.1", port: Number(port), noDelay: true }), client, () => undefined);
  });
  servers.push(relay.listen(socket));
  return ["unshare", "-Urn", process.execPath, join(__dirname, "isolated.js"), port, socket];
}

/** A jump host that only forwards, and only for the user `hopper`. The job's ssh config calls it `bastion`. */
export async function startJumpHost(job: Job) {
  const [folder, hostKey] = [scratchFolder(), deriveKeyPair("jump", "host")];
  const forwarded: string[] = [];
  const ssh = new Server({ hostKeys: [hostKey.privateKey] }, (connection) => {
    connection.on("error", () => undefined);
    connection.on("authentication", (attempt) =>
      attempt.username === "hopper" ? attempt.accept() : attempt.reject([]),
    );
    connection.on("tcpip", (accept, reject, { destIP, destPort }) => {
      forwarded.push(destIP);
      dialGuest(destIP, destPort).then((guest) => pipeline(guest, accept(), guest, () => undefined), reject);
    });
  });
  const server = createServer({ noDelay: true }, (socket) => ssh.injectSocket(socket));
  servers.push(server);
  const port = await listenOnLoopback(server);
  const [config, knownHosts] = [join(folder, "config"), join(folder, "known_hosts")];
  writeFileSync(knownHosts, `[127.0.0.1]:${port} ${hostKey.publicKey}\n`);
  writeFileSync(
    config,
    `Host bastion\nHostName 127.0.0.1\nPort ${port}\nUser hopper\nUserKnownHostsFile ${knownHosts}\n`,
  );
  // ssh finds the user's config by the passwd file, not by HOME. A later -F wins over this one.
  job.standIn({ ssh: `exec ${shellQuote(findOnPath("ssh")!)} -F ${shellQuote(config)} "$@"` });
  return { forwarded };
}
