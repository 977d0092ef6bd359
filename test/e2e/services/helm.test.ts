import { cpSync } from "node:fs";
import { parse } from "yaml";
import { findFluxRelease, retireFluxRelease } from "../../../components/services/helm/flux";
import { findChart } from "../../../components/services/helm/chart";
import { releaseProvider as provider } from "../../../components/services/helm/release";
import { PRESETS } from "../../../components/services/nova/nova-values";
import { watch } from "../../../lib/kube/watch";
import { eventually, ok } from "../../support/program";
import { MUSTER } from "../support/job";
import { killWhen, useOpenStack, type NovaJob } from "../support/nova";
import { longTest } from "../support/long";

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
  expect(await job.list("batch/v1", "jobs")).toEqual([]);
});

longTest(
  "a release that helm installed is taken over from Flux with no uninstall, and not by a broken chart",
  async () => {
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
  },
);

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

longTest("a hook that hangs, a Job that is not listed and a rollout that stalls are each named", async () => {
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
  job.useProgram("helm-service.ts");
  cpSync(job.path("chart"), job.path("nova/chart"), { recursive: true });
  await ok(job.pulumi("config", "set", "namespace", job.namespace));
  await ok(job.pulumi("config", "set", "--secret", "databasePassword", "hunter2"));
  await ok(job.pulumi("up", "--yes", "--skip-preview"));
  const conf = parse(await secret(job, "nova-etc", "nova.yaml"));
  expect([conf.database, conf.DEFAULT.debug]).toEqual([{ password: "hunter2" }, undefined]);
  expect((await ok(job.pulumi("stack", "export"))).stdout).not.toContain("hunter2");
  await ok(job.pulumi("up", "--yes", "--skip-preview", "--expect-no-changes"));
});

/** As in openstack-helm's charts, one value adds a label to every selector, and is on unless it is given. */
const LABELLED = `
{{- define "labels" }}{ component: metadata
{{- if dig "labels" "include_app_kubernetes_io" true .Values.pod }}, app.kubernetes.io/name: nova{{ end }} }{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata: { name: metadata }
spec:
  replicas: {{ dig "replicas" "metadata" 1 .Values.pod }}
  selector: { matchLabels: {{ include "labels" . }} }
  template:
    metadata: { labels: {{ include "labels" . }} }
    spec: { containers: [{ name: metadata, image: nova }] }
---
apiVersion: v1
kind: Service
metadata: { name: metadata }
spec: { ports: [{ port: 8775 }], selector: {{ .Values.selector | default (include "labels" .) }} }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: compute }
spec:
  selector: { matchLabels: { component: compute } }
  template:
    metadata: { labels: { component: compute } }
    spec: { containers: [{ name: compute, image: nova, securityContext: { privileged: true } }] }
---
apiVersion: v1
kind: Service
metadata: { name: compute }
spec: { ports: [{ port: 22 }], selector: { component: compute } }
`;
const LABELS_OFF = "--set=pod.labels.include_app_kubernetes_io=false";
const selector = async (job: NovaJob) => (await job.get("v1", "services", "metadata")).spec.selector;

test("a takeover keeps Atmosphere's selectors, and values that would change them change nothing", async () => {
  const job = await newJob();
  job.write("chart/templates/labelled.yaml", LABELLED);
  await helm(job, "install", "nova", "./chart", LABELS_OFF);
  const path = await createFluxRelease(job);
  const { uid } = (await bootstrap(job)).metadata;

  job.spec({ values: { pod: { labels: { include_app_kubernetes_io: true } } } });
  const { stderr } = await job.nova("up");
  const both = "metadata: live component=metadata; rendered app.kubernetes.io/name=nova,component=metadata";
  expect(stderr).toContain(`Deployment ${job.namespace}/${both}`);
  expect(stderr).toContain(`Service ${job.namespace}/${both}, which selects no running pod`);
  expect([await history(job), (await bootstrap(job)).metadata.uid]).toEqual([["deployed"], uid]);
  expect([(await job.admin.get<any>(path)).spec, await selector(job)]).toEqual([{}, { component: "metadata" }]);

  const flux = actAsFlux(job, path);
  job.spec();
  await ok(job.nova("up"));
  await flux;
  expect(await selector(job)).toEqual({ component: "metadata" });
  expect(JSON.parse((await helm(job, "get", "values", "nova", "-o", "json")).stdout)).toMatchObject({
    pod: { useHostNetwork: { novncproxy: false } },
    endpoints: {
      compute: { path: { default: "/v2.1" } },
      compute_novnc_proxy: { path: { default: "/vnc_lite.html" } },
    },
  });

  const body = { spec: { selector: { left: "over" } } };
  await job.admin.request("PATCH", `${job.collection("v1", "services")}/metadata`, { body });
  const rerun = await job.nova("up");
  expect([rerun.status, rerun.stderr]).toEqual([
    1,
    expect.stringContaining("selects no pod with component=metadata,left"),
  ]);
  await job.shell(/kubectl patch .*/.exec(rerun.stderr)![0]);
  await ok(job.nova("up"));
  expect(await history(job)).toHaveLength(2);
});

