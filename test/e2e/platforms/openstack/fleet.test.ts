// One sandbox serves all of these, since starting OpenStack costs as much as several of them.
import { eventually, ok } from "../../../support/program";
import { fleetContract } from "../../fleet/contract";
import { cloudGuests } from "../../support/cloud-guests";
import { useOwnSandbox, type Job } from "../../support/job";
import { longTest } from "../../support/long";

const newJob = useOwnSandbox({ openstack: true });
const COLLECTIONS = ["floatingips", "ports", "routers", "subnets", "networks", "security-groups"];

const call = (job: Job, ...args: Parameters<NonNullable<Job["sandbox"]["openstack"]>["request"]>) =>
  job.sandbox.openstack!.request<any>(...args);
const neutron = async (job: Job, path: string, query = ""): Promise<any[]> =>
  (await call(job, "neutron", "GET", `/${path}?${query}`))[path.replace("-", "_")];
const volumes = async (job: Job): Promise<any[]> =>
  ((await (await fetch(`${job.sandbox.openstack!.urls.nova}/cinder/v3/volumes/detail`)).json()) as any).volumes;

async function servers(job: Job, fleet: string, marker = ""): Promise<any[]> {
  const { servers: page, servers_links: links } = await call(
    job,
    "nova",
    "GET",
    `/servers/detail?all_tenants=1${marker}`,
  );
  const own = page.filter(({ metadata }: any) => metadata["muster-fleet"] === fleet);
  return links ? [...own, ...(await servers(job, fleet, `&marker=${page.at(-1).id}`))] : own;
}

async function things(job: Job, fleet: string) {
  const lists = await Promise.all(COLLECTIONS.map((path) => neutron(job, path, "fields=id&fields=description")));
  const own = lists.flat().filter(({ description }) => description.split(" ").includes(`muster-fleet=${fleet}`));
  return [...(await servers(job, fleet)), ...own].map(({ id }) => id);
}

/** A job whose login is an application credential, of a plain member of a new project. */
async function memberJob(name: string) {
  const job = await newJob({ pod: false });
  const { project } = await call(job, "keystone", "POST", "/projects", { project: { name, domain_id: "default" } });
  const { user } = await call(job, "keystone", "POST", "/users", { user: { name, password: name } });
  const { roles } = await call(job, "keystone", "GET", "/roles?name=member");
  await call(job, "keystone", "PUT", `/projects/${project.id}/users/${user.id}/roles/${roles[0].id}`);
  const url = job.sandbox.openstack!.urls.keystone;
  const post = (path: string, body: object, token = "") =>
    fetch(`${url}/v3${path}`, {
      method: "POST",
      headers: { "content-type": "application/json", ...(token && { "x-auth-token": token }) },
      body: JSON.stringify(body),
    });
  const identity = { methods: ["password"], password: { user: { id: user.id, password: name } } };
  const login = await post("/auth/tokens", { auth: { identity, scope: { project: { id: project.id } } } });
  const token = login.headers.get("x-subject-token")!;
  const made = await post(`/users/${user.id}/application_credentials`, { application_credential: { name } }, token);
  const { id, secret } = ((await made.json()) as any).application_credential;
  const auth = { auth_url: url, application_credential_id: id, application_credential_secret: secret };
  // The provider would not find a file in the job's folder.
  job.write("clouds.yaml", { clouds: { mine: { auth_type: "v3applicationcredential", auth } } });
  const sandboxFiles = { OS_CLIENT_CONFIG_FILE: job.env.OS_CLIENT_CONFIG_FILE };
  Object.assign(job.env, { OS_CLIENT_CONFIG_FILE: undefined, OS_CLIENT_SECURE_FILE: undefined });
  return { job, project: project.id as string, secret: secret as string, sandboxFiles };
}

const writeFleet = (job: Job, name: string, openstack: object, machines: object) =>
  job.write("fleet.yaml", {
    kind: "fleet",
    platform: "openstack",
    name,
    openstack,
    defaults: { os: "debian-12" },
    machines,
  });

