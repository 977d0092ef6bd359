import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { readAssets } from "../../../../components/cluster";
import { mergePatch } from "../../../../lib/merge";
import { writeAssets } from "../../../support/assets";
import { kubeVirtInstall } from "../../../support/kubevirt-assets";
import { kubeVirt } from "../../../../components/platforms/kubevirt/cluster/library";
import { clusterUnderMocks, fromOtherResource, IDENTITY, openText } from "../../../support/cluster-mocks";
import { ROOT, scratchFolder } from "../../../support/files";
import { load } from "../../../support/specs";

const SHARED = { namespace: "ci", image: "example.test/rhcos:1" };
const platformOf = (args: object) => kubeVirt(IDENTITY, { ...SHARED, ...args });
const create = (args: () => object = () => ({}), preview = false) =>
  clusterUnderMocks(() => ({ platform: platformOf(args()) }), preview);
const listed = (resources: any[]) => resources.map(({ type, name }) => `${type} ${name}`).sort();

test("each object comes after the claim, each VM after its Secret, and the addresses after the VMs", async () => {
  const { resources, named, warnings } = await create();
  const objects = resources.filter(({ inputs }) => inputs.metadata);
  expect(listed(objects.filter(({ dependsOn }) => dependsOn.includes("demo-vnet-claim")))).toEqual([
    "NetworkPolicy demo-vnet-policy",
    "Secret demo-bootstrap-bootstrap",
    "Secret demo-cluster-master-0",
    "Service demo-vnet-api",
    "Service demo-vnet-api-int",
    "VirtualMachine demo-cluster-master-0",
    "VirtualMachineInstance demo-bootstrap-bootstrap",
  ]);
  expect(objects).toHaveLength(7);
  expect(named("demo-cluster-master-0", "VirtualMachine").dependsOn).toContain("demo-cluster-master-0");
  expect(named("demo-cluster-addresses").dependsOn).toContain("demo-cluster-master-0");
  expect(warnings).toEqual([]);
});

test.each([
  [{ namespace: undefined }, "namespace: is missing; it must be text"],
  [
    { networks: [{ name: "a", binding: "brige" }] },
    'networks[0].binding: "brige" is not allowed; did you mean bridge?',
  ],
  [{ controlPlane: { accessMode: "Any" } }, 'controlPlane.accessMode: "Any" is not allowed'],
  [{ controlPlane: { diskSizeGB: 1 } }, "controlPlane.diskSizeGB: 1 must be"],
  [{ bootstrapMachine: Promise.resolve({}) }, "bootstrapMachine: must be a plain value"],
])("%j is refused at once", (args, expected) => {
  expect(() => platformOf(args)).toThrow(`kubeVirt: ${expected}`);
});

test("an input is refused once it has resolved, and an unknown key is a warning", async () => {
  await expect(create(() => ({ image: pulumi.output("Not An Image") }))).rejects.toThrow(/is not an image name/);
  const { warnings } = await create(() => ({ privat: true }));
  expect(warnings).toEqual(["kubeVirt: privat: is not a known key; did you mean private?"]);
});

test("a secret Ignition config changes no object and leaves the VM open, and a secret setting stays secret", async () => {
  const inputsWith = async (bootstrapIgnition: () => unknown) => {
    const { resources } = await clusterUnderMocks(() => ({
      platform: platformOf({}),
      bootstrapIgnition: bootstrapIgnition(),
    }));
    return Object.fromEntries(resources.map(({ type, name, inputs }) => [`${type} ${name}`, inputs]));
  };
  const inputs = await inputsWith(() => pulumi.secret("hush"));
  expect(inputs).toEqual(await inputsWith(() => "hush"));
  expect(openText(inputs)).not.toContain("hush");

  const { resources } = await create(() => ({ imagePullSecret: pulumi.secret("hush") }));
  expect(JSON.stringify(resources)).toContain("hush");
  expect(openText(resources)).not.toContain("hush");
});

