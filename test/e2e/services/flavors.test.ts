import { createServer as createPlainServer, request, type RequestListener } from "node:http";
import { createServer } from "node:https";
import { flavorsProvider } from "../../../components/services/nova/flavors-provider";
import { listenOnLoopback } from "../../../sandbox/ports";
import { ok } from "../../support/program";
import { useOpenStack, type NovaJob } from "../support/nova";
import { longTest } from "../support/long";

const newJob = useOpenStack();
let job: NovaJob;
const realEnv = process.env;

const nova = (method: string, path: string, body?: object) => job.openstack.request<any>("nova", method, path, body);
const keystone = (method: string, path: string, body?: object) =>
  job.openstack.request<any>("keystone", method, path, body);
const show = async (id: string) => (await nova("GET", `/flavors/${id}`)).flavor;
const small = (name: string, rest: object = {}) => ({ name, vcpus: 1, ram: 64, disk: 1, ...rest });

async function allFlavors(marker = ""): Promise<any[]> {
  const { flavors } = await nova("GET", `/flavors/detail?is_public=None${marker}`);
  return flavors.length > 0 ? [...flavors, ...(await allFlavors(`&marker=${flavors.at(-1).id}`))] : [];
}

/** Has the provider, called in this process, use these settings of a cloud. */
function useCloud(cloud: object) {
  job.write("other-clouds.yaml", { clouds: { other: { ...job.openstack.cloud, ...cloud } } });
  const file = job.path("other-clouds.yaml");
  process.env = { OS_CLIENT_CONFIG_FILE: file, OS_CLIENT_SECURE_FILE: file };
}
const reconcile = async (flavors: any[], timeoutSeconds = 100) =>
  (await flavorsProvider.create({ flavors, timeoutSeconds })).outs!;

beforeEach(async () => {
  job = await newJob();
  job.openstack.novaReachesKeystone = true;
  for (const { id } of await allFlavors()) await nova("DELETE", `/flavors/${id}`);
  useCloud({});
  jest.spyOn(console, "log").mockClear().mockImplementation();
});
afterEach(() => void (process.env = realEnv));

test("the example's flavors are created through 503s, left alone, changed and removed", async () => {
  job.openstack.novaReachesKeystone = false;
  const first = job.start("muster", "up", "nova.yaml");
  await first.printed(/Nova at \S+ answers 503/);
  job.openstack.novaReachesKeystone = true;
  const ids = JSON.parse((await ok(first.result)).stdout).flavorIds;
  expect(await show(ids["m1.small"])).toMatchObject({ ram: 2048, disk: 20, "os-flavor-access:is_public": true });
  expect(await show(ids["c1.pinned"])).toMatchObject({ extra_specs: { "hw:cpu_policy": "dedicated" } });
  await ok(job.muster("preview", "nova.yaml", "--expect-no-changes"));

  const { projects } = await keystone("GET", "/projects");
  await nova("POST", `/flavors/${ids["c1.pinned"]}/action`, { addTenantAccess: { tenant: projects[0].id } });
  await nova("POST", `/flavors/${ids["m1.tiny"]}/os-extra_specs`, { extra_specs: { "by hand": "1" } });
  job.write(
    "nova.yaml",
    job
      .read("nova.yaml")
      .replace("vcpus: 4", "vcpus: 8")
      .replace(/.*m1\.small.*\n/, ""),
  );
  expect((await ok(job.muster("preview", "nova.yaml"))).stderr).toContain("c1.pinned to replace: vcpus 4 -> 8");
  const later = JSON.parse((await ok(job.muster("up", "nova.yaml"))).stdout);
  expect(later).toMatchObject({ revision: 1, flavorIds: { "m1.tiny": ids["m1.tiny"] } });
  expect((await allFlavors()).map(({ name, vcpus, extra_specs }) => [name, vcpus, extra_specs]).sort()).toEqual([
    ["c1.pinned", 8, { "hw:cpu_policy": "dedicated", "hw:mem_page_size": "2MB" }],
    ["m1.tiny", 1, {}],
  ]);
  const access = await nova("GET", `/flavors/${later.flavorIds["c1.pinned"]}/os-flavor-access`);
  expect(access.flavor_access).toMatchObject([{ tenant_id: projects[0].id }]);

  expect((await job.run("grep", "-rF", job.openstack.password, ".muster")).status).toBe(1);
  await ok(job.muster("down", "nova.yaml"));
  expect(await allFlavors()).toEqual([]);
});

