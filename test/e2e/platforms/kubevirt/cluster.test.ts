import { connectToCluster } from "../../../../cli/cluster/api";
import { INSTALL } from "../../../../cli/cluster/milestones";
import { waitFor } from "../../../../cli/cluster/wait";
import { rangesProvider } from "../../../../components/platforms/kubevirt/cluster/ranges-provider";
import { findOnPath } from "../../../../lib/files";
import { mergePatch } from "../../../../lib/merge";
import { createJobNamespace } from "../../../../sandbox/ci-job";
import { playInstall } from "../../../../sandbox/openshift/install";
import { define, put } from "../../../../sandbox/openshift/objects";
import { writeAssets } from "../../../support/assets";
import { kubeVirtInstall } from "../../../support/kubevirt-assets";
import { eventually, ok } from "../../../support/program";
import { TestCluster } from "../../cluster/cluster";
import { clusterContract } from "../../cluster/contract";

const NAMESPACE = "clusters";
const KINDS = [
  ["kubevirt.io/v1", "virtualmachines"],
  ["kubevirt.io/v1", "virtualmachineinstances"],
  ["cdi.kubevirt.io/v1beta1", "datavolumes"],
  ["networking.k8s.io/v1", "networkpolicies"],
  ["v1", "services"],
  ["v1", "secrets"],
] as const;

async function own({ job, infraId }: TestCluster, apiVersion: string, plural: string) {
  return (await job.list(apiVersion, plural)).filter(({ metadata }) => metadata.name.startsWith(infraId));
}

/** The hosts whose labels a Service selects, without the infraID. */
async function selectedBy(cluster: TestCluster, name: string) {
  const service = (await own(cluster, "v1", "services")).find(({ metadata }) => metadata.name.endsWith(`-${name}`));
  return (await own(cluster, "kubevirt.io/v1", "virtualmachineinstances"))
    .filter(({ metadata }) => Object.entries(service.spec.selector).every(([key, it]) => metadata.labels[key] === it))
    .map(({ metadata }) => metadata.annotations["muster/host"].slice(cluster.infraId.length + 1));
}

const newJob = clusterContract({
  example: "kubevirt-cluster.yaml",
  install: kubeVirtInstall,
  // With platform: none there are no machine sets. The machines look up only what the Services stand behind.
  async lookedUp(cluster) {
    const names = ["api", "api-int", "ingress"];
    const found = names.map(async (name) => [name, (await selectedBy(cluster, name)).includes("master-0")]);
    return Object.fromEntries(await Promise.all(found));
  },
  harmfulChange: { controlPlane: { diskSizeGB: 200 } },

  async prepare(job, role) {
    if (role === "main") await createJobNamespace(job.admin, NAMESPACE);
    Object.assign(job, { namespace: NAMESPACE });
    return { namespace: NAMESPACE };
  },

  async objects(cluster) {
    const lists = KINDS.map(async ([apiVersion, plural]) =>
      (await own(cluster, apiVersion, plural)).map(({ metadata, spec, data }) => [
        `${plural}/${metadata.name}`,
        JSON.stringify([metadata.uid, spec, data]),
      ]),
    );
    return Object.fromEntries((await Promise.all(lists)).flat());
  },

  async bootedWith({ job }, host) {
    const name = (await job.vmi(host))?.spec.volumes[1].cloudInitConfigDrive.secretRef.name;
    const secret = (await job.secrets()).find(({ metadata }) => metadata.name === name);
    return secret && Buffer.from(secret.data.userdata, "base64").toString();
  },

  async loseBootstrapMachine(cluster) {
    const { job, infraId } = cluster;
    const [{ metadata }] = await own(cluster, "kubevirt.io/v1", "virtualmachines");
    await job.admin.request("DELETE", `${job.collection("kubevirt.io/v1", "virtualmachines")}/${metadata.name}`);
    const left = async () => [await job.vmi(`${infraId}-bootstrap`), ...(await own(cluster, ...KINDS[2]))];
    await eventually(async () => !(await left()).some((it) => it?.metadata.name.includes("bootstrap")));
  },

  async addMarked({ job, infraId }) {
    const metadata = { name: `${infraId}-router`, labels: { "muster/fleet": infraId } };
    await job.admin.request("POST", job.collection("v1", "services"), {
      body: { metadata, spec: { ports: [{ port: 443 }] } },
    });
    return metadata.name;
  },

  async whileBootstrapping(cluster) {
    const services = await own(cluster, "v1", "services");
    expect(services.map(({ spec }) => [spec.type, spec.ports.map(({ port }: any) => port)])).toEqual([
      ["LoadBalancer", [6443]],
      ["ClusterIP", [6443, 22623]],
      ["LoadBalancer", [80, 443]],
    ]);
    const [api, internalApi, ingress] = services.map(({ spec }) => spec.clusterIP);
    expect(cluster.outputs().addresses).toEqual({ api, internalApi, ingress });
    const disks = await own(cluster, "cdi.kubevirt.io/v1beta1", "datavolumes");
    expect(disks.map(({ spec }) => spec.storage.resources.requests.storage)).toEqual([
      "100Gi",
      "120Gi",
      "120Gi",
      "120Gi",
    ]);

    const rules = (await own(cluster, "networking.k8s.io/v1", "networkpolicies")).flatMap(({ spec }) => spec.ingress);
    expect(rules.map(({ from, ports }) => [from?.[0], ports?.map(({ port }: any) => port)])).toEqual([
      [{ ipBlock: { cidr: "203.0.113.0/24" } }, [22]],
      [{ podSelector: { matchLabels: { "muster/fleet": cluster.infraId } } }, undefined],
      [undefined, [6443, 80, 443]],
    ]);
  },
});

