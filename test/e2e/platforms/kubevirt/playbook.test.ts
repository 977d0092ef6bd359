import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { collectionPath } from "../../../../lib/kube/objects";
import { mountVolume } from "../../../../sandbox/kubelet/volumes";
import { ROOT } from "../../../support/files";
import { launch, ok } from "../../../support/program";
import { useSandbox, type Job } from "../../support/job";
import { longTest } from "../../support/long";

const newJob = useSandbox();
const playbook = { file: "site.yml", image: "ansible" };
const jobs = (job: Job) => job.list("batch/v1", "jobs");
const play = (hosts: string, task: object) => [{ hosts, gather_facts: false, tasks: [task] }];

test("the example's Job logs in by Service name, as a restricted pod, and fails without its inventory", async () => {
  const job = await newJob({ extended: true, scripts: { "web-0": "boot,lose-address,5s,restore-address" } });
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await job.admin.request("PATCH", `${collectionPath("v1", "namespaces")}/${job.namespace}`, {
    body: { metadata: { labels } },
  });
  cpSync(join(ROOT, "examples", "with-playbook.yaml"), job.path("fleet.yaml"));
  cpSync(join(ROOT, "examples", "playbook.yml"), job.path("playbook.yml"));
  expect((await ok(job.up())).stderr).toContain("playbook has passed");
  expect(job.addresses()["web-0"]).toMatch(/\.svc\.cluster\.local$/);
  await ok(job.muster("preview", "fleet.yaml", "--expect-no-changes"));

  const [{ spec, metadata }] = await jobs(job);
  expect(metadata.ownerReferences[0].uid).toBe(job.env.POD_UID);
  const { containers, volumes } = spec.template.spec;
  for (const volume of volumes) {
    if (volume.secret) volume.secret.items = volume.secret.items.filter(({ path }: any) => path !== "inventory.json");
    await mountVolume(job.admin, job.namespace, volume, job.path(`pod/${volume.name}`));
  }
  const command = [...containers[0].command, ...containers[0].args].map((word) => word.replaceAll("$$", "$"));
  const { status, stderr } = await launch(command, { cwd: job.path("pod"), env: job.env }).result;
  expect([status, stderr]).toEqual([1, expect.stringContaining("No inventory was parsed")]);
});

longTest("it runs again when the playbook, the inventory or a VM changes, and not otherwise", async () => {
  const job = await newJob({ extended: true });
  const settings = { playbook: { ...playbook, include: ["roles"], args: ["-e", "word=$(HOME)$$"] } };
  const runs = async (machine: object, rest: object = {}) => {
    await ok(job.fleet({ node: machine }, { ...settings, ...rest }).up());
    return job.read("runs").trim().split("\n");
  };
  const task = (name: string) => [{ raw: `echo '${name} {{ word }}' >> ${job.path("runs")}` }];
  job.write("site.yml", [{ hosts: "all", gather_facts: false, roles: ["note"] }]);
  job.write("roles/note/tasks/main.yml", task("first"));
  expect(await runs({})).toEqual(["first $(HOME)$$"]);

  await job.loseAddress("node-0");
  expect(await runs({}, { timeout: "5m" })).toHaveLength(1);
  job.write("roles/note/tasks/main.yml", task("second"));
  expect((await runs({}))[1]).toMatch(/^second/);
  expect(await runs({ vars: { a: 1 } })).toHaveLength(3);
  await job.removeVm("node-0");
  expect(await runs({ vars: { a: 1 } })).toHaveLength(4);
  expect(await jobs(job)).toHaveLength(1);
});

test("included files reach the pod byte for byte, and the next preview shows no change", async () => {
  const files = { "run.bat": Buffer.from("\ufeffecho é\r\n\0"), "logo.bin": Buffer.from([0x89, 0, 0xff, 13, 10]) };
  const names = Object.keys(files);
  const job = (await newJob({ extended: true })).fleet({ node: {} }, { playbook: { ...playbook, include: names } });
  for (const [name, bytes] of Object.entries(files)) writeFileSync(job.path(name), bytes);
  job.write("site.yml", play("all", { debug: {} }));
  await ok(job.up());
  const [{ spec }] = await jobs(job);
  await mountVolume(job.admin, job.namespace, spec.template.spec.volumes[1], job.path("pod"));
  expect(names.map((name) => readFileSync(job.path(`pod/${name}`)))).toEqual(Object.values(files));
  await ok(job.muster("preview", "fleet.yaml", "--expect-no-changes"));
});

test("its failure fails the run with the end of its log, and the next run tries again", async () => {
  const job = (await newJob({ extended: true })).fleet({ node: {} }, { playbook });
  job.write("site.yml", play("all", { raw: `test -f ${job.path("mended")} || { echo disk is full; exit 3; }` }));
  const { status, stderr } = await job.up();
  expect([status, job.has(".muster/out/inventory.json")]).toEqual([1, false]);
  expect(stderr).toMatch(/error: The playbook failed with exit status 2:[^]*disk is full[^]*kubectl logs/);
  job.write("mended", "");
  await ok(job.up());

  job.write("site.yml", [...play("absent", { ping: {} }), ...play("localhost", { debug: {} })]);
  expect((await job.up()).stderr).toMatch(/error: The playbook failed[^]*No play of the playbook matches a host/);
  job.fleet({ node: {} }, { imagePullGrace: "1s", playbook: { ...playbook, image: "unpullable" } });
  expect((await job.up()).stderr).toContain("error: The playbook cannot start (ImagePullBackOff");
});
