import { createServer } from "node:http";
import { AddressTracker } from "../../../../components/platforms/kubevirt/addresses/tracker";
import { waitForHosts } from "../../../../components/fleet/readiness";
import { watchVms } from "../../../../components/platforms/kubevirt/addresses/watch";
import { KubeClient } from "../../../../lib/kube/client";
import { listenOnLoopback } from "../../../../sandbox/ports";

test("an address that came and went before the wait began is found in the VMI's history, also if that is cut", async () => {
  const history = ["10.1.1.1", "10.1.1.2", "fe80::1"].map((ipAddress, i) => ({
    metadata: { name: "vm", uid: "u", resourceVersion: String(i + 2) },
    status: { phase: "Running", interfaces: [{ name: "default", ipAddress }] },
  }));
  let watches = 0;
  const server = createServer(({ url }, response) => {
    const since = new URL(url!, "http://127.0.0.1").searchParams.get("resourceVersion");
    if (!since) return response.end(JSON.stringify({ metadata: history.at(-1)!.metadata, items: history.slice(-1) }));
    if (++watches === 1) return response.end();
    response.flushHeaders();
    for (const object of history.slice(Number(since) - 1))
      response.write(`${JSON.stringify({ type: "MODIFIED", object })}\n`);
  });
  const client = new KubeClient({
    cluster: { server: `http://127.0.0.1:${await listenOnLoopback(server)}` },
    user: {},
  });
  const tracker = new AddressTracker([{ host: "a", name: "vm", uid: "u", network: "default", resourceVersion: "1" }]);
  try {
    const limits = { timeoutSeconds: 5, imagePullGraceSeconds: 0 };
    await waitForHosts(watchVms(client, { fleet: "f", namespace: "ci" }, tracker), {
      limits,
      onProgress: () => undefined,
    });
  } finally {
    server.close().closeAllConnections();
  }
  expect(tracker.vms[0]!.address).toBe("10.1.1.2");
});
