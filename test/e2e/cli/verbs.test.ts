import { readdirSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../../support/files";
import { eventually, ok } from "../../support/program";
import { MUSTER, useSandbox, type Job } from "../support/job";
import { isolation, startJumpHost } from "../support/networks";

const newJob = useSandbox();
const JOB_URL = "https://ci.example/jobs/7";
const json = async (job: Job, ...args: string[]) => JSON.parse((await ok(job.muster(...args, "--format=json"))).stdout);
const refusal = (status: number, pattern: RegExp) => ({ status, stdout: "", stderr: expect.stringMatching(pattern) });

// The tests tell one story: a job fails and keeps its fleet, beside a neighbour's of the same name.
let failed: Job, neighbour: Job, laptop: Job;
/** The flags that the failed job printed. */
let kept: string[];

test("run --keep-on-failure keeps a fleet past its owner pod, and list shows it with no spec or state", async () => {
  failed = await newJob({ extended: true, env: { CI_JOB_URL: JOB_URL } });
  const { namespace, admin } = failed;
  neighbour = await newJob({ namespace });
  laptop = await newJob({ namespace, pod: false, env: { POD_NAMESPACE: undefined, TMPDIR: scratchFolder() } });
  const db = { virtualMachine: { runStrategy: "RerunOnFailure", disks: [{ name: "data", size: "1Gi" }] } };
  failed.fleet({ web: { cpu: 3, memory: "1Gi" }, db: { cpu: 1, memory: "512Mi", ...db } }, { name: "lab" });
  const { status, stderr } = await failed.muster(
    "run",
    "fleet.yaml",
    "--keep-on-failure=2h",
    "--",
    "sh",
    "-c",
    "exit 3",
  );
  expect([status, stderr]).toEqual([3, expect.stringMatching(/Kept the fleet lab until .*disks too/)]);
  kept = /muster ssh web-0 (.*)/.exec(stderr)![1]!.split(" ");

  // Once this has gone, the garbage collector has dealt with the pod.
  const ownerReferences = [{ apiVersion: "v1", kind: "Pod", name: failed.env.POD_NAME, uid: failed.env.POD_UID }];
  const configMaps = failed.collection("v1", "configmaps");
  await admin.request("POST", configMaps, { body: { metadata: { name: "canary", ownerReferences } } });
  await admin.request("DELETE", `${failed.collection("v1", "pods")}/${failed.env.POD_NAME}`);
  await eventually(async () => !(await admin.get(`${configMaps}/canary`)));

  const [fleet, ...others] = await json(laptop, "list", "-n", namespace);
  expect(others).toEqual([]);
  expect(fleet).toMatchObject({ name: "lab", owner: null, kept: true, job: JOB_URL, hosts: 2, cpus: 4 });
  expect(fleet.memoryBytes).toBe(1.5 * 2 ** 30);
  expect(Math.round((Date.parse(fleet.expires) - Date.parse(fleet.created)) / 3_600_000)).toBe(2);
  expect(await laptop.muster("list", "-n", "default")).toMatchObject(
    refusal(1, /Missing rights in the namespace default: list on/),
  );
});

test("ssh needs no state for a kept fleet, takes any route, and pins the host key", async () => {
  const words = ["--", "sh", "-c", 'echo "$(hostname) $0"; exit 5', "a  $b"];
  const answer = { status: 5, stdout: "web-0 a  $b\n" };
  expect(await laptop.muster("ssh", "web-0", ...kept, ...words)).toMatchObject({ ...answer, stderr: "" });
  expect(await laptop.run(...isolation(laptop), ...MUSTER, "ssh", "web-0", ...kept, ...words)).toMatchObject({
    ...answer,
    stderr: expect.stringContaining("so SSH goes through the API server"),
  });
  const { forwarded } = await startJumpHost(laptop);
  expect(await laptop.muster("ssh", "web-0", ...kept, "--via=jump=bastion", ...words)).toMatchObject(answer);
  expect(forwarded).toEqual([failed.addresses()["web-0"]]);
  expect(await laptop.muster("ssh", "web0", ...kept)).toMatchObject(refusal(2, /did you mean web-0\?/));

  await failed.play("web-0", "wrong-host-key,mark");
  await eventually(async () => (await failed.vmi("web-0")).metadata.annotations["sandbox.muster/mark"]);
  expect(await laptop.muster("ssh", "web-0", ...kept, "--via=direct", "--", "hostname")).toMatchObject(
    refusal(255, /Host key verification failed/),
  );
  expect([laptop.has(".muster"), readdirSync(laptop.env.TMPDIR!)]).toEqual([false, []]);
});

test("console carries keys and answers, on a terminal too, and says when another takes it", async () => {
  const command = [...MUSTER, "console", "web-0", ...kept].join(" ");
  expect((await laptop.shell(`echo root | ${command}`)).stdout).toBe("root\r\nweb-0 login: ");

  const first = laptop.start("bash", "-c", `exec ${command} < <(echo; exec tail --pid=$$ -f /dev/null)`);
  await first.printed(/login: /);
  // Ctrl+C is the guest's, and Ctrl+] leaves.
  const typist = String.raw`
import os, pty, sys
pid, terminal = pty.fork()
if pid == 0: os.execv(sys.argv[1], sys.argv[1:])
def after(text, keys, seen=b""):
    while text not in seen: seen += os.read(terminal, 1024)
    os.write(terminal, keys)
after(b"to leave", b"\x03\r")
after(b"login: ", b"\x1d")
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))`;
  await ok(laptop.run("python3", "-c", typist, ...command.split(" ")));
  expect(await first.result).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("someone else has connected"),
  });
});

