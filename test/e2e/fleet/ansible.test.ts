import { readdirSync, statSync } from "node:fs";
import { parse } from "yaml";
import { ok } from "../../support/program";
import { IMAGE, MUSTER, useSandbox } from "../support/job";
import { longTest } from "../support/long";
import { usePython } from "../support/molecule";
import { isolation, startJumpHost } from "../support/networks";

const newJob = useSandbox();

test("Ansible and testinfra check host keys on every route, under a config that turns checking off and in an awkward folder", async () => {
  const job = usePython(await newJob({ folderPrefix: "work space%2Fit's-", extended: true }));
  job.fleet({ node: { count: 2 } });
  job.write(
    "ansible.cfg",
    "[defaults]\nhost_key_checking=False\n[ssh_connection]\nssh_args=-o UserKnownHostsFile=/dev/null\n",
  );
  await ok(job.up());
  await job.play("node-1", "wrong-host-key");
  const { stdout } = await job.ansible("all", "-m", "ping");
  expect(stdout).toMatch(/node-0 \| SUCCESS/);
  expect(stdout).toMatch(/node-1 \| UNREACHABLE[^]*Host key verification failed/);
  await ok(job.ssh("node-0"));
  expect((await job.ssh("node-1")).stderr).toContain("Host key verification failed");

  const { forwarded } = await startJumpHost(job);
  job.write("test_it.py", "def test_name(host):\n    assert host.check_output('hostname') == 'node-0'\n");
  for (const via of ["direct", "apiserver", "jump=bastion", "nodePort"]) {
    if (via !== "direct") await ok(job.up("--via", via, "--wait", "address"));
    const inventory = "--ansible-inventory=.muster/out/inventory.json";
    // Only the API server's route works from a network that has nothing else.
    const pytest = [...(via === "apiserver" ? isolation(job) : []), "pytest", "-v", "--hosts=ansible://all", inventory];
    const { stdout } = await job.run(...pytest, "test_it.py");
    expect([via, stdout]).toEqual([via, expect.stringMatching(/node-0\] PASSED[^]*Host key verification failed/)]);
  }
  expect(forwarded).toHaveLength(2);
});

test("a dual-stack case waits for both addresses, and the user's own ssh options still count", async () => {
  const job = await newJob({ scripts: { all: "boot,2s,dual-stack" } });
  job.write("case.yml", "cloud_image: u\nmode: all-in-one\nipv6_stack: true\n");
  job.write("group_vars/all.yml", { ansible_ssh_extra_args: "-o SetEnv=MINE=1" });
  await ok(job.muster("up", "case.yml", "--inventory", "hosts.json"));
  const ip = await job.ownAddress("u-0");
  const vars = JSON.parse((await ok(job.run("ansible-inventory", "-i", "hosts.json", "--host", "u-0"))).stdout);
  expect(vars).toMatchObject({
    ...{ ansible_host: ip, ip, ip6: `::ffff:${ip}`, ansible_ssh_extra_args: "-o SetEnv=MINE=1" },
    ansible_ssh_common_args: expect.stringContaining("StrictHostKeyChecking=yes"),
  });
});

test("order, groups and variables reach Ansible as written", async () => {
  const job = await newJob();
  job.write(
    "fleet.yaml",
    `kind: fleet
defaults:
  image: ${IMAGE}
  vars: { template: "{{ 6*7 }}", answer: no, mode: 0777, version: 1.10, nested: { list: ["{% raw %}", "a'b\\"c\\nd"] }, port: 80 }
machines:
  zeta: { groups: [etcd] }
  alpha: { names: [Alpha_1.lab], groups: [etcd, web] }
`,
  );
  await ok(job.up());
  const asked = "[groups.etcd, groups.all, template, answer, mode, version, nested, port]";
  const { stdout } = await ok(job.ansible("web", "-m", "debug", "-a", JSON.stringify({ msg: `{{ ${asked} }}` })));
  const order = ["zeta-0", "Alpha_1.lab"];
  expect(JSON.parse(stdout.slice(stdout.indexOf("{"))).msg).toEqual([
    order,
    order,
    "{{ 6*7 }}",
    "no",
    "0777",
    "1.10",
    { list: ["{% raw %}", "a'b\"c\nd"] },
    80,
  ]);
});

