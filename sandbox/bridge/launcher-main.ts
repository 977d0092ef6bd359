import { connect } from "node:net";
import { createInterface } from "node:readline";

// What the engine starts as the plugin. It loads nothing, and stands for a plugin in the bridge's server while it lives.
// Arguments: the server's socket, and the cloud.

const [path, cloud] = process.argv.slice(2);
const server = connect(path!);
server.write(`${JSON.stringify({ cloud, cwd: process.cwd(), env: process.env })}\n`);

let hasPort = false;
createInterface(server)
  .on("line", (line) => {
    (hasPort ? process.stderr : process.stdout).write(`${line}\n`);
    hasPort = true;
  })
  .on("error", () => {
    console.error("The sandbox that this environment belongs to has stopped.");
    process.exitCode = 1;
  });