fleetContract<Job>({
  platform: "openstack",
  newJob: () => newJob({ pod: false }),
  vms: async (job, fleet) => (await servers(job, fleet)).map(({ id, metadata }) => [metadata["muster-host"], id]),
  things,
  async vanish(job, fleet, host) {
    await cloudGuests(job.env, "openstack", fleet).play(host, "vanish");
    await eventually(async () => !(await servers(job, fleet)).some(({ metadata }) => metadata["muster-host"] === host));
  },
  fill: async (job, fleet) => void (await cloudGuests(job.env, "openstack", fleet).script("all", "unschedulable")),
  async afterUp(job, fleet) {
    const tagged = `tags=muster-fleet=${fleet}`;
    const [group] = await neutron(job, "security-groups", tagged);
    const ingress = group.security_group_rules
      .filter(({ direction }: any) => direction === "ingress")
      .map((it: any) => [it.remote_ip_prefix ?? it.remote_group_id, it.port_range_min, it.port_range_max]);
    const port = Number(job.env.MUSTER_SSH_PORT);
    expect(new Set(ingress)).toEqual(
      new Set([
        ["127.0.0.0/8", port, port],
        [group.id, null, null],
      ]),
    );
    expect((await neutron(job, "ports", tagged)).map((it) => it.security_groups)).toEqual([[group.id], [group.id]]);
    const floating = (await neutron(job, "floatingips", tagged)).map((it) => it.floating_ip_address);
    expect(Object.values(job.addresses()).sort()).toEqual(floating.sort());
    expect((await servers(job, fleet)).map(({ flavor }) => flavor.original_name)).toEqual(["s1.small", "s1.small"]);
  },
});

test("a member's application credential makes servers with volumes in a given network, and stays out of the state", async () => {
  const { job, project, secret, sandboxFiles } = await memberJob("member");
  const machines = { db: { scratchDisks: [{ name: "data", size: "7Gi" }], openstack: { size: "v1.large" } } };
  writeFleet(job, "given", { network: "privat" }, machines);
  expect(await job.up()).toMatchObject({ status: 2, stderr: expect.stringContaining("did you mean private?") });
  expect(await things(job, "given")).toEqual([]);

  writeFleet(job, "given", { network: "private", subnet: "private" }, machines);
  await ok(job.up());
  const [server] = await servers(job, "given");
  expect([server.tenant_id, job.addresses()]).toEqual([project, { "db-0": server.addresses.private[0].addr }]);
  expect((await volumes(job)).map(({ size, image_id }) => [size, Boolean(image_id)])).toEqual([
    [20, true],
    [7, false],
  ]);
  // Keystone's tokens all begin alike.
  expect((await job.run("grep", "-rlF", "-e", secret, "-e", "gAAAAA", ".muster")).stdout).toBe("");

  const own = { ...job.env };
  Object.assign(job.env, sandboxFiles);
  expect((await job.muster("down", "fleet.yaml")).stderr).toMatch(/project member .* now lead to .*project admin/);
  Object.assign(job.env, own);
  await ok(job.muster("down", "fleet.yaml"));
  expect([await things(job, "given"), await volumes(job)]).toEqual([[], []]);
});

