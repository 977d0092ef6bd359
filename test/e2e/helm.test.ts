import { cpSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { findFluxRelease, retireFluxRelease } from "../../components/helm/flux";
import { watch } from "../../lib/kube/watch";
import { ROOT } from "../support/files";
import { eventually, ok } from "../support/program";
import { useOpenStack, type NovaJob } from "./support/nova";

const newJob = useOpenStack();
const FLUX = "helm.toolkit.fluxcd.io/v2beta2";
const FINALIZER = "finalizers.fluxcd.io";

const helm = (job: NovaJob, ...args: string[]) => ok(job.run("helm", "--namespace", job.namespace, ...args));
const history = async (job: NovaJob) =>
  JSON.parse((await helm(job, "history", "nova", "-o", "json")).stdout).map((it: any) => it.status);
const bootstrap = (job: NovaJob) => job.get("batch/v1", "jobs", "nova-bootstrap");
const api = (job: NovaJob) => job.get("apps/v1", "deployments", "nova-api-osapi");
const secret = async (job: NovaJob, name: string, key: string) =>
  atob((await job.get("v1", "secrets", name)).data[key]);
const container = (object: any) => object.spec.template.spec.containers[0];
const images = (tags: object) => ({ values: { images: { tags } } });

/** Creates a HelmRelease, at a version that is neither Flux's first nor its latest. */
async function createFluxRelease(job: NovaJob, spec: object = {}) {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const crd = {
    metadata: { name: "helmreleases.helm.toolkit.fluxcd.io" },
    spec: {
      group: "helm.toolkit.fluxcd.io",
      scope: "Namespaced",
      names: { kind: "HelmRelease", plural: "helmreleases" },
      versions: [{ name: "v2beta2", served: true, storage: true, schema }],
    },
  };
  await job.admin.request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
    body: crd,
    tolerate: [409],
  });
  const body = { apiVersion: FLUX, kind: "HelmRelease", metadata: { name: "nova", finalizers: [FINALIZER] }, spec };
  await eventually(() => job.admin.request("POST", job.collection(FLUX, "helmreleases"), { body, tolerate: [404] }));
  await eventually(() => job.admin.get("/apis/helm.toolkit.fluxcd.io"));
  return `${job.collection(FLUX, "helmreleases")}/nova`;
}

/** Does with a deleted HelmRelease what helm-controller does, and then ends. */
async function actAsFlux(job: NovaJob, path: string) {
  const seen = new AbortController();
  let deleted: any;
  const onChange = (object: any) => object.metadata.deletionTimestamp && !deleted && ((deleted = object), seen.abort());
  const watcher = { onList: (all: any[]) => all.forEach(onChange), onChange };
  await watch(job.admin, job.collection(FLUX, "helmreleases"), {}, watcher, seen.signal);
  if (!deleted.spec.suspend) await helm(job, "uninstall", "nova");
  await job.admin.request("PATCH", path, { body: { metadata: { finalizers: [] } } });
}

