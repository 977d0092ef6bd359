import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { CASES, ROOT, scratchFolder, withCases } from "../../support/files";
import { eventually, launch, ok } from "../../support/program";
import { MUSTER, toolEnv } from "../support/job";

function newUser(extra: object = {}) {
  const [home, temp] = [scratchFolder(), scratchFolder()];
  const env = { ...toolEnv(home), PATH: process.env.PATH, TMPDIR: temp, ...extra };
  const start = (command: string[], cwd = home) => launch(command, { cwd, env });
  /** The processes whose working folder is in this user's temporary folder. */
  const processes = () =>
    readdirSync("/proc").filter((pid) => {
      try {
        return readlinkSync(`/proc/${pid}/cwd`).startsWith(temp);
      } catch {
        return false;
      }
    });
  return { home, temp, start, processes };
}

test("the demo runs a playbook on three VMs and leaves nothing behind", async () => {
  const user = newUser({ POD_NAME: "outer", POD_NAMESPACE: "real", PULUMI_BACKEND_URL: "https://127.0.0.1:1" });
  const { stdout, stderr } = await ok(user.start(["npm", "run", "demo"], ROOT).result);
  expect(stdout.match(/: ok=2 +changed=0 +unreachable=0 +failed=0/g)).toHaveLength(3);
  expect(stderr).toMatch(/worker-1 .*KubeVirt no longer reports/);
  expect(stderr).toContain("worker-1 was deleted");
  expect(user.processes()).toEqual([]);
  expect(readdirSync(user.temp).filter((name) => name.startsWith("muster"))).toEqual([]);
});

withCases("a real Kubespray case goes from its file to a login", async () => {
  const run = ["muster", "run", join(CASES, "ubuntu24-flannel-ha.yml"), "--", "ansible", "all", "-m", "ping"];
  const { stdout } = await ok(newUser().start([...MUSTER, "sandbox", "exec", "--", ...run]).result);
  expect(stdout.match(/^\S+(?= \| SUCCESS)/gm)?.sort()).toEqual(["ubuntu-2404-0", "ubuntu-2404-1", "ubuntu-2404-2"]);
});

test("sandbox up keeps one running until sandbox down, with its own small CRD too", async () => {
  const user = newUser({ MUSTER_SANDBOX_CRDS: "/nonexistent" });
  const { stdout: exports } = await ok(user.start([...MUSTER, "sandbox", "up"]).result);
  try {
    expect(user.processes()).not.toEqual([]);
    const script = `${exports} muster up "$0" --state mine && ssh -F .muster/out/ssh/config worker-1 hostname`;
    const { stdout } = await ok(user.start(["sh", "-c", script, join(ROOT, "examples", "fleet.yaml")]).result);
    expect(stdout).toBe(`${user.home}/.muster/out/inventory.json\nworker-1\n`);
    expect(readFileSync(join(user.home, "mine/.pulumi/stacks/muster/fleet.json"), "utf8")).toContain("VmFleet");
  } finally {
    await ok(user.start([...MUSTER, "sandbox", "down"]).result);
  }
  expect([user.processes(), existsSync(join(user.home, ".muster", "sandbox.json"))]).toEqual([[], false]);
});

test("its servers end with it even after kill -9", async () => {
  const user = newUser();
  const sandbox = user.start([
    ...MUSTER,
    "sandbox",
    "exec",
    "--",
    "sh",
    "-c",
    "echo running; while kill -0 $PPID; do sleep 0.2; done",
  ]);
  await sandbox.printed(/running/);
  expect(user.processes()).not.toEqual([]);
  sandbox.child.kill("SIGKILL");
  await eventually(() => user.processes().length === 0);
});
