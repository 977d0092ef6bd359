import { createHash, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isAllowed } from "../../../components/platforms/kubevirt/preflight";
import { PORT_FORWARD_RIGHT } from "../../../components/platforms/kubevirt/reach/rights";
import { freePorts } from "../../../sandbox/ports";
import { ROOT, scratchFolder } from "../../support/files";
import { eventually, launch, ok } from "../../support/program";
import { httpProxy, proxied, serve } from "../support/forward-proxies";
import { MUSTER, useSandbox, type Job } from "../support/job";
import { longTest } from "../support/long";
import { isolation, startJumpHost } from "../support/networks";

const newJob = useSandbox();
const PLAYBOOK = join(ROOT, "examples", "playbook.yml");
const RIGHT = "get on virtualmachineinstances/portforward in subresources.kubevirt.io";

async function dropRight(job: Job) {
  const path = `${job.collection("rbac.authorization.k8s.io/v1", "roles")}/muster`;
  const { rules } = await job.admin.get<any>(path);
  const kept = rules.filter(({ apiGroups }: any) => apiGroups[0] !== "subresources.kubevirt.io");
  await job.admin.request("PATCH", path, { body: { rules: kept } });
  const resourceAttributes = { ...PORT_FORWARD_RIGHT, namespace: job.namespace };
  await eventually(async () => !(await isAllowed(job.sandbox.controlPlane.client("job"), resourceAttributes)));
}

test("from a network that reaches only the API server, run passes a playbook on flapping VMs", async () => {
  const flapping = ["boot", ...Array(200).fill("lose-address,1s,restore-address,0.7s")].join();
  const job = (await newJob({ scripts: { all: flapping } })).fleet({ node: { count: 2 } });
  const run = [...MUSTER, "run", "fleet.yaml", "--timeout=2m", "--", "ansible-playbook", "--become", PLAYBOOK];
  const { stdout, stderr } = await ok(job.run(...isolation(job), ...run));
  expect(
    stderr.match(/^node-\d does not answer SSH \(ECONNREFUSED\) .* so SSH goes through the API server/gm),
  ).toHaveLength(1);
  expect(stdout.match(/node-\d(?= +: ok=2 )/g)).toEqual(["node-0", "node-1"]);
  expect(await job.objects()).toEqual([]);
});

