import type { Duplex } from "node:stream";
import { finished, pipeline } from "node:stream/promises";
import { parseArgs } from "node:util";
import { messageOf } from "../../../../lib/errors";
import { KubeClient } from "../../../../lib/kube/client";
import { sshRefusal } from "./ssh-refusal";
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
  const onWait = (reason: string): void => console.error(`muster: waiting for the VM ${namespace}/${name}: ${reason}`);
  let tunnel: Duplex;
  try {
    tunnel = await openTunnel(KubeClient.connect(source), vm, Number(seconds), onWait);
  } catch (error) {
    process.stdout.write(sshRefusal(`muster: no tunnel to the VM ${namespace}/${name}: ${messageOf(error)}`));
    // ssh writes before it reads the reason, and would report only a broken pipe if this had ended by then.
    return finished(process.stdin.resume());
  }
  process.stdin.pipe(tunnel);
  await pipeline(tunnel, process.stdout);
}

main().then(
  () => process.exit(0),
  (error) => {
    console.error(`muster: the tunnel to the VM ${namespace}/${name} broke: ${messageOf(error)}`);
    process.exit(1);
  },
);