longTest("a quota of Nova's or of Neutron's gives exit status 75, and leaves nothing", async () => {
  const { job, project } = await memberJob("limited");
  writeFleet(job, "limited", {}, { a: { count: 2 } });
  const expectNoRoom = async (reason: RegExp) => {
    const { status, stderr } = await job.muster("run", "fleet.yaml", "--", "true");
    expect([status, stderr, await things(job, "limited")]).toEqual([75, expect.stringMatching(reason), []]);
  };
  await call(job, "nova", "PUT", `/os-quota-sets/${project}`, { quota_set: { cores: 0 } });
  await expectNoRoom(/Quota exceeded for cores/);
  await call(job, "nova", "DELETE", `/os-quota-sets/${project}`);
  // With so many hosts, some ports and floating IPs still wait for their turn when the first is refused.
  writeFleet(job, "limited", {}, { a: { count: 7 } });
  await call(job, "neutron", "PUT", `/quotas/${project}`, { quota: { floatingip: 1 } });
  await expectNoRoom(/Quota exceeded for resources: .*floatingip/);
  await call(job, "neutron", "PUT", `/quotas/${project}`, { quota: { floatingip: 50, port: 2 } });
  await expectNoRoom(/Quota exceeded for resources: .*port/);
});

test("hosts that wait for their turn get their addresses too, and no port or floating IP depends on another", async () => {
  const job = await newJob({ pod: false });
  writeFleet(job, "turns", {}, { a: { count: 6 } });
  await ok(job.up("--wait", "address"));
  expect(new Set(Object.values(job.addresses())).size).toBe(6);
  const { resources } = JSON.parse(job.read(".muster/.pulumi/stacks/muster/turns.json")).checkpoint.latest;
  for (const kind of [":Port", ":FloatingIp"]) {
    const made = resources.filter(({ type }: any) => type.endsWith(kind));
    const needed = made.flatMap(({ dependencies }: any) => dependencies).join(" ");
    expect([made.length, needed.includes("FleetClaim"), needed.includes(`${kind}::`)]).toEqual([6, true, false]);
  }
  await ok(job.muster("down", "fleet.yaml"));
});

longTest(
  "a rerun mends a router interface and a rule that the state lacks, starts a stopped server, and an edit of the network works",
  async () => {
    const job = await newJob({ pod: false });
    writeFleet(job, "mended", {}, { a: {} });
    await ok(job.up());
    const path = ".muster/.pulumi/stacks/muster/mended.json";
    const state = JSON.parse(job.read(path));
    const { latest } = state.checkpoint;
    latest.resources = latest.resources.filter(
      ({ type, urn }: any) =>
        !/:(RouterInterface|SecGroupRule|FloatingIp|Instance)$/.test(type) && !/\/(addresses|ready)$/.test(urn),
    );
    job.write(path, JSON.stringify(state));
    await ok(job.up());
    await cloudGuests(job.env, "openstack", "mended").play("a-0", "power-off");
    await eventually(async () => (await servers(job, "mended"))[0].status === "SHUTOFF");
    const before = await things(job, "mended");
    await ok(job.up());
    expect([(await ok(job.ssh("a-0"))).stdout, await things(job, "mended")]).toEqual(["a-0\n", before]);
    writeFleet(job, "mended", { cidr: "192.168.208.0/24" }, { a: {} });
    await ok(job.up());
    expect((await ok(job.ssh("a-0"))).stdout).toBe("a-0\n");
    await ok(job.muster("down", "fleet.yaml"));
    expect(await things(job, "mended")).toEqual([]);
  },
);

longTest("the library's example works under plain Pulumi, with a group that the program makes", async () => {
  const job = await newJob({ pod: false, env: { OS_CLOUD: "sandbox" } });
  await job.usePlainPulumi();
  job.useProgram("platforms/openstack-fleet.ts");
  await ok(job.pulumi("up", "--yes", "--skip-preview"));
  const { hosts } = JSON.parse((await ok(job.pulumi("stack", "output", "inventory", "--json"))).stdout).all;
  expect(Object.keys(hosts)).toEqual(["web-0", "web-1"]);
  await ok(job.pulumi("preview", "--refresh", "--expect-no-changes"));
  expect((await ok(job.pulumi("stack", "export", "--show-secrets"))).stdout).not.toContain(
    job.sandbox.openstack!.password,
  );
  await ok(job.pulumi("destroy", "--yes", "--skip-preview"));
  expect(await things(job, "dev-lab")).toEqual([]);
});