describe("after up --via apiserver has exited", () => {
  let job: Job;
  let kubeconfig: any;
  /** From another folder, and with no KUBECONFIG. */
  const elsewhere = (...command: string[]) =>
    launch(command, { cwd: scratchFolder(), env: { ...job.env, KUBECONFIG: undefined } });
  const ssh = (...args: string[]) => elsewhere("ssh", "-F", job.path(".muster/out/ssh/config"), ...args);
  const failure = async (...args: string[]) => {
    const { status, stderr } = await ssh(...args, "true").result;
    expect([status, stderr]).toEqual([255, expect.not.stringMatching(/waiting|\n +at /)]);
    return stderr;
  };

  beforeAll(async () => {
    job = (await newJob({ folderPrefix: "work space%2Fit's #1-", scripts: { all: "boot" } })).fleet({
      node: { count: 3, networks: [{ name: "default", binding: "masquerade" }] },
    });
    kubeconfig = JSON.parse(readFileSync(job.env.KUBECONFIG!, "utf8"));
    job.write("kube config", kubeconfig);
    job.env.KUBECONFIG = "kube config";
    const { stderr } = await ok(job.up("--via", "apiserver"));
    expect(stderr).toContain("node-0 accepts logins through the API server");
    job.write("kube config", { ...kubeconfig, "current-context": "another" });
  });

  test("Ansible gets in from anywhere and under another context, knows each VM's name, and checks host keys", async () => {
    await job.play("node-1", "wrong-host-key");
    const inventory = job.path(".muster/out/inventory.json");
    const echo = ["ansible", "all", "-i", inventory, "-m", "raw", "-a", "echo {{ muster_vm_name }}"];
    const { stdout } = await elsewhere(...isolation(job), ...echo).result;
    expect(stdout).toContain(`node-0 | CHANGED | rc=0 >>\n${(await job.vmi("node-0")).metadata.name}`);
    expect(stdout).toMatch(/node-1 \| UNREACHABLE[^]*Host key verification failed/);
  });

  test.each(["lose-address", "masquerade-address"])("a new connection waits out %s", async (step) => {
    const address = await job.ownAddress("node-0");
    await job.play("node-0", step);
    await eventually(async () => (await job.reported("node-0")) !== address);
    const login = ssh("node-0", "hostname");
    await login.printed(/waiting for the VM .*does not report its address/);
    await job.play("node-0", "restore-address");
    expect((await ok(login.result)).stdout).toBe("node-0\n");
  });

  test("200 MB arrive whole, though the address is lost meanwhile", async () => {
    const data = Buffer.alloc(200e6, randomBytes(999_983));
    writeFileSync(job.path("large"), data);
    // The guest stops reading halfway until the address is gone. The stand-in's sshd is slow with other ciphers.
    const receive = `{ head -c 100000000; echo half >&2; until [ -e ~/go ]; do sleep 0.1; done; cat; } | sha256sum`;
    const send = `ssh -F "$0" -c aes128-gcm@openssh.com node-0 "$2" < "$1"`;
    const copy = elsewhere("sh", "-c", send, job.path(".muster/out/ssh/config"), job.path("large"), receive);
    await copy.printed(/half/);
    await job.play("node-0", "lose-address");
    await eventually(async () => !(await job.reported("node-0")));
    await ok(ssh("-o", "ProxyCommand=none", "node-0", "touch go").result);
    expect((await ok(copy.result)).stdout).toContain(createHash("sha256").update(data).digest("hex"));
    await job.play("node-0", "restore-address");
    await job.ownAddress("node-0");
  });

  test("the tunnel uses the kubeconfig's proxy, and runs a login command that fails only once", async () => {
    const [{ name, cluster }] = kubeconfig.clusters;
    const proxy = `http://127.0.0.1:${await serve(httpProxy())}`;
    job.write("kube config", { ...kubeconfig, clusters: [{ name, cluster: { ...cluster, "proxy-url": proxy } }] });
    expect((await ok(ssh("node-0", "hostname").result)).stdout).toBe("node-0\n");
    expect(new Set(proxied)).toEqual(new Set([`connect ${new URL(cluster.server).host}`]));

    const args = ["-c", 'echo called >> "$0"; exit 3', job.path("calls")];
    const exec = { apiVersion: "client.authentication.k8s.io/v1beta1", command: "sh", args };
    job.write("kube config", { ...kubeconfig, users: [{ name: "job", user: { exec } }] });
    expect(await failure("node-0")).toContain('login command "sh" failed');
    expect(job.read("calls")).toBe("called\n");
    job.write("kube config", kubeconfig);
  });

  test("a closed port, a paused VM and a deleted one fail without a wait, and say why", async () => {
    const [closedPort] = await freePorts(1);
    expect(await failure("-p", String(closedPort), "node-0")).toMatch(/no tunnel .*dialing VM/);
    await job.play("node-2", "pause");
    await eventually(async () => JSON.stringify((await job.vmi("node-2")).status).includes('"Paused"'));
    expect(await failure("node-2")).toContain("paused");
    await job.removeVm("node-2");
    expect(await failure("node-2")).toContain("has no instance in the cluster");
  });

  test("a missing right is named, also by Ansible, which hides what a ProxyCommand prints", async () => {
    await dropRight(job);
    expect(await failure("node-0")).toContain(RIGHT);
    job.env.ANSIBLE_SSH_CONTROL_PATH_DIR = scratchFolder("cp-");
    expect((await job.ansible("node-0", "-m", "raw", "-a", "true")).stdout).toContain(RIGHT);
  });
});