test("a chart installs with its hook, and upgrades, deleting its Job, when there is cause and only then", async () => {
  const job = await newJob();
  await ok(job.run("ssh-keygen", "-q", "-t", "rsa", "-m", "PKCS8", "-N", "", "-C", "", "-f", "key"));
  job.write("secrets.yaml", { conf: { nova: { database: { password: "hunter2-hunter2" } } } });
  const settings = { ssh: { privateKeyFile: "key" }, valuesFiles: ["secrets.yaml"] };
  job.spec(settings);
  const installed = await ok(job.nova("up"));
  const publicKey = job.read("key.pub").trim();
  expect(JSON.parse(installed.stdout)).toMatchObject({ revision: 1, sshPublicKey: publicKey });
  expect(await secret(job, "nova-ssh", "public-key")).toBe(publicKey);
  expect(parse(await secret(job, "nova-etc", "nova.yaml"))).toEqual({
    // The chart's log_config_append is gone, by a null.
    DEFAULT: { debug: true, state_path: "/var/lib/nova" },
    database: { password: "hunter2-hunter2" },
  });
  expect(container(await job.get("batch/v1", "jobs", "nova-db-sync")).args).toEqual(["install"]);
  expect((await api(job)).status.availableReplicas).toBe(3);
  const first = await bootstrap(job);

  await ok(job.nova("preview", "--expect-no-changes"));
  job.spec({ ...settings, ingress: { className: "edge" }, timeout: "5m" });
  await ok(job.nova("up"));
  expect((await job.get("networking.k8s.io/v1", "ingresses", "compute-novnc-proxy")).spec).toMatchObject({
    ingressClassName: "edge",
    tls: [{ hosts: ["vnc.example.org"], secretName: "nova-novncproxy-certs" }],
  });
  expect([await history(job), (await bootstrap(job)).metadata.uid]).toEqual([["deployed"], first.metadata.uid]);

  job.spec({ ...settings, ...images({ bootstrap: "nova:2" }) });
  await ok(job.nova("preview"));
  expect((await bootstrap(job)).metadata.uid).toBe(first.metadata.uid);
  await ok(job.nova("up"));
  expect(container(await bootstrap(job)).image).toBe("nova:2");
  expect(container(await job.get("batch/v1", "jobs", "nova-db-sync")).args).toEqual(["upgrade"]);
  expect((await job.list("v1", "pods")).filter(({ metadata }) => !metadata.ownerReferences)).toEqual([]);

  job.write("chart/templates/more.yaml", { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "more" } });
  await ok(job.nova("up"));
  expect(await job.get("v1", "configmaps", "more")).toBeDefined();
  await helm(job, "rollback", "nova", "2");
  expect((await job.nova("preview")).stdout).toContain("update  HelmRelease nova");

  // Past the lines that hold the public modulus.
  const keyLine = job.read("key").split("\n")[20]!;
  const privateLine = (await secret(job, "nova-ssh", "private-key")).split("\n")[20]!;
  expect((await job.run("grep", "-rF", "-e", "hunter2", "-e", keyLine, "-e", privateLine, ".muster")).status).toBe(1);
  await ok(job.nova("down"));
  expect([await api(job), await job.list("networking.k8s.io/v1", "ingresses")]).toEqual([undefined, []]);
});

test("a release that helm installed is taken over from Flux with no uninstall, and not by a broken chart", async () => {
  const job = await newJob();
  await helm(job, "install", "nova", "./chart", "--set", "conf.nova.DEFAULT.legacy=yes");
  await ok(job.run("kubectl", "-n", job.namespace, "create", "ingress", "compute", "--rule=old.example.org/=old:80"));
  const path = await createFluxRelease(job);
  const flux = actAsFlux(job, path);
  const uids = async () => [(await api(job)).metadata.uid, (await bootstrap(job)).metadata.uid];
  const before = await uids();

  job.spec({ values: { images: null } });
  expect((await job.nova("up")).stderr).toMatch(/Helm refused the release .*, and nothing was changed:\n.*templates/);
  expect([await uids(), (await job.admin.get<any>(path)).spec]).toEqual([before, {}]);

  job.spec(images({ bootstrap: "nova:2" }));
  await ok(job.nova("up"));
  await flux;
  expect([await job.admin.get(path), await history(job)]).toEqual([undefined, ["superseded", "deployed"]]);
  expect([(await api(job)).metadata.uid, container(await bootstrap(job)).image]).toEqual([before[0], "nova:2"]);
  expect(await secret(job, "nova-etc", "nova.yaml")).not.toContain("legacy");
  expect((await job.get("networking.k8s.io/v1", "ingresses", "compute")).spec.rules).toMatchObject([
    { host: "compute.example.org" },
  ]);
  await ok(job.nova("preview", "--expect-no-changes"));
});

