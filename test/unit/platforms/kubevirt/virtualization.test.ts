import * as pulumi from "@pulumi/pulumi";
import { Virtualization } from "../../../../components";
import { notKnown, refusalOf, secretsOf, unknownsOf } from "../../../support/inputs";
import { underMocks } from "../../../support/mocks";
import { fleetOf, load } from "../../../support/specs";

const manifest = "{ apiVersion: apps/v1, kind: Deployment, metadata: { name: virt-operator, namespace: virt } }";

function create(args: () => object, { preview = false, borrowed = [] as string[] } = {}) {
  const outputs = { InstallClaim: () => (preview ? {} : { holder: "install-1", borrowed }) };
  return underMocks(() => new Virtualization("virt", args()), { outputs, preview });
}

test("upstream's manifest comes after the claim, and the marked KubeVirt object after the operator", async () => {
  const { named } = await create(() => ({ kubevirt: { manifest } }));
  expect(named("virt-claim").inputs).toMatchObject({ kind: "KubeVirt", namespace: "virt" });
  expect(named("virt", "ConfigGroup")).toMatchObject({ inputs: { yaml: manifest }, dependsOn: ["virt-claim"] });
  expect(named("virt", "KubeVirt")).toMatchObject({
    inputs: { metadata: { annotations: { "muster/holder": "install-1" } } },
    dependsOn: ["virt-operator"],
  });
  expect(named("virt-kubevirt").inputs).toMatchObject({ timeoutSeconds: 900, install: { holder: "install-1" } });
});

test("a namespace that was there before is not created", async () => {
  const types = async (borrowed: string[]) =>
    (await create(() => ({ hyperconverged: {} }), { borrowed })).resources.map(({ type }) => type).join(" ");
  const rest = "OperatorGroup Subscription Readiness HyperConverged Readiness";
  expect(await types([])).toBe(`Virtualization InstallClaim Readiness Namespace ${rest}`);
  expect(await types(["openshift-cnv"])).toBe(`Virtualization InstallClaim Readiness ${rest}`);
});

test("what the objects hold may be Outputs, and a secret spec hides nothing else", async () => {
  const { resources, named } = await create(() => ({
    labels: { team: pulumi.output("ci") },
    hyperconverged: { channel: pulumi.output("next"), spec: { token: pulumi.secret("hush") } },
  }));
  expect(named("virt", "Subscription").inputs).toMatchObject({
    metadata: { labels: { team: "ci" } },
    spec: { channel: "next", source: "redhat-operators" },
  });
  expect(resources.flatMap(({ type, inputs }) => secretsOf(inputs).map((key) => `${type}.${key}`))).toEqual([
    "Readiness.checks",
    "HyperConverged.spec",
  ]);
});

test("a preview with an unknown value lists every object", async () => {
  const { named } = await create(() => ({ hyperconverged: { catalog: notKnown() } }), { preview: true });
  const types = ["Namespace", "OperatorGroup", "Subscription", "HyperConverged"];
  expect(types.map((type) => unknownsOf(named("virt", type).inputs))).toEqual([[], [], ["spec"], []]);
});

test.each([
  [{}, /^Virtualization "virt": needs exactly one of/],
  [{ hyperconverged: { edition: "comunity" } }, /hyperconverged.edition: .* did you mean community\?$/],
  [{ hyperconverged: { catalogNamespace: "A" } }, /hyperconverged.catalogNamespace: "A" is not a valid namespace/],
  [{ kubevirt: { manifest, spec: [] } }, /kubevirt.spec: must be a map, not \[\]$/],
])("%j is refused", (args, fault) => expect(create(() => args)).rejects.toThrow(fault));

test("a bad value in an Output is refused before the claim is created", async () => {
  const program = () => new Virtualization("virt", { hyperconverged: { catalogNamespace: pulumi.output("A") } });
  expect(await refusalOf(program)).toEqual({ message: expect.stringContaining("not a valid namespace"), created: [] });
});

test("an unknown key is one warning", async () => {
  const { warnings } = await create(() => ({ hyperconverged: { chanel: "next", spec: pulumi.output({}) } }));
  expect(warnings).toEqual(['Virtualization "virt": hyperconverged.chanel: is not a known key; did you mean channel?']);
});

test("a spec's install creates the objects that render shows", async () => {
  const spec: any = load(fleetOf({ node: {} }, { install: { hyperconverged: { edition: "community" } } }));
  const { named } = await underMocks(() => spec.program(), { preview: true });
  const shown = spec.render().items.slice(0, 4);
  expect(shown.map(({ kind }: any) => named("virtualization", kind).inputs)).toEqual(shown);
});
