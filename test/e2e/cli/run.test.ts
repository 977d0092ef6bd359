import { statSync } from "node:fs";
import { eventually, ok } from "../../support/program";
import { MUSTER, useSandbox } from "../support/job";

const newJob = useSandbox();

test("run hands over the inventory, keeps stdout for the command, exits with its status and cleans up", async () => {
  const job = (await newJob()).fleet({ node: {} });
  const script = 'cat "$ANSIBLE_INVENTORY"; exit 7';
  const { status, stdout, stderr } = await job.muster(
    "run",
    "fleet.yaml",
    "--inventory",
    "hosts/ci.yml",
    "--",
    "sh",
    "-c",
    script,
  );
  expect(status).toBe(7);
  expect(Object.keys(JSON.parse(stdout).all.hosts)).toEqual(["node-0"]);
  for (const noise of ["warning", "\x1b"]) expect(stderr).not.toContain(noise);
  expect([await job.objects(), job.has("hosts/ci.yml"), job.has(".muster/out/ssh/id_ed25519")]).toEqual([
    [],
    false,
    false,
  ]);
});

test.each([
  ["SIGTERM", "the command", "boot", /sleeping/, 143],
  ["SIGINT", "the wait", "stall", /node-0 is in phase Scheduling/, 130],
] as const)("%s during %s tears down", async (signal, _when, script, cue, expected) => {
  const job = (await newJob({ scripts: { all: script } })).fleet({ node: {} });
  // The result comes only when the last holder of the pipes, here `sleep`, has gone.
  const run = job.start(...MUSTER, "run", "fleet.yaml", "--", "sh", "-c", "echo sleeping; sleep 900; true");
  await run.printed(cue);
  run.child.kill(signal);
  const { status, stderr } = await run.result;
  expect([status, await job.objects()]).toEqual([expected, []]);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("a Kubespray case gets the role's user, key file and labels", async () => {
  const job = await newJob({
    env: { CI_JOB_ID: "9", CI_JOB_NAME_SLUG: `${"x".repeat(63)}-`, ANSIBLE_REMOTE_USER: "kubespray" },
  });
  job.env.ANSIBLE_PRIVATE_KEY_FILE = job.path("id_rsa");
  job.write("case.yml", "cloud_image: flatcar-4081\nmode: all-in-one\nkube_version: '{{ broken'\n");
  await ok(job.muster("up", "case.yml"));
  expect(job.read("id_rsa")).toBe(job.read(".muster/out/ssh/id_ed25519"));
  expect(statSync(job.path("id_rsa")).mode & 0o777).toBe(0o600);
  expect((await ok(job.ssh("flatcar-4081-0", "echo $USER"))).stdout).toBe("kubespray\n");
  expect((await job.vmis())[0].metadata.labels).toMatchObject({ ci_job_id: "9", "muster/fleet": "gitlab-9" });
  await ok(job.muster("preview", "case.yml", "--expect-no-changes"));
});

test("the stand-in refuses what KubeVirt refuses, and muster passes its reason on", async () => {
  const job = await newJob();
  const { status, stderr } = await job.fleet({ node: { patch: { spec: { hostname: "Not_A_Label" } } } }).up();
  expect(status).toBe(1);
  expect(stderr).toMatch(/error: fleet-node-0: .*spec\.hostname is not a DNS-1123 label/);

  await ok(job.fleet({ node: {} }).up());
  await eventually(async () => (await job.vmi("node-0")).status.interfaces.length === 2);
  const path = `${job.collection("kubevirt.io/v1", "virtualmachineinstances")}/${(await job.vmi("node-0")).metadata.name}`;
  await expect(job.admin.request("PATCH", path, { body: { spec: { hostname: "other" } } })).rejects.toThrow(
    "update of VMI object is restricted",
  );
  expect((await job.admin.request<any>("PATCH", path, { body: { status: { phase: "Failed" } } })).status.phase).toBe(
    "Running",
  );
});