/** Kills the command while Helm waits for a hook that hangs, and then mends the spec. */
async function killInHook(job: NovaJob, ...command: string[]) {
  job.spec(images({ nova_db_sync: "nova:broken" }));
  const hangs = (hook: any) => hook && container(hook).image === "nova:broken";
  await killWhen(job, async () => hangs(await job.get("batch/v1", "jobs", "nova-db-sync")), ...command);
  job.spec();
}

test("down removes what a first up had installed when it was killed", async () => {
  const job = await newJob();
  await killInHook(job, ...MUSTER, "up", "spec.yaml");
  await ok(job.nova("down"));
  expect([await api(job), await job.secrets(), await job.list("batch/v1", "jobs")]).toEqual([undefined, [], []]);
});

longTest("plain Pulumi goes on after a kill in an install or an upgrade, and runs the install's hooks", async () => {
  const job = await newJob();
  job.write("chart/templates/once.yaml", {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "once", annotations: { "helm.sh/hook": "post-install", "helm.sh/hook-weight": "1" } },
  });
  await job.usePlainPulumi("spec.yaml");
  const up = ["up", "--yes", "--skip-preview"];
  for (const status of ["pending-install", "pending-upgrade"]) {
    await killInHook(job, "pulumi", ...up, "--non-interactive");
    expect((await history(job)).at(-1)).toBe(status);
    await ok(job.pulumi("cancel", "--yes"));
    await ok(job.pulumi(...up));
    expect((await history(job)).at(-1)).toBe("deployed");
    expect(await job.get("v1", "configmaps", "once")).toBeDefined();
  }
});

longTest("down lists a release that is not the stack's, and leaves it with its Ingresses", async () => {
  const job = await newJob();
  job.spec();
  await ok(job.nova("up", "--stack=first"));
  await ok(job.nova("up", "--stack=heir"));
  expect((await job.nova("up", "--stack=first")).stderr).toContain("someone else has reinstalled or taken over");
  const { status, stderr } = await job.nova("down", "--stack=first");
  expect([status, stderr]).toEqual([1, expect.stringContaining(`helm uninstall -n ${job.namespace} nova`)]);
  expect(await job.list("networking.k8s.io/v1", "ingresses")).toHaveLength(2);
  expect(await history(job)).toEqual(["superseded", "deployed"]);

  job.spec({ chart: "gone", valuesFiles: ["gone.yaml"], ssh: { privateKeyFile: "gone" } });
  await ok(job.nova("down", "--stack=heir"));
  expect(await api(job)).toBeUndefined();
});

