import { ok } from "../../../support/program";
import { MUSTER, useSandbox } from "../../support/job";

const newJob = useSandbox();

test("every host gets its own working address, whatever KubeVirt reports around it", async () => {
  const scripts = {
    "lost-0": "lose-address",
    "masked-0": "boot,masquerade-address",
    "six-0": "dual-stack",
    "both-0": "dual-stack",
    "moved-0": "refuse-login",
  };
  const networks = [{ name: "lab", multus: "ci/lab" }, { name: "pod" }];
  const job = (await newJob({ scripts })).fleet({
    lost: {},
    masked: { networks: [{ name: "default", binding: "masquerade" }] },
    multus: { networks, addressNetwork: "lab" },
    pod: { networks },
    six: { ipFamily: "ipv6" },
    both: {},
    moved: {},
  });
  const up = job.start(...MUSTER, "up", "fleet.yaml", "--timeout", "1m");
  await up.printed(/moved-0 refuses the login/);
  const firstAddress = await job.ownAddress("moved-0");
  await job.play("moved-0", "new-address,1s,accept-login");
  await ok(up.result);

  const addresses = job.addresses();
  expect(Object.keys(addresses)).toEqual(["lost-0", "masked-0", "multus-0", "pod-0", "six-0", "both-0", "moved-0"]);
  expect(Object.values(addresses).filter((address) => !address.startsWith("127.1."))).toEqual([addresses["six-0"]]);
  expect(addresses["six-0"]).toMatch(/^::ffff:127\.1\./);
  expect(await job.reported("lost-0")).toMatch(/^fe80:/);
  expect(await job.reported("masked-0")).toBe("10.0.2.2");
  expect(addresses["multus-0"]).toBe(await job.ownAddress("multus-0", "lab"));
  expect(addresses["pod-0"]).toBe(await job.ownAddress("pod-0", "pod"));
  expect(addresses["moved-0"]).not.toBe(firstAddress);
  for (const host of Object.keys(addresses)) expect((await ok(job.ssh(host))).stdout).toBe(`${host}\n`);
  await ok(job.muster("preview", "fleet.yaml", "--expect-no-changes"));
});

test("a timeout lists who is missing and why, and leaves no inventory", async () => {
  const scripts = {
    "silent-0": "no-address",
    "stuck-0": "stall",
    "masked-0": "masquerade-address",
    "full-0": "unschedulable",
  };
  const job = (await newJob({ scripts })).fleet({
    fine: {},
    silent: {},
    stuck: {},
    masked: { networks: [{ name: "default", binding: "masquerade" }] },
    full: {},
  });
  const { status, stderr } = await job.up("--wait", "address", "--timeout", "4s");
  const message = stderr.slice(stderr.indexOf("error:"));
  expect(status).toBe(1);
  expect(message).toContain("timed out after 4s, with 4 of 5 hosts not ready");
  expect(message).toMatch(/silent-0 is running with no usable address .*fe80.*link-local/);
  expect(message).toMatch(/stuck-0 is in phase Scheduling\n +See: kubectl describe/);
  expect(message).toMatch(/masked-0 .*10\.0\.2\.2, the guest's side of masquerade/);
  expect(message).toMatch(/full-0 cannot be scheduled .*Insufficient memory/);
  expect(message).not.toContain("fine-0");
  expect(job.has(".muster/out/inventory.json")).toBe(false);
});

// Each of these has the default timeout of 10 minutes, which the test would not outlast.
test.each([
  ["fail", "stall", /node-1 failed \(phase Failed.*\n.*kubectl describe/],
  ["power-off", "stall", /node-1 powered off[^]*kubectl delete -n \S+ vmi fleet-node-1-/],
  ["vanish", "stall", /node-1 vanished[^]*create it again/],
  ["fail", "refuse-login", /node-1 failed/],
])("a VM that has its address and plays %s ends the run while another plays %s", async (step, other, expected) => {
  const job = (await newJob({ scripts: { "node-0": other } })).fleet({ node: { count: 2 } });
  const up = job.start(...MUSTER, "up", "fleet.yaml");
  await up.printed(other === "stall" ? /node-1 has the address/ : /node-0 refuses the login/);
  await job.play("node-1", step);
  const { status, stderr } = await up.result;
  expect([status, job.has(".muster/out/inventory.json")]).toEqual([1, false]);
  expect(stderr.slice(stderr.indexOf("error:"))).toMatch(expected);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("an image that cannot be pulled fails after its grace, and one that recovers does not", async () => {
  const job = await newJob({ scripts: { "slow-0": "pull-error,3s,boot", "absent-0": "pull-error" } });
  await ok(job.fleet({ slow: {} }).up());
  const { status, stderr } = await job.fleet({ slow: {}, absent: {} }, { imagePullGrace: "1s" }).up();
  expect(status).toBe(1);
  expect(stderr).toMatch(/error:[^]*absent-0 cannot pull its image .*ubuntu:24\.04[^]*imagePullSecret/);
});

test.each([
  ["unschedulable", { timeout: "2s" }, "Insufficient memory"],
  ["over-quota", { noRoomGrace: "1s" }, "exceeded quota"],
])("a VM that is %s gives exit status 75, and run still cleans up", async (step, limits, cause) => {
  const job = (await newJob({ scripts: { "node-1": step } })).fleet({ node: { count: 2 } }, limits);
  const { status, stderr, stdout } = await job.muster("run", "fleet.yaml", "--", "echo", "ran");
  expect([status, stdout]).toEqual([75, ""]);
  expect(stderr).toMatch(new RegExp(`error: No room in the cluster[^]*node-1 .*${cause}`));
  expect(await job.objects()).toEqual([]);
});

test("--wait login needs a login with the pinned key, and --wait address does not", async () => {
  const job = (await newJob({ scripts: { "node-0": "refuse-login", "node-1": "wrong-host-key" } })).fleet({
    node: { count: 2 },
  });
  await ok(job.up("--wait", "address"));
  const { status, stderr } = await job.up("--timeout", "10s");
  expect(status).toBe(1);
  expect(stderr).toMatch(
    /error:[^]*node-0 refuses the login of muster[^]*node-1 answers with a host key other than the pinned one/,
  );
});