test("a network may come from the same program, and a preview that does not know it lists every resource", async () => {
  const args = () => ({
    networks: [{ name: "default" }, { name: "lab", multus: fromOtherResource("lab-net") }],
    bootstrapMachine: { sshSourceRanges: [pulumi.output("203.0.113.0/24")] },
  });
  const { resources, named } = await create(args);
  const vm = named("demo-cluster-master-0", "VirtualMachine");
  expect(vm.inputs.spec.template.spec.networks[1]).toEqual({ name: "lab", multus: { networkName: "lab-net" } });
  expect(vm.dependsOn).toContain("other");
  expect(listed(resources)).toContain("NetworkPolicy demo-bootstrap-ssh");
  expect(listed((await create(args, true)).resources)).toEqual(listed(resources));
});

test("render shows the objects that a spec's program creates, under the same names", async () => {
  const assets = join(ROOT, "examples", "assets");
  const spec: any = load({ kind: "cluster", platform: "kubevirt", assets, ...SHARED, controlPlane: { count: 1 } });
  const { resources } = await clusterUnderMocks(() => ({
    platform: spec.plan.backend.build({}).platform,
    bootstrapIgnition: readFileSync(join(assets, "bootstrap.ign"), "utf8"),
  }));
  const summary = (objects: any[]) =>
    Object.fromEntries(objects.map((it) => [`${it.kind} ${it.metadata.name}`, it.spec]));
  const created = resources.map(({ inputs }) => inputs).filter(({ metadata }) => metadata);
  expect(summary(created)).toEqual(summary(spec.render().items));
});

describe("with the installer's assets", () => {
  const folder = scratchFolder();
  const installConfig = { controlPlane: { replicas: 1 }, compute: [{ name: "worker", replicas: 2 }] };
  const written = writeAssets(
    folder,
    "demo",
    {},
    mergePatch(kubeVirtInstall({ naming: "newer" }), { installConfig }) as any,
  );
  const fromAssets = (args: object, earlier?: any) =>
    clusterUnderMocks(() => {
      const assets = readAssets(folder, earlier);
      return { ...assets.args, platform: kubeVirt(assets, { ...SHARED, ...args }) };
    });

  test("they give the counts, the ranges are checked first, and no secret is in the open", async () => {
    const { resources, named, result, warnings } = await fromAssets({});
    expect(listed(resources.filter(({ type }) => type === "VirtualMachine"))).toEqual(
      ["bootstrap-bootstrap", "cluster-master-0", "cluster-worker-0", "cluster-worker-1"].map(
        (it) => `VirtualMachine demo-${it}`,
      ),
    );
    expect(named("demo-vnet-claim").dependsOn).toContain("demo-vnet-ranges");
    expect([result.memory.assets?.masters, warnings]).toEqual([1, []]);
    for (const secret of written.secrets) expect(openText([resources, result.memory])).not.toContain(secret);
  });

  test("a contradiction refuses a new cluster, and is a warning for one that exists", async () => {
    const [args, expected] = [{ workers: { count: 1 } }, /workers.count: is 1 here, but 2 in the install-config/];
    await expect(fromAssets(args)).rejects.toThrow(expected);
    const { memory } = (await fromAssets({})).result;
    expect((await fromAssets(args, memory)).warnings).toEqual([expect.stringMatching(expected)]);
  });

  test("a program that gives an identity alone keeps its objects, and is warned", async () => {
    const identity = { ...IDENTITY, infraId: written.infraId };
    const { resources, warnings } = await clusterUnderMocks(() => ({
      identity,
      masters: 3,
      platform: kubeVirt(identity, SHARED),
      bootstrapIgnition: pulumi.secret(written.bootstrapIgnition),
    }));
    expect(listed(resources)).toContain("VirtualMachineInstance demo-bootstrap-bootstrap");
    expect(warnings).toEqual([
      expect.stringMatching(/masters: is 3 here, but 1 in/),
      expect.stringMatching(/workers.count: stays 0/),
    ]);
  });
});
