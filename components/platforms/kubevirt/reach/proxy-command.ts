import { pipeline } from "node:stream/promises";
import { parseArgs } from "node:util";
import { messageOf } from "../../../../lib/errors";
import { KubeClient } from "../../../../lib/kube/client";
import { openTunnel } from "./tunnel";

// The program that ssh runs to reach a VM through the API server. Written files hold its path and its arguments. One
// runs for each connection, so it loads as little as it can.

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    kubeconfig: { type: "string" },
    context: { type: "string" },
    cluster: { type: "string" },
    restarts: { type: "boolean" },
    seconds: { type: "string" },
  },
});
const { restarts = false, seconds, ...source } = values;
const [namespace = "", name = "", port] = positionals;

async function main(): Promise<void> {
  const vm = { namespace, name, port: Number(port), restarts };
  const tunnel = await openTunnel(KubeClient.connect(source), vm, Number(seconds), (reason) =>
    console.error(`muster: waiting for the VM ${namespace}/${name}: ${reason}`),
  );
  process.stdin.pipe(tunnel);
  await pipeline(tunnel, process.stdout);
}

main().then(
  () => process.exit(0),
  (error) => {
    console.error(`muster: no tunnel to the VM ${namespace}/${name}: ${messageOf(error)}`);
    process.exit(1);
  },
);