describe("the release's provider", () => {
  const realEnv = process.env;
  let job: NovaJob;
  beforeEach(async () => {
    job = await newJob();
    job.write("chart/templates/labelled.yaml", LABELLED);
    process.env = job.env;
    jest.spyOn(console, "log").mockImplementation();
  });
  afterEach(() => void (process.env = realEnv));

  const inputs = (values: object = {}, rest: object = {}) => ({
    ...{ name: "nova", namespace: job.namespace, holder: "ours", immutableJobs: [], timeoutSeconds: 60 },
    chart: findChart({ chart: "chart" }, job.folder, () => undefined),
    values: JSON.stringify(values),
    presets: PRESETS.map((preset) => JSON.stringify(preset)),
    ...rest,
  });
  const create = async (given = inputs()) => (await provider.create(given)).outs!;
  const update = async (state: any, given = inputs()) => (await provider.update!("id", state, given)).outs!;
  const everyVerb = (state: any) => [
    () => provider.read!("id", state),
    () => provider.diff!("id", state, inputs()),
    () => update(state, inputs({ new: 1 })),
  ];

  test("a release of 0.1.0 is left alone, gets its cluster on a refresh, and keeps its selectors", async () => {
    await helm(job, "install", "nova", "./chart", "--set=old=yes");
    const state = { ...inputs({ old: "yes" }, { holder: undefined, presets: undefined }), revision: 1 };
    const stored = JSON.parse(JSON.stringify(state));
    await eventually(async () => !(await provider.diff!("id", stored, inputs({ old: "yes" }))).changes);
    await expect(provider.delete!("id", { ...stored, values: '{"old":"no"}' })).rejects.toThrow("does not record");

    const { props } = await provider.read!("id", stored);
    expect(props!.cluster).toMatchObject({ server: job.admin.server });
    expect((await update(props)).revision).toBe(2);
    expect(await selector(job)).toEqual({ component: "metadata", "app.kubernetes.io/name": "nova" });
  });

  test("a Service needs a pod unless its workload wants none", async () => {
    const astray = { selector: "{ component: other }" };
    await expect(create(inputs(astray, { timeoutSeconds: 10 }))).rejects.toMatchObject({
      message: expect.stringMatching(/metadata selects no pod with component=other. No workload of the chart/),
      properties: { revision: 1 },
    });
    const state = await create(inputs({ pod: { replicas: { metadata: 0 } } }));
    await expect(update(state, inputs(astray))).rejects.toThrow("selects no pod of the rendered chart");
    await job.admin.request("DELETE", `${job.collection("v1", "services")}/metadata`);
    await update(state, inputs({ pod: { replicas: { metadata: 0 } } }));
    expect(await selector(job)).toEqual({ component: "metadata" });
  });

  test("nothing is done in another cluster, or to a release that was reinstalled", async () => {
    const state = await create();
    await helm(job, "uninstall", "nova");
    await helm(job, "install", "nova", "./chart", LABELS_OFF);
    const elsewhere = { ...state, cluster: { server: "https://prod.invalid", uid: "other" } };
    for (const verb of [...everyVerb(elsewhere), () => provider.delete!("id", elsewhere)]) {
      await expect(verb()).rejects.toThrow(/in the cluster at https:..prod.invalid .* points at https:..127/);
    }
    for (const verb of everyVerb(state)) await expect(verb()).rejects.toThrow("someone else has reinstalled");
    await provider.delete!("id", state);
    expect(await history(job)).toEqual(["deployed"]);

    // Two states of one job and stack name.
    const first = await create();
    await create();
    await provider.delete!("id", first);
    expect(await history(job)).toHaveLength(3);
  });

  test("another's unfinished upgrade is refused though it inherits the labels, and an own uninstall is finished", async () => {
    const state = await create();
    const hold = (...args: string[]) => {
      const isHeld = async () => /pending|uninstalling/.test((await history(job)).at(-1));
      return killWhen(job, isHeld, "helm", "-n", job.namespace, ...args);
    };
    await hold("upgrade", "nova", "./chart", LABELS_OFF, "--set=images.tags.nova_db_sync=nova:broken");
    await expect(update(state)).rejects.toThrow("is pending-upgrade: another run");
    await expect(provider.delete!("id", state)).rejects.toThrow("is pending-upgrade: another run");
    await job.admin.request("DELETE", `${job.collection("v1", "secrets")}/sh.helm.release.v1.nova.v2`);

    const etc = `${job.collection("v1", "secrets")}/nova-etc`;
    await job.admin.request("PATCH", etc, { body: { metadata: { finalizers: ["example.org/held"] } } });
    await hold("uninstall", "nova", "--wait");
    await job.admin.request("PATCH", etc, { body: { metadata: { finalizers: [] } } });
    await expect(create(inputs({}, { holder: "theirs" }))).rejects.toThrow("is uninstalling: another run");
    await update(state, inputs({}, { holder: "a later job" }));
    expect(await history(job)).toEqual(["deployed"]);
    // The state from before the new install, as after a kill.
    await provider.delete!("id", state);
    expect(await job.secrets()).toEqual([]);
  });
});