describe("beyond the contract", () => {
  const WORKER = ["--set", "workers.count=1"];
  let cluster: TestCluster;

  beforeAll(async () => {
    const job = await newJob({ pod: false, extended: true });
    await ok(job.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key"));
    job.standIn({ ssh: `exec ${findOnPath("ssh", job.env.PATH)} -F none -i "${job.path("key")}" "$@"` });
    const installConfig = { controlPlane: { replicas: 1 }, sshKey: job.read("key.pub").trim() };
    const install: any = mergePatch(kubeVirtInstall({ naming: "newer" }), { installConfig });
    cluster = new TestCluster(job, "kubevirt-cluster.yaml", "small", {}, install);
  });

  test("workers boot from worker.ign, and each Service leads only to the machines that can serve it", async () => {
    const { stderr } = await ok(cluster.muster("up", ...WORKER));
    const { job, infraId, assets } = cluster;
    expect(stderr).toContain("with a control plane of 1");
    expect(stderr).toMatch(/\*\.apps\.small\.example\.com: 10\.96\.\S+ .* has no external address yet/);
    expect(Object.keys(job.inventory().all.children.workers.hosts)).toEqual([`${infraId}-worker-0`]);
    const secret = (await job.secrets()).find(({ metadata }) => metadata.name.includes("worker-0"));
    expect(Buffer.from(secret.data.userdata, "base64").toString()).toBe(assets.workerIgnition);
    expect(cluster.stateText()).not.toContain(assets.secrets[2]);
    expect(await selectedBy(cluster, "api-int")).toEqual(["bootstrap", "master-0"]);
    expect(await selectedBy(cluster, "ingress")).toEqual(["master-0", "worker-0"]);
  });

  test("a timeout names the operators, gathers the bootstrap's logs and keeps that machine", async () => {
    const { job, infraId } = cluster;
    const status = { loadBalancer: { ingress: [{ ip: "127.9.0.1" }] } };
    await job.admin.request("PATCH", `${job.collection("v1", "services")}/${infraId}-ingress/status`, {
      body: { status },
    });
    await ok(job.muster("sandbox", "install", "bootstrapped"));
    const failed = await cluster.muster("up", "--wait", "bootstrap", "--timeout", "1s", ...WORKER);
    expect(failed.stderr).toContain(
      "Bootstrap did not complete in 1s. The API answers; etcd has not yet removed its bootstrap member.\n" +
        "These operators are not ready:\n  console is not available: The console's route does not answer\n  ingress",
    );
    expect(failed.status).toBe(1);
    const bundle = /logs are in (\S+)\. /.exec(failed.stderr)![1]!;
    expect((await ok(job.run("tar", "-xzOf", bundle))).stdout).toBe(`${infraId}-bootstrap\n`);
    expect(await job.vmi(`${infraId}-bootstrap`)).toBeDefined();
    expect(failed.stderr).toContain("*.apps.small.example.com: 127.9.0.1");
    expect(cluster.outputs().addresses.ingressExternal).toBe("127.9.0.1");
  });

  test("a forgotten flag does not delete a worker", async () => {
    const refused = await cluster.muster("up");
    expect(refused.stderr).toMatch(/would delete \S+-worker-0-root, .* other parameters: workers\.count \(--set\)/);
    expect(refused.status).toBe(1);
  });

  test.each([
    ["without its manifests, as by 0.1.0,", false, 3],
    ["from its manifests", true, 1],
  ])(
    "a cluster that was begun %s goes on as it was after its first update failed",
    async (_, fromManifests, masters) => {
      const job = await newJob({ pod: false, extended: true });
      const install: any = mergePatch(kubeVirtInstall({ naming: "newer" }), {
        installConfig: { controlPlane: { replicas: 1 } },
      });
      const half = new TestCluster(job, "kubevirt-cluster.yaml", "half", {}, fromManifests ? install : undefined);
      await job.script({ [`${half.infraId}-master-0`]: "pull-error" });
      const failing = half.start("up");
      await failing.printed(/master-0 cannot pull its image/);
      failing.child.kill("SIGINT");
      await failing.result;
      expect(half.outputs()?.memory).toBeUndefined();
      const machines = async () =>
        (await own(half, ...KINDS[0])).flatMap(({ metadata }) =>
          metadata.name.includes("master") ? metadata.uid : [],
        );
      const before = await machines();

      const masterIgnition = job.read("assets/master.ign");
      writeAssets(job.path("assets"), "half", {}, install);
      job.write("assets/master.ign", masterIgnition);
      await job.play(`${half.infraId}-master-0`, "boot");
      await ok(half.muster("up"));
      expect([await machines(), half.outputs().memory.masters]).toEqual([before, masters]);
      expect(before).toHaveLength(masters);
    },
  );

  test("ranges that collide with the host's refuse a new cluster", async () => {
    const job = await newJob({ pod: false, extended: true });
    const check = (account: "admin" | "job", ranges: object) => {
      const connection = { kubeconfig: job.sandbox.controlPlane.kubeconfig(account) };
      const inputs = { connection, namespace: job.namespace, ranges: { pod: [], service: [], ...ranges } };
      return rangesProvider.create(inputs);
    };
    const defaults = { pod: ["10.128.0.0/14"], service: ["172.30.0.0/16"], join: "100.64.0.0/16", genevePort: 6081 };
    await check("job", defaults);
    await expect(check("job", { pod: ["10.96.0.0/12"] })).rejects.toThrow(
      /clusterNetwork 10.96.0.0\/12 overlaps 10.96/,
    );

    const apiVersion = "operator.openshift.io/v1";
    await define(job.admin, apiVersion, "Network");
    const spec = { clusterNetwork: [{ cidr: "10.132.0.0/16" }], defaultNetwork: { type: "OVNKubernetes" } };
    await put(job.admin, { apiVersion, kind: "Network", metadata: { name: "cluster" }, spec });
    await expect(check("admin", defaults)).rejects.toThrow(/created.\n +internalJoinSubnet .*\n +genevePort 6081/);
    await expect(check("admin", { pod: ["10.132.0.0/14"] })).rejects.toThrow("overlaps 10.132.0.0/16");

    const install = { installConfig: { platform: { none: {} }, compute: [{ name: "worker", replicas: 0 }] } };
    const refused = await new TestCluster(job, "kubevirt-cluster.yaml", "usual", {}, install).muster("up");
    expect(refused.stderr).toMatch(/clusterNetwork 10.128.0.0\/14 overlaps[^]*serviceNetwork[^]*OpenShift's defaults/);
    expect([refused.status, await job.list("v1", "services")]).toEqual([2, []]);
  });

  test("a wait outlasts an API server that goes and comes back", async () => {
    const { job } = cluster;
    const { signal } = new AbortController();
    const read = connectToCluster({ assetsFolder: job.path("assets"), env: {} }, "install", signal);
    const seen: string[] = [];
    const onProgress = (_subject: string, text: string) => void seen.push(text);
    const waiting = waitFor(INSTALL, read, { timeoutSeconds: 300, intervalMs: 200, onProgress, signal });
    await eventually(async () => seen.length > 0);
    await job.sandbox.controlPlane.restartApiServer();
    await playInstall(job.admin, "complete");
    await waiting;
    expect([seen[0], seen.at(-1)]).toEqual([
      expect.stringContaining("Working towards"),
      expect.stringContaining("is complete"),
    ]);
    expect(seen).toContain("does not answer at the moment");
  });
});
