import { cpSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../../support/files";
import { eventually, ok } from "../../../support/program";
import { MUSTER, useOwnSandbox, type Job } from "../../support/job";
import { meddle } from "../../support/proxy";
import { longTest } from "../../support/long";

// The stand-in operators read this as they go. Each test leaves the cluster without KubeVirt, as it found it.
const delays = { crds: 0, webhook: 0 };
const newJob = useOwnSandbox({ operators: delays });
const KUBEVIRT = "/apis/kubevirt.io/v1/namespaces/kubevirt/kubevirts/kubevirt";
const upstream = { kubevirt: { manifestFile: "sandbox-operator.yaml" } };

async function newAdmin() {
  const job = await newJob({ pod: false });
  job.env.KUBECONFIG = job.sandbox.controlPlane.kubeconfig("admin");
  cpSync(join(ROOT, "examples", "install"), job.folder, { recursive: true });
  return job;
}

async function expectNoKubeVirt({ admin }: Job) {
  expect(await admin.get("/apis/kubevirt.io/v1/virtualmachineinstances")).toBeUndefined();
  const namespaces = (await admin.list<any>("/api/v1/namespaces")).items.map(({ metadata }) => metadata.name);
  expect(namespaces.filter((name) => /kubevirt|cnv/.test(name))).toEqual([]);
}

test("without KubeVirt a fleet says so at once, or waits if asked to, and down works either way", async () => {
  const job = (await newJob()).fleet({ node: {} });
  const refused = await job.up();
  expect([refused.status, job.has(".muster/.pulumi")]).toEqual([1, false]);
  expect(refused.stderr).toMatch(/does not serve kubevirt.io\/v1.*waitForKubeVirt/);
  await ok(job.muster("down", "fleet.yaml"));

  job.fleet({ node: {} }, { waitForKubeVirt: "2s" });
  expect((await job.up()).stderr).toContain(
    "error: Gave up on KubeVirt after 2s: the kind VirtualMachineInstance (kubevirt.io/v1) is not served.",
  );
  await ok(job.muster("down", "fleet.yaml"));
});

test("one up gets through CRDs that are 90 s late and a webhook that is later still", async () => {
  Object.assign(delays, { crds: 90, webhook: 8 });
  const job = await newAdmin();
  await job.usePlainPulumi("kubevirt.yaml");
  const preview = await ok(job.pulumi("preview"));
  expect(preview.stdout).toMatch(/KubeVirt virtualization +create[^]*VirtualMachineInstance fleet-node-0 +create/);
  await expectNoKubeVirt(job);

  // Under a CI job's Role, and with a timeout for its hosts that the wait for KubeVirt must not use up.
  const waiter = await newJob({ scripts: { all: "refuse-login,boot,3s,accept-login" } });
  waiter.fleet({ node: {} }, { waitForKubeVirt: "4m", timeout: "45s" });
  const [, waited] = await Promise.all([ok(job.pulumi("up", "--yes", "--skip-preview")), ok(waiter.up())]);
  expect(waited.stderr).toMatch(/is not served[^]*webhook for VirtualMachineInstance does not answer[^]*is ready/);
  await ok(job.muster("export", "--wait", "login"));
  for (const each of [job, waiter]) expect((await ok(each.ssh("node-0"))).stdout).toBe("node-0\n");
  await ok(job.pulumi("up", "--yes", "--skip-preview", "--expect-no-changes"));

  const second = await newAdmin();
  expect((await second.muster("run", "kubevirt.yaml", "--", "true")).stderr).toContain("has KubeVirt already");
  const blocked = await job.pulumi("destroy", "--yes", "--skip-preview");
  expect(blocked.output).toContain("there are still VirtualMachineInstances");
  expect([await job.vmis(), await waiter.vmis()].map((vmis) => vmis.length)).toEqual([0, 1]);

  await job.admin.request("PATCH", KUBEVIRT, { body: { spec: { uninstallStrategy: "RemoveWorkloads" } } });
  await ok(job.pulumi("destroy", "--yes", "--skip-preview"));
  await expectNoKubeVirt(job);
  await ok(waiter.muster("down", "fleet.yaml"));
  expect(await waiter.secrets()).toEqual([]);
}, 480_000);

longTest("HyperConverged comes through OLM, changes nothing the second time, and goes in reverse", async () => {
  Object.assign(delays, { crds: 1, webhook: 3 });
  const job = await newAdmin();
  const muster = (verb: string, ...flags: string[]) => ok(job.muster(verb, "hyperconverged.yaml", ...flags));
  expect((await muster("preview")).stdout).toMatch(/HyperConverged[^]*Subscription/);
  expect((await muster("up")).stderr).toMatch(/webhook for HyperConverged does not answer[^]*is not Available/);
  await ok(job.ssh("node-0"));
  await muster("preview", "--expect-no-changes");

  job.fleet({ node: {} }, { name: "hyperconverged", install: upstream });
  expect((await job.up()).stderr).toContain("installed HyperConverged in openshift-cnv, and cannot change to KubeVirt");
  await muster("down");
  await expectNoKubeVirt(job);
});

test.each([
  [
    { ...upstream, timeout: "6s" },
    "Gave up on KubeVirt after 6s: the KubeVirt kubevirt/kubevirt is not Available (DeploymentInProgress); the kind VirtualMachineInstance (kubevirt.io/v1) is not served.",
  ],
  [
    { hyperconverged: { edition: "community", channel: "nightly" }, timeout: "3s" },
    "the Subscription kubevirt-hyperconverged/hco-operatorhub has installed no operator (ConstraintsNotSatisfiable: ",
  ],
])("a timeout names what never came, and what was begun is removed: %j", async (install, message) => {
  delays.crds = Infinity;
  const job = (await newAdmin()).fleet({ node: {} }, { install });
  const { status, stderr } = await job.muster("run", "fleet.yaml", "--", "true");
  expect(status).toBe(1);
  expect(stderr.slice(stderr.indexOf("error: Gave up"))).toContain(message);
  await expectNoKubeVirt(job);
});

longTest(
  "an install goes on after a kill, uses a namespace that was there, and outlasts a run on top of it",
  async () => {
    Object.assign(delays, { crds: 0, webhook: 0 });
    const job = (await newAdmin()).fleet({ node: {} }, { install: upstream }).refuseExisting();
    const namespace = await job.admin.request<any>("POST", "/api/v1/namespaces", {
      body: { metadata: { name: "kubevirt" } },
    });
    let heldAt: string | undefined;
    await meddle(job, async ({ method, url }, _response, land) => {
      if (!heldAt || method !== "PATCH" || !url!.includes(heldAt)) return false;
      await land();
      return !(heldAt = undefined);
    });
    const killAfter = async (write: string, signal: NodeJS.Signals) => {
      heldAt = write;
      const up = job.start(...MUSTER, "up", "fleet.yaml");
      await eventually(() => !heldAt);
      up.child.kill(signal);
      await up.result;
    };

    await killAfter("/customresourcedefinitions/", "SIGKILL");
    await killAfter("/kubevirts/", "SIGTERM");
    const { stderr } = await ok(job.muster("run", "fleet.yaml", "--", "true"));
    expect(stderr).toContain("were there before this run, and stay: KubeVirt kubevirt/kubevirt.");
    expect([await job.objects(), await job.admin.get(KUBEVIRT)]).toEqual([[], expect.anything()]);

    await ok(job.muster("down", "fleet.yaml"));
    expect(
      await job.admin.get("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/kubevirts.kubevirt.io"),
    ).toBeUndefined();
    expect((await job.admin.get<any>("/api/v1/namespaces/kubevirt")).metadata).toEqual(namespace.metadata);
  },
);
