// Runs a command in a new network namespace: node isolated.js <port> <socket> <command...>, under `unshare -Urn`.
// Its only way out is that port on 127.0.0.1, which leads to the Unix socket.
const { execFileSync, spawn } = require("node:child_process");
const { connect, createServer } = require("node:net");
const { pipeline } = require("node:stream");

const [port, socket, program, ...args] = process.argv.slice(2);
execFileSync("ip", ["link", "set", "lo", "up"], { env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` } });
const relay = createServer({ noDelay: true }, (client) => pipeline(client, connect(socket), client, () => undefined));
relay.listen(Number(port), "127.0.0.1", () => {
  const child = spawn(program, args, { stdio: "inherit" }).on("exit", (status) => process.exit(status ?? 1));
  process.on("SIGTERM", () => child.kill());
});
