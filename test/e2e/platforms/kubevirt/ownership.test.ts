import { readFileSync } from "node:fs";
import { eventually, ok } from "../../../support/program";
import { useSandbox } from "../../support/job";

const newJob = useSandbox();

test("deleting the owner pod leaves nothing, and down succeeds after it", async () => {
  const job = (await newJob()).fleet({ node: { count: 2 } });
  await ok(job.up());
  const objects = await job.objects();
  expect(objects.map(({ metadata }) => [metadata.ownerReferences[0].uid, metadata.labels["muster/fleet"]])).toEqual(
    Array(4).fill([job.env.POD_UID, "fleet"]),
  );
  await job.admin.request("DELETE", `${job.collection("v1", "pods")}/${job.env.POD_NAME}`);
  await eventually(async () => (await job.objects()).length === 0);

  const again = await job.up();
  expect([again.status, await job.objects()]).toEqual([1, []]);
  expect(again.stderr).toMatch(/error: The owner pod \S+ does not exist/);
  await ok(job.muster("down", "fleet.yaml"));
  expect((await ok(job.muster("down", "fleet.yaml"))).stderr).toContain("Nothing to remove");
});

test("a wrong or cross-namespace owner is explained before anything is created", async () => {
  const job = (await newJob({ env: { POD_UID: "11111111-2222-3333-4444-555555555555" } })).fleet({ node: {} });
  const wrong = await job.up();
  expect(wrong.status).toBe(1);
  expect(wrong.stderr).toMatch(/error: The owner pod \S+ has the uid \S+, not 11111111-.*POD_UID/);
  expect(wrong.stderr).not.toContain("was created");

  const elsewhere = await job.fleet({ node: {} }, { namespace: "ci" }).up();
  expect(elsewhere.status).toBe(2);
  expect(elsewhere.stderr).toMatch(/fleet\.yaml:\d+: namespace: the owner pod .* another namespace/);
});

test("without the right to read pods, a wrong owner is named when its VM vanishes", async () => {
  const job = (
    await newJob({ scripts: { all: "stall" }, env: { POD_UID: "11111111-2222-3333-4444-555555555555" } })
  ).fleet({ node: {} });
  const path = `${job.collection("rbac.authorization.k8s.io/v1", "roles")}/muster`;
  const { rules } = await job.admin.get<any>(path);
  await job.admin.request("PATCH", path, { body: { rules: rules.slice(0, 2) } });
  const { status, stderr } = await job.up();
  expect(status).toBe(1);
  expect(stderr).toMatch(/node-0 vanished[^]*check that the owner pod \S+ exists with the uid 11111111-/);

  await job.admin.request("PATCH", path, {
    body: { rules: [{ ...rules[0], verbs: ["get", "create", "patch"] }, rules[1]] },
  });
  const denied = await job.fleet({ node: {} }, { owner: false }).up();
  expect(denied.stderr).toContain(
    `Missing rights in the namespace ${job.namespace}: list, watch, delete on virtualmachineinstances.`,
  );
});

test("jobs in one namespace never touch each other's VMs", async () => {
  const gitlab = await newJob({ pod: false, env: { CI_JOB_ID: "41" } });
  const neighbour = (options: object) => newJob({ namespace: gitlab.namespace, ...options });
  const jenkins = await neighbour({ pod: false, env: { BUILD_TAG: `jenkins-Team A/${"feature%2F".repeat(9)}-7` } });
  const [left, right] = [await neighbour({}), await neighbour({})];
  const jobs = [
    gitlab.fleet({ node: {} }),
    jenkins.fleet({ node: {} }),
    ...[left, right].map((job) => job.fleet({ node: {} }, { name: "smoke" })),
  ];
  await Promise.all(jobs.map((job) => ok(job.up())));
  const fleets = (await gitlab.vmis()).map(({ metadata }) => metadata.labels["muster/fleet"]).sort();
  expect(fleets).toEqual(["gitlab-41", expect.stringMatching(/^jenkins-team-a-feature/), "smoke", "smoke"]);

  const intruder = (await neighbour({ pod: false, env: { CI_JOB_ID: "42" } })).fleet(
    { node: {} },
    { name: "gitlab-41" },
  );
  const refused = await intruder.muster("run", "fleet.yaml", "--", "true");
  expect(refused.status).toBe(1);
  expect(refused.stderr).toContain('The fleet "gitlab-41" in the namespace');

  await ok(left.muster("down", "fleet.yaml"));
  expect(await gitlab.vmis()).toHaveLength(3);
  for (const job of [gitlab, jenkins, right]) await ok(job.ssh("node-0"));
});

test("a missing namespace and a missing or stale kubeconfig are named", async () => {
  const job = (await newJob({ pod: false })).fleet({ node: {} }, { namespace: "absent" });
  job.env.KUBECONFIG = job.env.MUSTER_SANDBOX_ADMIN_KUBECONFIG;
  expect((await job.up()).stderr).toContain("error: The namespace absent does not exist.");

  const kubeconfig = JSON.parse(readFileSync(job.env.KUBECONFIG!, "utf8"));
  job.env.KUBECONFIG = job.path("kubeconfig");
  expect((await job.up()).stderr).toContain("Found no Kubernetes cluster");

  kubeconfig.users[0].user.token = "expired";
  job.write("kubeconfig", kubeconfig);
  expect((await job.up()).stderr).toContain("credentials are wrong or have expired");
});
