import { readdirSync } from "node:fs";
import fc from "fast-check";
import { collectionPath } from "../../../lib/kube/objects";
import { MARK_ANNOTATION } from "../../../sandbox/kubevirt/script";
import { eventually, ok } from "../../support/program";
import { MUSTER, useOwnSandbox } from "../support/job";
import { failWith, meddle } from "../support/proxy";
import { longTest } from "../support/long";

const newJob = useOwnSandbox();

test("the run goes on through 429s, cut watches and a 410", async () => {
  const job = (await newJob({ scripts: { all: "stall" } })).fleet({ node: { count: 2 } });
  const seen = { requests: 0, watches: 0 };
  await meddle(job, ({ url }, response) => {
    if (++seen.requests % 7 === 1) return response.writeHead(429, { "retry-after": "1" }).end();
    if (!url!.includes("watch=1")) return false;
    if (++seen.watches === 2) return response.end(`${JSON.stringify({ type: "ERROR", object: { code: 410 } })}\n`);
    return void setTimeout(() => response.destroy(), 300);
  });
  const up = job.start(...MUSTER, "up", "fleet.yaml");
  await eventually(() => seen.watches >= 4 || up.child.exitCode !== null);
  for (const host of ["node-0", "node-1"]) await job.play(host, "lose-address");
  await ok(up.result);
  for (const host of ["node-0", "node-1"]) expect((await ok(job.ssh(host))).stdout).toBe(`${host}\n`);
});

test("another try waits for a restarted API server, which refuses everyone until it has read its roles", async () => {
  const job = (await newJob()).fleet({ node: {} });
  let refusalsLeft: number | undefined;
  await meddle(job, ({ method, url, headers }, response) => {
    // Only the provider's requests have a user agent.
    if (refusalsLeft && !headers["user-agent"]) return refusalsLeft-- && failWith(response, 403);
    if (refusalsLeft !== undefined || method === "GET" || !url!.includes("/virtualmachineinstances")) return false;
    refusalsLeft = 3;
    return failWith(response, 503);
  });
  expect([(await ok(job.up())).stderr, refusalsLeft]).toEqual([expect.stringContaining("Trying again after"), 0]);
});

test("the run goes on when a webhook is briefly down", async () => {
  const job = (await newJob()).fleet({ node: { count: 2 } });
  const path = collectionPath("admissionregistration.k8s.io/v1", "validatingwebhookconfigurations");
  const { webhooks } = await job.admin.get<any>(`${path}/virt-api`);
  const broken = { ...webhooks[0], clientConfig: { ...webhooks[0].clientConfig, caBundle: undefined } };
  await job.admin.request("POST", path, { body: { metadata: { name: "down" }, webhooks: [broken] } });
  const up = job.start(...MUSTER, "up", "fleet.yaml");
  try {
    await up.printed(/failed calling webhook/);
  } finally {
    await job.admin.request("DELETE", `${path}/down`);
  }
  await ok(up.result);
  expect(await job.objects()).toHaveLength(4);
});

test("a failed run leaves diagnostics without a secret, and the next run clears them", async () => {
  const job = await newJob({ scripts: { "bad-0": "boot,fail" } });
  const cloudInit = {
    runcmd: ["login --token hunter2secret"],
    write_files: [{ path: "/etc/token", content: "swordfish\nopensesame" }],
  };
  const { stderr } = await job.fleet({ good: {}, bad: { cloudInit } }).up();
  expect(stderr).toContain(`Diagnostics are in ${job.path(".muster/out/diagnostics")}`);
  const files = readdirSync(job.path(".muster/out/diagnostics"), { recursive: true }).sort();
  expect(files).toEqual(["bad-0", "bad-0/console.log", "bad-0/events.txt", "bad-0/status.json", "error.txt"]);
  const [serial, events, status, error] = files.slice(1).map((file) => job.read(`.muster/out/diagnostics/${file}`));
  expect(serial).toMatch(/Booting from Hard Disk[^]*\/etc\/token/);
  expect(serial).not.toMatch(/hunter2|swordfish|opensesame|PRIVATE KEY|b3BlbnNzaC1r/);
  expect([events, status, error]).toEqual(
    ["SuccessfulCreate", "PodTerminating", "bad-0 failed"].map((text) => expect.stringContaining(text)),
  );

  await ok(job.fleet({ good: {} }).up());
  expect(job.has(".muster/out/diagnostics")).toBe(false);
});

longTest("after any history, the inventory is complete and current, or the run fails", async () => {
  const flaps = fc.array(fc.constantFrom("lose-address", "restore-address", "new-address", "dual-stack", "0.1s"), {
    maxLength: 6,
  });
  const start = fc.constantFrom(
    "boot",
    "stall,boot",
    "pull-error,boot",
    "unschedulable,boot",
    "no-address,restore-address",
  );
  const history = fc.tuple(start, flaps).map(([first, rest]) => [first, ...rest].join());
  const end = fc.constantFrom("", "", "", "fail", "power-off", "vanish");
  const outcomes = new Set<number | null>();
  const property = fc.asyncProperty(
    fc.array(history, { minLength: 8, maxLength: 8 }),
    end,
    async (histories, ending) => {
      const hosts = histories.map((_, i) => `node-${i}`);
      const scripts = Object.fromEntries(hosts.map((host, i) => [host, `${histories[i]},mark`]));
      // The gate keeps the run waiting until every history has been played.
      const job = (await newJob({ scripts: { ...scripts, gate: "stall" } })).fleet({
        node: { count: 8 },
        gate: { names: ["gate"] },
      });
      const up = job.start(...MUSTER, "up", "fleet.yaml", "--wait", "address", "--timeout", "1m");
      await eventually(
        async () => (await job.vmis()).filter(({ metadata }) => metadata.annotations[MARK_ANNOTATION]).length === 8,
      );
      await up.printed(/gate is in phase/);
      if (ending) {
        await job.play("node-3", ending);
        await eventually(async () => (await job.vmi("node-3"))?.status.phase !== "Running");
      }
      await job.play("gate", "boot");
      const { status, stderr } = await up.result;
      expect(stderr).not.toContain("timed out");
      outcomes.add(status);
      expect([status, job.has(".muster/out/inventory.json")]).toEqual(ending ? [1, false] : [0, true]);
      if (ending) return;
      expect(Object.keys(job.addresses())).toEqual([...hosts, "gate"]);
      for (const host of hosts) expect((await ok(job.ssh(host))).stdout).toBe(`${host}\n`);
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 4, endOnFailure: true });
  expect(outcomes).toEqual(new Set([0, 1]));
});

// Last, since the garbage collector takes a while to come back after it.
longTest(
  "the run goes on when the API server restarts, while VMs are created and while they are waited for",
  async () => {
    const job = (await newJob({ scripts: { "node-1": "stall" } })).fleet({ node: { count: 2 } });
    const { controlPlane } = job.sandbox;
    let firstRestart: Promise<void> | undefined;
    await meddle(job, async ({ method, url }, response) => {
      if (firstRestart || method === "GET" || !url!.includes("/virtualmachineinstances")) return false;
      firstRestart = controlPlane.restartApiServer();
      return response.writeHead(503).end();
    });
    const up = job.start(...MUSTER, "up", "fleet.yaml");
    await up.printed(/node-1 is in phase Scheduling/);
    await firstRestart;
    await controlPlane.restartApiServer();
    await job.play("node-1", "boot");
    expect((await ok(up.result)).stderr).toContain("Trying again after");
    expect(await job.objects()).toHaveLength(4);
    await ok(job.ssh("node-1"));
  },
);