test("without the right, apiserver is refused before anything is made, and only an unreachable fleet misses it", async () => {
  const job = (await newJob()).fleet({ node: {} });
  await dropRight(job);
  const refused = await job.up("--via=apiserver");
  expect([refused.status, refused.stderr, await job.objects()]).toEqual([1, expect.stringContaining(RIGHT), []]);
  await ok(job.up());
  expect(job.read(".muster/out/ssh/config")).not.toContain("ProxyCommand");
  const isolated = job.start(...isolation(job), ...MUSTER, "up", "fleet.yaml");
  await isolated.printed(new RegExp(`node-0 does not answer SSH .*, nor through the API server .*${RIGHT}`));
  isolated.child.kill();
  await isolated.result;
});

test.each([
  [{}, "--via=nodeport", '--via "nodeport" is not a way to the hosts; did you mean nodePort?'],
  [{}, "--via=jump=-oOption", '--via: "-oOption" is not a jump host'],
  [{ via: { jump: "a,b" } }, "--wait=login", 'ssh.via.jump: "a,b" is not a jump host'],
  [{ via: "tunnel" }, "--wait=login", "ssh.via: must be direct, apiserver, nodePort or { jump: <host> }"],
])("ssh: %j with %s is bad input", async (ssh, flag, message) => {
  const job = (await newJob()).fleet({ node: {} }, { ssh });
  expect(await job.up(flag)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

longTest("a jump host from the user's ssh config, and then NodePorts, serve the same VMs", async () => {
  const job = await newJob({ extended: true });
  job.fleet({ bare: {}, lasting: { virtualMachine: true } }, { ssh: { via: { jump: "bastion" } } });
  const { forwarded } = await startJumpHost(job);
  const refused = await job.up("--via", "jump=stranger@bastion");
  expect([refused.status, await job.objects()]).toEqual([1, []]);
  expect(refused.stderr).toMatch(/Cannot log in to the jump host stranger@bastion: .*Permission denied/);

  expect((await ok(job.up())).stderr).toMatch(/bare-0 accepts logins at \S+ through bastion/);
  const [addresses, uids] = [job.addresses(), await job.uids()];
  forwarded.length = 0;
  expect((await ok(job.ssh("bare-0"))).stdout).toBe("bare-0\n");
  await ok(job.ansible("lasting-0", "-m", "raw", "-a", "true"));
  expect(forwarded).toEqual(Object.values(addresses));

  await ok(job.up("--via", "nodePort"));
  const services = await job.list("v1", "services");
  for (const [host, vars] of Object.entries<any>(job.inventory().all.hosts)) {
    const { spec } = services.find(({ metadata }) => metadata.annotations["muster/host"] === host);
    const expected = {
      ansible_host: "127.0.0.1",
      ansible_port: spec.ports[0].nodePort,
      muster_vm_address: addresses[host],
    };
    expect(vars).toMatchObject(expected);
    expect((await ok(job.ssh(host))).stdout).toBe(`${host}\n`);
  }
  expect(await job.uids()).toEqual(uids);
  await ok(job.muster("down", "fleet.yaml"));
  expect(await job.list("v1", "services")).toEqual([]);
});

test("export takes the stack's ssh.via, and --via wins over it", async () => {
  const job = (await newJob()).fleet({ node: {} }, { ssh: { via: "apiserver" } });
  job.useInstalledPackage();
  await ok(job.pulumi("stack", "init", "dev"));
  await ok(job.pulumi("up", "--yes", "--skip-preview"));
  await ok(job.muster("export"));
  await ok(job.run(...isolation(job), "ssh", "-F", ".muster/out/ssh/config", "node-0", "true"));
  await ok(job.muster("export", "--via=direct"));
  expect(job.read(".muster/out/ssh/config")).not.toContain("ProxyCommand");
});
