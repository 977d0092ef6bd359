import { readFileSync, writeFileSync } from "node:fs";
import { ok } from "../../support/program";
import { MUSTER, useSandbox } from "../support/job";

const newJob = useSandbox();
const DIAGNOSTICS = ".muster/out/diagnostics";

test("a failed command is told from a dead VM, and leaves collected files, JUnit and a step summary", async () => {
  const windows = { ansible_connection: "winrm", ansible_port: 5986, ansible_user: "Administrator" };
  const job = (await newJob()).fleet(
    {
      node: { ssh: { user: "tester" }, collect: ["core"], cloudInit: { runcmd: ["login --password swordfish"] } },
      win: { bootFormat: "none", vars: windows },
    },
    { collect: ["logs/*.log", "absent"] },
  );
  job.env.GITHUB_STEP_SUMMARY = job.path("summary.md");
  const inGuest = String.raw`mkdir logs; printf "$USER has swordfish \351\n" > logs/app.log; printf "\377\000" > core; exit 3`;
  const script = `cp "$ANSIBLE_INVENTORY" kept.json; ssh -F "$MUSTER_SSH_CONFIG" node-0 '${inGuest}'`;
  const { status, stderr } = await job.muster("run", "fleet.yaml", "--junit=out/junit.xml", "--", "sh", "-c", script);
  expect([status, stderr]).toEqual([
    3,
    expect.stringContaining("The command failed with exit status 3, and no VM died"),
  ]);
  expect(await job.objects()).toEqual([]);
  expect(JSON.parse(job.read("kept.json")).all.hosts["win-0"]).toMatchObject(windows);

  expect(readFileSync(job.path(`${DIAGNOSTICS}/node-0/files/logs/app.log`), "latin1")).toBe(
    "tester has [redacted] é\n",
  );
  expect([...readFileSync(job.path(`${DIAGNOSTICS}/node-0/files/core`))]).toEqual([255, 0]);
  expect(job.read(`${DIAGNOSTICS}/node-0/not-collected.txt`)).toContain("absent");
  expect(job.read(`${DIAGNOSTICS}/win-0/status.json`)).toContain("Running");
  const cases =
    "import sys, xml.etree.ElementTree as t; print([c.get('name') for c in t.parse(sys.argv[1]).iter('testcase')])";
  expect((await ok(job.run("python3", "-c", cases, "out/junit.xml"))).stdout).toBe("['node-0', 'win-0']\n");
  expect(job.read("summary.md")).toMatch(/is ready: 2 of 2[^]*`has finished cloud-init`[^]*### The command failed/);
});

test("a VM that is evicted or deleted under the command is named at once, and its diagnostics are saved", async () => {
  const job = (await newJob()).fleet({ node: { count: 3 } });
  const script = "echo working; until [ -e done ]; do sleep 0.1; done; exit 4";
  const run = job.start(...MUSTER, "run", "fleet.yaml", "--", "sh", "-c", script);
  await run.printed(/working/);
  await job.loseAddress("node-2");
  await job.play("node-0", "evict");
  await run.printed(/while the command runs, node-0 failed/);
  await job.removeVm("node-1");
  writeFileSync(job.path("done"), "");
  const { status, stderr } = await run.result;
  expect([status, await job.objects()]).toEqual([4, []]);
  expect(stderr).toMatch(
    /2 VMs died under the command, which failed with exit status 4:\n +node-0 .*\n +node-1 vanished/,
  );
  expect(job.read(`${DIAGNOSTICS}/node-0/events.txt`)).toContain("Evicted");
  expect(job.read(`${DIAGNOSTICS}/error.txt`)).toContain("node-1 vanished");
});

test("a missed ready fails the run, in JUnit too, and --wait login does not ask for it", async () => {
  const ready = { command: "echo no database | tee ready.log; exit 9" };
  const job = (await newJob()).fleet({ db: { ready, collect: ["ready.log"] }, web: {} });
  await ok(job.up("--wait=login"));
  const { status, stderr } = await job.up("--timeout=20s", "--junit=junit.xml");
  expect([status, job.has(".muster/out/inventory.json")]).toEqual([1, false]);
  expect(stderr).toMatch(/db-0 accepts logins, and its ready command exits with 9\n +\| no database/);
  expect(job.read("junit.xml")).toMatch(/failures="1"[^]*name="db-0".*\n.*<failure message="db-0 accepts/);
  expect(job.read(`${DIAGNOSTICS}/db-0/files/ready.log`)).toBe("no database\n");
});
