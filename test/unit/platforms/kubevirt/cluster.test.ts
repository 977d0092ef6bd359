import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { mergePatch } from "../../../../lib/merge";
import { exampleAssets, writeAssets } from "../../../support/assets";
import { kubeVirtInstall } from "../../../support/kubevirt-assets";
import { ROOT, scratchFolder } from "../../../support/files";
import { cleanEnv, launch, ok } from "../../../support/program";
import { faultsOf, load, writeBeside } from "../../../support/specs";

const spec = (rest: object) => ({
  kind: "cluster",
  platform: "kubevirt",
  assets: join(ROOT, "examples", "assets"),
  image: "rhcos:1",
  ...rest,
});
const kinds = (rest: object) => (load(spec(rest)).render() as any).items.map(({ kind }: any) => kind);

test.each([
  [{ image: "Not An Image" }, /\d: image: .* is not an image name/],
  [{ controlPlane: { memory: "16GB" }, bootstrapMachine: { memory: "8Gi" } }, /controlPlane\.memory: .* write 16Gi/],
  [{ controlPlane: { diskSizeGB: 1 } }, /diskSizeGB: 1 must be/],
  [{ networks: [{ name: "lab", multus: "lab" }] }, /needs the pod network/],
  [{ bootstrapMachine: { sshSourceRanges: ["10.1/16"] } }, /sshSourceRanges\[0\]: .* is not a range/],
  [{ workers: { count: 1.5 } }, /workers\.count: 1.5 must be a whole number/],
  [{ workers: { count: 1 } }, /assets: has no worker.ign/],
  [{ bootstrapMachine: { diskSizeGB: 8 } }, /bootstrapMachine\.diskSizeGB: 8 must be/],
  [{ region: "eastus" }, /region: is not available on kubevirt/],
])("%j is refused", (rest, expected) => {
  expect(faultsOf(spec(rest))).toEqual([expect.stringMatching(expected)]);
});

test("SSH has no policy without source ranges, and bootstrap: false leaves out that stage", () => {
  const [vnet, master] = [
    ["Service", "Service", "NetworkPolicy"],
    ["Secret", "VirtualMachine"],
  ];
  const controlPlane = { count: 1 };
  expect(kinds({ controlPlane })).toEqual([...vnet, "Secret", "VirtualMachineInstance", ...master]);
  expect(kinds({ controlPlane, bootstrap: false })).toEqual([...vnet, ...master]);
});

describe("with the installer's manifests", () => {
  const withAssets = (patch: object, rest: object = {}): any => {
    const assets = scratchFolder();
    writeAssets(assets, "demo", {}, mergePatch(kubeVirtInstall({ naming: "older" }), patch) as any);
    return load(spec({ assets, ...rest }));
  };
  const stateWith = (memory?: object) => ({
    resources: memory ? [{ urn: "", type: "pulumi:pulumi:Stack", outputs: { memory } }] : [],
    pendingCreates: [],
  });
  /** There is no cluster to survey, so this ends just after the spec has been planned for the state. */
  const survey = (cluster: any, memory?: object) =>
    cluster.custody.survey(stateWith(memory), "up").catch((it: any) => it);
  const names = ({ items }: any, kind: string) =>
    items.filter((it: any) => it.kind === kind).map(({ metadata }: any) => metadata.name.replace("demo-b4d9q-", ""));
  const SMALL = { installConfig: { controlPlane: { replicas: 1 }, compute: [{ name: "worker", replicas: 2 }] } };

  test("the counts and the ranges are the install-config's", () => {
    const cluster = withAssets(SMALL);
    const machines = [expect.stringMatching(/^bootstrap-/), "master-0", "worker-0", "worker-1"];
    expect(names(cluster.render(), "VirtualMachine")).toEqual(machines);
    expect(JSON.parse(cluster.plan.remembered.facts)).toMatchObject({
      ranges: { pod: ["10.132.0.0/14"], service: ["172.31.0.0/16"], join: "100.66.0.0/16", genevePort: 9880 },
    });
  });

  test.each([
    [
      SMALL,
      { controlPlane: { count: 3 } },
      /yaml:\d+: controlPlane\.count: is 3 here, but 1 in the install-config; leave/,
    ],
    [SMALL, { workers: { count: 1 } }, /workers\.count: is 1 here, but 2 in the install-config's compute\.replicas/],
    [{ installConfig: { platform: { none: null, aws: {} } } }, {}, /platform: .* none, but .* is for "aws"/],
    [
      { files: { "manifests/cluster-scheduler-02-config.yml": { spec: { mastersSchedulable: false } } } },
      {},
      /routers/,
    ],
  ])("%j and %j refuse a new cluster, and not one that exists", async (patch, rest, expected) => {
    const cluster = withAssets(patch, rest);
    expect(await survey(cluster)).toMatchObject({ exitStatus: 2, message: expect.stringMatching(expected) });
    expect((await survey(cluster, { masters: 3, fixed: {} })).message).toMatch(/kubeconfig/i);
  });

  test("a stack of 0.1.0 keeps the objects that it has, with a warning for each difference", async () => {
    const cluster = withAssets(SMALL);
    await survey(cluster, { masters: 3, fixed: {} });
    const { backend, contradictions } = cluster.surveyedPlan();
    const plain = scratchFolder();
    writeAssets(plain, "demo");
    expect(backend.render("config")).toEqual((load(spec({ assets: plain })) as any).plan.backend.render("config"));
    expect(contradictions.map(({ path }: any) => path.join("."))).toEqual(["workers.count", "controlPlane.count"]);
  });

  test("a stack remembers them when bootstrap.ign is gone", async () => {
    const { plan } = withAssets(SMALL);
    rmSync(join(plan.assetsFolder, "bootstrap.ign"));
    const cluster: any = load(spec({ assets: plan.assetsFolder }));
    await survey(cluster, { masters: 1, fixed: {}, assets: plan.remembered });
    expect(cluster.surveyedPlan().backend.render()).toEqual(plan.backend.render());
  });

  test("examples/assets-kubevirt holds the install of the manual", () => {
    for (const [name, text] of Object.entries(exampleAssets(kubeVirtInstall)))
      expect(readFileSync(join(ROOT, "examples", "assets-kubevirt", name), "utf8")).toBe(text);
  });
});

test("a KubeVirt cluster loads no Azure module", async () => {
  const script = `
    const pulumi = require("@pulumi/pulumi");
    pulumi.runtime.setMocks({ newResource: ({ name }) => ({ id: name, state: {} }), call: () => ({}) });
    const document = require("./dist/stacks/document").readDocument("examples/kubevirt-cluster.yaml");
    require("./dist/stacks/load").loadSpec(document, { env: process.env }).plan.backend.build(process.env);
    console.log(Object.keys(require.cache).join("\\n"));`;
  const { stdout } = await ok(
    launch([process.execPath, "-e", script], { cwd: ROOT, env: cleanEnv(writeBeside("home", "")) }).result,
  );
  expect(stdout).toContain("dist/components/platforms/kubevirt/cluster/stages");
  expect(stdout.replaceAll(ROOT, "")).not.toMatch(/azure|\/arm\//);
}, 60_000);