test("a !vault value reaches Ansible as one, through the written inventory, the output and the ConfigMap", async () => {
  const job = await newJob({ extended: true });
  job.write("password", "open sesame");
  const vault = ["--vault-password-file", "password"];
  const { stdout: value } = await job.shell(
    `"$(dirname "$(readlink -f "$(command -v ansible)")")/ansible-vault" encrypt_string ${vault.join(" ")} hunter2`,
  );
  const machines = `machines:\n  db:\n    image: ${IMAGE}\n    vars:\n      secret: ${value}\n`;
  job.write("fleet.yaml", `kind: fleet\ninventoryConfigMap: hosts\n${machines}`);
  await job.usePlainPulumi();
  await ok(job.pulumi("up", "--yes", "--skip-preview"));
  await ok(job.muster("export"));
  job.write("output.json", (await ok(job.pulumi("stack", "output", "inventory", "--json"))).stdout);
  const published = (await job.list("v1", "configmaps")).find(({ data }) => data?.["inventory.json"]);
  job.write("published.json", published.data["inventory.json"]);
  for (const inventory of [".muster/out/inventory.json", "output.json", "published.json"]) {
    const { stdout } = await ok(
      job.run("ansible", "all", "-i", inventory, ...vault, "-m", "debug", "-a", "msg={{secret}}"),
    );
    expect(stdout).toContain('"msg": "hunter2"');
  }
});

test("both boot formats let the user's own key in, and no secret lands in state, output or files", async () => {
  const job = await newJob();
  await ok(job.run("ssh-keygen", "-q", "-t", "rsa", "-b", "2048", "-N", "", "-f", "key"));
  const scratchDisks = [{ name: "data", size: "1Gi", mountPath: "/var/lib/my-data" }];
  const files = [{ path: "/etc/token", mode: "0600", contents: { source: "data:,hunter2" } }];
  job.fleet(
    {
      cloud: {
        scratchDisks,
        cloudInit: { write_files: [{ path: "/etc/token", content: `hunter2${"x".repeat(3000)}` }] },
      },
      flatcar: { scratchDisks, ignition: { storage: { files } } },
    },
    { ssh: { user: "tester", privateKeyFile: "key" } },
  );
  const runs = [
    await ok(job.muster("render", "fleet.yaml")),
    await ok(job.muster("preview", "fleet.yaml")),
    await ok(job.up()),
  ];
  expect(job.read(".muster/out/ssh/id_ed25519")).toBe(job.read("key"));
  for (const host of ["cloud-0", "flatcar-0"]) expect((await ok(job.ssh(host, "echo $USER"))).stdout).toBe("tester\n");
  expect((await job.ssh("root@cloud-0")).stderr).toContain("Permission denied");

  const [cloud, ignition] = (await job.secrets()).map(({ data }) => Buffer.from(data.userdata, "base64").toString());
  expect(parse(cloud!).write_files[0].content).toMatch(/^hunter2/);
  job.write("boot.ign", ignition!);
  expect((await ok(job.run("ignition-validate", "boot.ign"))).output).toBe("");

  const stored = readdirSync(job.path(".muster"), { recursive: true, encoding: "utf8" })
    .map((file) => `.muster/${file}`)
    .filter((file) => statSync(job.path(file)).isFile() && !file.endsWith("id_ed25519"));
  const everything = [...runs.map(({ output }) => output), ...stored.map(job.read)].join("\n");
  expect(everything).toContain("muster:index:VmFleet");
  const encoded = Buffer.from(cloud!).toString("base64").slice(0, 60);
  for (const secret of ["hunter2", "PRIVATE KEY", encoded]) expect(everything).not.toContain(secret);
  expect(everything).not.toMatch(/"keySeed": "/);
});

longTest("two runs in one folder each hand their command its own hosts", async () => {
  const job = await newJob();
  for (const name of ["alpha", "beta"])
    job.write(`${name}.yaml`, { kind: "fleet", name, machines: { [name]: { image: IMAGE } } });
  const until = (file: string) => `timeout 240 sh -c 'until [ -e ${file} ]; do sleep 0.1; done'`;
  const start = (name: string, script: string) =>
    job.start(...MUSTER, "run", `${name}.yaml`, "--", "sh", "-ec", script);
  const ping = "ansible all -m ping </dev/null";

  const alpha = start("alpha", `echo waiting; ${until("beta-up")}; ${ping}`);
  await alpha.printed(/waiting/);
  const beta = start("beta", `touch beta-up; ${until("alpha-down")}; ${ping}`);
  const first = await ok(alpha.result).finally(() => job.write("alpha-down", ""));
  const second = await ok(beta.result);

  const reached = [first, second].map(({ stdout }) => stdout.match(/\S+(?= \| SUCCESS)/g));
  expect(reached).toEqual([["alpha-0"], ["beta-0"]]);
  expect(second.stderr).toContain("Another muster command is using the usual files");
  expect(readdirSync(job.path(".muster/out")).sort()).toEqual([".written", "ssh"]);
});