test("restart reboots a throwaway VM in place, and gives a long-lived one a new instance that ssh finds", async () => {
  const before = await failed.uids();
  const session = laptop.start(...MUSTER, "ssh", "db-0", ...kept, "--", "echo in; sleep 600");
  await session.printed(/^in$/m);
  await ok(laptop.muster("restart", "web-0", ...kept));
  await eventually(async () => (await failed.vmi("web-0")).metadata.annotations["sandbox.muster/play"] === "reboot");
  const { stderr } = await ok(laptop.muster("restart", "db-0", ...kept));
  expect((await session.result).status).toBe(255);
  const after = await failed.uids();
  expect([after["web-0"] === before["web-0"], after["db-0"] === before["db-0"]]).toEqual([true, false]);
  const address = await failed.ownAddress("db-0");
  expect(stderr).toContain(`db-0 runs again, at ${address}. An inventory that was written before has its old address`);
  expect((await ok(laptop.muster("ssh", "db-0", ...kept, "--", "hostname"))).stdout).toBe("db-0\n");

  await failed.play("web-0", "evict");
  await eventually(async () => (await failed.vmi("web-0")).status.phase === "Failed");
  expect(await json(laptop, "status", ...kept)).toMatchObject([
    { host: "db-0", state: "running", address },
    { host: "web-0", state: "failed", address: null, cause: expect.stringContaining("Evicted") },
  ]);
  expect(await laptop.muster("console", "web-0", ...kept)).toMatchObject(refusal(1, /has no console: it failed/));
});

test("a kept fleet expires, unless up has taken it back, and then ssh has its state and its route", async () => {
  neighbour.fleet({ web: {} }, { name: "lab" });
  const keep = ["--keep-on-failure=1s", "--via=nodePort"];
  expect((await neighbour.muster("run", "fleet.yaml", ...keep, "--", "false")).status).toBe(1);
  const expired = () => json(laptop, "sweep", "--expired", "-n", laptop.namespace);
  await eventually(async () => (await expired()).length > 0);
  expect((await expired()).map(({ kind }: any) => kind).join()).toBe(
    "virtualmachineinstances,services,secrets,secrets",
  );

  expect((await ok(neighbour.up("--via=nodePort"))).stderr).toContain("no longer kept");
  expect(await expired()).toEqual([]);
  expect(await json(neighbour, "list")).toMatchObject([{ kept: true }, { owner: neighbour.env.POD_NAME, kept: false }]);
  neighbour.standIn({ ssh: 'echo "$@"; exec /usr/bin/ssh "$@"' });
  const { stdout } = await ok(neighbour.muster("ssh", "web-0", "--", "hostname"));
  const [service] = await neighbour.list("v1", "services");
  expect(stdout).toMatch(new RegExp(`Port=${service.spec.ports[0].nodePort} .*\nweb-0\n$`));
});

test("a missing right is named", async () => {
  const roles = neighbour.collection("rbac.authorization.k8s.io/v1", "roles");
  const { rules } = await neighbour.admin.get<any>(`${roles}/muster`);
  const older = rules.filter(({ apiGroups }: any) => apiGroups[0] !== "subresources.kubevirt.io");
  await neighbour.admin.request("PATCH", `${roles}/muster`, { body: { rules: older } });
  for (const [args, right] of [
    [["console"], /get on virtualmachineinstances\/console/],
    [["restart"], /update on virtualmachineinstances\/softreboot/],
    [["ssh", "--via=apiserver"], /get on virtualmachineinstances\/portforward/],
  ] as const)
    expect(await neighbour.muster(...args, "web-0")).toMatchObject(refusal(1, right));
});

test("down --fleet takes one fleet of a name, its stack too, and disks only with --yes", async () => {
  const { namespace } = laptop;
  const uids = async () => (await laptop.objects()).map(({ metadata }) => metadata.uid);
  const all = await uids();
  expect(await laptop.muster("down", "--fleet=lab", "-n", namespace)).toMatchObject(refusal(2, /Several fleets fit/));
  expect(await laptop.muster("down", ...kept)).toMatchObject(refusal(1, /the disk .*-data\nAdd --yes/));
  expect(await uids()).toEqual(all);

  const isNeighbours = ({ metadata }: any) => metadata.ownerReferences?.[0].uid === neighbour.env.POD_UID;
  const staying = (await laptop.objects()).filter((it) => !isNeighbours(it)).map(({ metadata }) => metadata.uid);
  await ok(neighbour.muster("down", "--fleet=lab"));
  expect([await uids(), await laptop.list("v1", "services")]).toEqual([staying, []]);
  const stacks = readdirSync(join(neighbour.folder, ".muster/.pulumi/stacks/muster"));
  expect([stacks.filter((name) => name.endsWith(".json")), neighbour.has(".muster/out/inventory.json")]).toEqual([
    [],
    false,
  ]);

  expect((await ok(laptop.muster("down", ...kept, "--yes"))).stderr).toMatch(
    /Removed .*, with VirtualMachine .*the disk/,
  );
  expect([await uids(), await laptop.list("kubevirt.io/v1", "virtualmachines")]).toEqual([[], []]);
});

test("a start that fails is kept with a login to its sound hosts, until sweep --expired takes it", async () => {
  const job = (await newJob({ scripts: { "bad-0": "1s,fail" } })).fleet({ good: {}, bad: {} });
  const { status, stderr } = await job.muster("run", "fleet.yaml", "--keep-on-failure=1s", "--", "true");
  expect([status, stderr]).toEqual([1, expect.stringContaining("Kept the fleet")]);
  expect((await ok(job.muster("ssh", "good-0", "--", "hostname"))).stdout).toBe("good-0\n");
  await eventually(async () => (await json(job, "sweep", "--expired", "--yes")).length > 0);
  expect(await job.objects()).toEqual([]);
});
