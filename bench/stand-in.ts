import { setMaxListeners } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../lib/errors";
import { collectionPath, type LiveObject } from "../lib/kube/objects";
import { watch } from "../lib/kube/watch";
import { ControlPlane, NAMESPACE } from "../sandbox/control-plane";
import { installCrds } from "../sandbox/kubevirt/crd";
import { withToolchain } from "../toolchain/install";
import { VMIS } from "./cluster";

const ADDRESS_AFTER_MS = 2000;

/**
 * A real API server on which each VMI gets its address in one write. The sandbox's webhooks, schema and guests would
 * take most of the machine for 500 VMs, and slow the floor as much as the tools.
 */
export async function withCluster(use: (controlPlane: ControlPlane) => Promise<void>): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "muster-bench-"));
  const controlPlane = new ControlPlane(join(folder, "cluster"), withToolchain(process.env));
  const stopped = new AbortController();
  setMaxListeners(0, stopped.signal);
  try {
    await controlPlane.startApiServer();
    const client = controlPlane.client("admin");
    await client.request("POST", collectionPath("v1", "namespaces"), { body: { metadata: { name: NAMESPACE } } });
    await installCrds(client, { MUSTER_SANDBOX_CRDS: folder });
    // The API server holds back every create for 2 s while a CRD is less than 5 s old.
    await sleep(5000);
    const seen = new Set<string>();
    const onChange = ({ metadata: { uid, name } }: LiveObject): void => {
      if (seen.has(uid)) return;
      const count = seen.add(uid).size;
      const interfaces = [{ name: "default", ipAddress: `127.1.${Math.floor(count / 250)}.${1 + (count % 250)}` }];
      const options = { body: { status: { phase: "Running", interfaces } }, tolerate: [404], signal: stopped.signal };
      sleep(ADDRESS_AFTER_MS)
        .then(() => client.request("PATCH", `${VMIS}/${name}`, options))
        .catch((error: unknown) => stopped.signal.aborted || console.error(messageOf(error)));
    };
    await Promise.race([
      watch(client, VMIS, {}, { onList: () => undefined, onChange }, stopped.signal),
      use(controlPlane),
    ]);
  } finally {
    stopped.abort();
    await controlPlane.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}
