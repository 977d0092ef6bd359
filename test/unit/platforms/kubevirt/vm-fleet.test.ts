import * as pulumi from "@pulumi/pulumi";
import { VmFleet } from "../../../../components";
import { isSecretInput, underMocks, valueOf } from "../../../support/mocks";

const outputs = {
  FleetClaim: () => ({ holder: "first-holder", keySeed: "00".repeat(32) }),
  FleetAddresses: ({ expected }: any) => ({
    records: (isSecretInput(expected) ? expected.value : expected).map((vm: object, i: number) => ({
      ...vm,
      address: `127.0.1.${i + 1}`,
    })),
  }),
};

function create(args: object, opts?: pulumi.ComponentResourceOptions) {
  const base = { name: "lab", namespace: "ci", env: {}, defaults: { image: "example.test/guest:1" } };
  return underMocks(() => new VmFleet("lab", { ...base, machines: { node: {} }, ...args }, opts), { outputs });
}

test("each VM comes after its Secret and the claim, and the inventory comes from the addresses alone", async () => {
  const machines = { node: { groups: ["web"] }, db: { virtualMachine: true } };
  const { result, resources, named } = await create({ machines, addressBy: "ip" });
  expect(resources.map(({ type, name, parent }) => `${parent}/${type} ${name}`).sort()).toEqual([
    "/VmFleet lab",
    "lab/FleetAddresses lab-addresses",
    "lab/FleetClaim lab-claim",
    "lab/Secret lab-db-0",
    "lab/Secret lab-node-0",
    "lab/VirtualMachine lab-db-0",
    "lab/VirtualMachineInstance lab-node-0",
  ]);
  const vmi = named("lab-node-0", "VirtualMachineInstance");
  expect(vmi.dependsOn.sort()).toEqual(["lab-claim", "lab-node-0"]);
  expect(vmi.inputs.metadata.annotations["muster/holder"]).toBe("first-holder");
  expect(named("lab-addresses").dependsOn).toEqual(expect.arrayContaining(["lab-node-0", "lab-db-0"]));
  expect((await valueOf(result.hosts)).map(({ name, address }) => [name, address])).toEqual([
    ["node-0", "127.0.1.1"],
    ["db-0", "127.0.1.2"],
  ]);
});

test("a value may be an Output, and secret boot data makes nothing secret but the Secret and the key", async () => {
  const node = { memory: pulumi.output("3Gi"), cloudInit: pulumi.secret("#cloud-config\nruncmd: [hush]") };
  const { result, resources, named } = await create({ machines: { node } });
  expect(JSON.stringify(named("lab-node-0", "VirtualMachineInstance").inputs.spec)).toContain("3Gi");
  expect(resources.filter(({ inputs }) => JSON.stringify(inputs).includes("hush"))).toEqual([
    named("lab-node-0", "Secret"),
  ]);
  expect(isSecretInput(named("lab-node-0", "Secret").inputs.stringData)).toBe(true);
  expect(await Promise.all([result.inventory, result.sshPrivateKey].map(pulumi.isSecret))).toEqual([false, true]);
});

test("with ready, the playbook and the published inventory come after the wait, whose secrets stay secret", async () => {
  const ready = { command: pulumi.secret("login hush") };
  const { named } = await create({ ready, inventoryConfigMap: "hosts", playbook: { content: "[]", image: "ansible" } });
  for (const later of [named("lab-inventory"), named("lab-playbook", "Job")])
    expect(later.dependsOn).toContain("lab-ready");
  const { hosts, privateKey, bootData } = named("lab-ready").inputs;
  expect([hosts, privateKey, bootData].map(isSecretInput)).toEqual([true, true, true]);
});

test("protect is on the claim and the addresses, so that an edit may still replace a VM", async () => {
  const { resources } = await create({ protect: true });
  expect(resources.filter(({ protect }) => protect).map(({ type }) => type)).toEqual(["FleetClaim", "FleetAddresses"]);
});

test("Pulumi's own protect is on every resource", async () => {
  const { resources } = await create({}, { protect: true });
  expect(resources.filter(({ protect }) => !protect)).toEqual([]);
});

test("the text that explains a replacement differs in the edited fields alone, and keeps a secret", async () => {
  const textOf = async (node: object) => (await create({ machines: { node } })).named("lab-addresses").inputs.machines;
  const [before, after] = [await textOf({ count: 3 }), await textOf({ names: ["x"], labels: { tier: "gold" } })];
  expect(after.split("\n").filter((line: string) => !before.includes(line))).toEqual(["node labels.tier = gold"]);
  expect(isSecretInput(await textOf({ image: pulumi.secret("example.test/hush:1") }))).toBe(true);
});

test("a value that a spec refuses is refused", async () => {
  await expect(create({ machines: { node: { networks: [{ name: "pod", binding: "brige" }] } } })).rejects.toThrow(
    /^VmFleet "lab": machines.node.networks\[0\].binding: "brige" is not allowed; did you mean bridge\?$/,
  );
});

test("an unknown key is a warning", async () => {
  const { warnings, named } = await create({ machines: { node: { memroy: "3Gi" } } });
  expect(warnings).toEqual(['VmFleet "lab": machines.node.memroy: is not a known key; did you mean memory?']);
  expect(named("lab-addresses").inputs.expected).toHaveLength(1);
});

test("os, a catalog, a map of images and spot are arguments too", async () => {
  const machines = {
    a: { os: pulumi.output("debian-12"), spot: true },
    b: { os: "own" },
    c: { image: { kubevirt: pulumi.output("example.test/c:1"), aws: "ami-1" } },
  };
  const { named, warnings } = await create({ machines, catalog: { own: { kubevirt: "example.test/b:1" } } });
  const imageOf = (host: string) =>
    named(`lab-${host}-0`, "VirtualMachineInstance").inputs.spec.volumes[0].containerDisk.image;
  expect([["a", "b", "c"].map(imageOf), warnings]).toEqual([
    ["quay.io/containerdisks/debian:12", "example.test/b:1", "example.test/c:1"],
    [],
  ]);
});