longTest(
  "a private match on a later page is adopted through OS_*, becomes an instancetype, and outlives down",
  async () => {
    for (const id of "abcdef") await nova("POST", "/flavors", { flavor: small(`filler-${id}`, { id }) });
    await nova("POST", "/flavors", {
      flavor: small("old", { id: "z", swap: 64, "os-flavor-access:is_public": false }),
    });
    const apiVersion = "instancetype.kubevirt.io/v1beta1";
    Object.assign(job.env, {
      OS_AUTH_URL: `${job.openstack.urls.keystone}/v3/`,
      OS_USERNAME: "admin",
      OS_PASSWORD: job.openstack.password,
      OS_PROJECT_NAME: "admin",
    });
    job.spec({ instancetypes: true, flavors: [small("old", { isPublic: false }), small("new", { id: 7, ram: 2048 })] });

    expect(JSON.parse((await ok(job.nova("up"))).stdout).flavorIds).toEqual({ old: "z", new: "7" });
    expect((await job.get(apiVersion, "virtualmachineinstancetypes", "old")).spec.memory).toEqual({ guest: "64Mi" });
    const shared = await job.admin.get<any>(`/apis/${apiVersion}/virtualmachineclusterinstancetypes/new`);
    expect(shared.spec).toEqual({ cpu: { guest: 1 }, memory: { guest: "2Gi" } });
    await ok(job.nova("preview", "--expect-no-changes"));
    await ok(job.nova("down"));
    expect((await allFlavors()).map(({ id }) => id).join("")).toBe("abcdefz");
  },
);

test("a clouds.yaml in the working folder is found, and a wrong password is not tried again", async () => {
  const { auth } = job.openstack.cloud as any;
  job.write("clouds.yaml", { clouds: { here: { auth: { ...auth, password: "hunter2" } } } });
  job.env.OS_CLIENT_CONFIG_FILE = undefined;
  job.spec({ cloud: "here", flavors: [small("a")] });
  const { stderr } = await job.nova("up");
  expect(stderr).toMatch(/error: Keystone at \S+ refused the login: 401 .* Check the cloud "here" in \S+clouds.yaml/);
  expect(stderr).not.toMatch(/hunter2|flavors waiting/);
  await ok(job.nova("down"));
});

test("a change over TLS whose every reply is lost once, with a token that expires, ends as if none was", async () => {
  await nova("POST", "/flavors", { flavor: small("a", { id: "1" }) });
  const seen = new Set<string>();
  const tls = job.sandbox.controlPlane.tls();
  const lossy = createServer(tls, (incoming, outgoing) => {
    const call = `${incoming.method} ${incoming.url}`;
    const isFirst = !seen.has(call);
    seen.add(call);
    const headers = { ...incoming.headers, ...(isFirst && seen.size === 1 && { "x-auth-token": "expired" }) };
    const onward = request(job.openstack.urls.nova + incoming.url, { method: incoming.method, headers }, (reply) => {
      if (isFirst && incoming.method !== "GET") outgoing.destroy();
      else reply.pipe(outgoing.writeHead(reply.statusCode!, reply.headers));
    });
    incoming.pipe(onward);
  });
  const front = { compute_endpoint_override: `https://127.0.0.1:${await listenOnLoopback(lossy.unref())}/v2.1` };
  useCloud(front);
  await expect(reconcile([small("a")], 0)).rejects.toThrow("certificate");
  job.write("ca.pem", tls.cert);
  useCloud({ ...front, cacert: job.path("ca.pem") });
  const { ids } = await reconcile([small("a", { ram: 128, extraSpecs: { k: "v" } })]).finally(() => lossy.close());
  expect([...seen].filter((call) => !call.startsWith("GET"))).toHaveLength(3);
  expect(await allFlavors()).toMatchObject([{ id: ids[0], name: "a", ram: 128, extra_specs: { k: "v" } }]);
});

test("400 and 403 fail at once, and 503 at the deadline", async () => {
  await expect(reconcile([small("a", { ram: 0 })])).rejects.toThrow(/Nova refused POST \/flavors: 400 .*ram/);

  const [{ projects }, { roles }] = [await keystone("GET", "/projects"), await keystone("GET", "/roles?name=member")];
  const { user } = await keystone("POST", "/users", { user: { name: "member", password: "member" } });
  await keystone("PUT", `/projects/${projects[0].id}/users/${user.id}/roles/${roles[0].id}`);
  useCloud({ auth: { ...(job.openstack.cloud as any).auth, username: "member", password: "member" } });
  await expect(reconcile([small("a")])).rejects.toThrow(/Nova refused POST \/flavors: 403 .*need the admin role/);
  expect(console.log).not.toHaveBeenCalled();

  job.openstack.novaReachesKeystone = false;
  await expect(reconcile([small("a")], 2)).rejects.toThrow(/Gave up on the flavors after 2s: Nova at \S+ answers 503/);
});