test("a HelmRelease is not deleted unless it is this release's and stays suspended", async () => {
  const job = await newJob();
  const named = { name: "nova", namespace: job.namespace };
  const path = await createFluxRelease(job, { targetNamespace: job.namespace });
  await expect(findFluxRelease(job.admin, named, named)).rejects.toThrow(`set name: ${job.namespace}-nova`);

  // As if a webhook undid the patch.
  const undoing = Object.create(job.admin);
  undoing.request = (method: string, at: string, options: object) =>
    job.admin.request(method, at, method === "PATCH" ? { body: {} } : options);
  await expect(retireFluxRelease(undoing, path, 1)).rejects.toThrow("did not stay suspended");
  // As if someone resumed it between the two requests.
  undoing.request = async (method: string, at: string, options: object) => {
    if (method === "DELETE") await job.admin.request("PATCH", at, { body: { spec: { suspend: false } } });
    return job.admin.request(method, at, options);
  };
  await expect(retireFluxRelease(undoing, path, 0)).rejects.toThrow("still there");
  expect((await job.admin.get<any>(path)).metadata.deletionTimestamp).toBeUndefined();

  await expect(retireFluxRelease(job.admin, path, 1)).rejects.toThrow(`with the finalizers [${FINALIZER}]`);
});

test("a hook that hangs, a Job that is not listed and a rollout that stalls are each named", async () => {
  const job = await newJob();
  job.spec({
    namespace: "made-on-demand",
    values: { images: { tags: { nova_db_sync: "nova:broken" } }, password: "hunter2" },
  });
  expect((await job.nova("up", "--timeout", "2s")).stderr).toContain("The hook Job nova-db-sync has not succeeded");
  expect((await job.run("grep", "-rF", "hunter2", ".muster")).status).toBe(1);
  await ok(job.nova("down"));
  expect((await job.admin.list("/apis/apps/v1/namespaces/made-on-demand/deployments")).items).toEqual([]);

  await helm(job, "install", "nova", "./chart");
  job.spec({ immutableJobs: [], values: { images: { tags: { bootstrap: "hunter2" } }, password: "hunter2" } });
  const { stderr } = await job.nova("up");
  expect(stderr).toMatch(/field is immutable[^]*list it under immutableJobs/);
  expect(stderr).not.toContain("hunter2");

  // The old pods keep the Deployment Available.
  job.spec({ ...images({ nova_api: "nova:broken" }), flavors: [{ name: "never", vcpus: 1, ram: 1 }] });
  expect((await job.nova("up", "--timeout", "8s")).stderr).toMatch(
    /error: Gave up on nova after 8s: the Deployment \S+ has not rolled out: 1 of 3 pods updated/,
  );
  expect((await api(job)).status.conditions).toContainEqual(
    expect.objectContaining({ type: "Available", status: "True" }),
  );
  expect((await job.openstack.request<any>("nova", "GET", "/flavors")).flavors).toEqual([]);
});

test("the library's example runs under plain Pulumi, with its secret kept and its second run idle", async () => {
  const job = await newJob();
  await job.usePlainPulumi();
  cpSync(join(ROOT, "examples", "helm-service.ts"), job.path("index.ts"));
  cpSync(job.path("chart"), job.path("nova/chart"), { recursive: true });
  await ok(job.pulumi("config", "set", "namespace", job.namespace));
  await ok(job.pulumi("config", "set", "--secret", "databasePassword", "hunter2"));
  await ok(job.pulumi("up", "--yes", "--skip-preview"));
  const conf = parse(await secret(job, "nova-etc", "nova.yaml"));
  expect([conf.database, conf.DEFAULT.debug]).toEqual([{ password: "hunter2" }, undefined]);
  expect((await ok(job.pulumi("stack", "export"))).stdout).not.toContain("hunter2");
  await ok(job.pulumi("up", "--yes", "--skip-preview", "--expect-no-changes"));
});