test("nothing is deleted for a list that cannot work, or in another cloud", async () => {
  const { users } = await keystone("GET", "/users?name=admin");
  const { application_credential: made } = await keystone("POST", `/users/${users[0].id}/application_credentials`, {
    application_credential: { name: "ci" },
  });
  const auth = { application_credential_id: made.id, application_credential_secret: made.secret };
  useCloud({ auth_type: "v3applicationcredential", auth: { auth_url: job.openstack.urls.keystone, ...auth } });
  const state = await reconcile([small("a"), small("b")]);
  await nova("POST", "/flavors", { flavor: small("theirs", { id: "9" }) });
  const before = await allFlavors();

  const flavors = [small("a", { ram: 128 }), small("c", { id: "9" })];
  await expect(flavorsProvider.update!("flavors", state, { flavors, timeoutSeconds: 60 })).rejects.toThrow(
    'The id "9" of c belongs to the flavor theirs.',
  );
  await expect(flavorsProvider.delete!("flavors", { ...state, site: "elsewhere" })).rejects.toThrow("in elsewhere");
  job.openstack.novaReachesKeystone = false;
  await flavorsProvider.delete!("flavors", { ...state, timeoutSeconds: 0 });
  expect(console.log).toHaveBeenLastCalledWith(expect.stringContaining("are left in Nova's database"));
  job.openstack.novaReachesKeystone = true;
  expect(await allFlavors()).toEqual(before);
});

longTest("down lists the flavors that a broken Nova keeps, and does not say Removed", async () => {
  job.spec({ flavors: [small("kept")] });
  await ok(job.nova("up"));
  job.openstack.novaReachesKeystone = false;
  const { status, stderr } = await job.nova("down");
  job.openstack.novaReachesKeystone = true;
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/left in place:\n +the flavor kept: Nova did not answer/),
  ]);
  expect(stderr).not.toContain("Removed");
  expect((await allFlavors()).map(({ name }) => name)).toEqual(["kept"]);
  expect((await ok(job.nova("down"))).stderr).toContain("Nothing to remove");
});

test("flavors that a killed run created go with the list, and those of others stay", async () => {
  await nova("POST", "/flavors", { flavor: small("adopted", { id: "1" }) });
  const journal = { connection: { kubeconfig: job.env.KUBECONFIG }, namespace: job.namespace };
  const create = async (holder: string, flavors: any[]) =>
    (await flavorsProvider.create({ flavors, timeoutSeconds: 100, holder, journal })).outs!;
  const names = async () => (await allFlavors()).map(({ name }) => name).sort();
  await create("theirs", [small("theirs")]);
  const flavors = [small("adopted", { id: "1", ram: 128 }), small("theirs"), small("free"), small("set", { id: "2" })];
  // A kill loses what a create or an update returns.
  await create("ours", flavors);
  const state = await create("ours", flavors);
  expect(state.created.map(({ name }) => name).sort()).toEqual(["free", "set"]);
  const more = [...flavors, small("later"), small("later-set", { id: "3" })];
  await flavorsProvider.update!("flavors", state, { flavors: more, timeoutSeconds: 100, holder: "next job", journal });

  await flavorsProvider.delete!("flavors", state);
  expect([await names(), await job.list("v1", "configmaps")]).toEqual([["adopted", "theirs"], []]);
});

/** Has the provider reach Nova through this handler. */
async function useFront(handler: RequestListener) {
  const port = await listenOnLoopback(createPlainServer(handler).unref());
  useCloud({ compute_endpoint_override: `http://127.0.0.1:${port}/v2.1` });
}

test("the 404 of an Ingress that is not yet in use is waited out", async () => {
  let refusals = 2;
  await useFront((incoming, outgoing) => {
    if (refusals-- > 0) return void outgoing.writeHead(404).end("default backend - 404");
    const { method, headers, url } = incoming;
    incoming.pipe(
      request(job.openstack.urls.nova + url, { method, headers }, (reply) =>
        reply.pipe(outgoing.writeHead(reply.statusCode!, reply.headers)),
      ),
    );
  });
  expect((await reconcile([small("a", { id: "1" })])).ids).toEqual(["1"]);
});

test("a list of flavors whose pages never end is an error", async () => {
  const page = { flavors: [], flavors_links: [{ rel: "next", href: "http://nova.invalid/?marker=a" }] };
  await useFront((_incoming, outgoing) => outgoing.end(JSON.stringify(page)));
  await expect(reconcile([small("a")])).rejects.toThrow("list of flavors does not end");
}, 60_000);
