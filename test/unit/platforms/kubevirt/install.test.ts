import { join } from "node:path";
import { whatIsMissing } from "../../../../components/kubernetes/readiness/checks";
import { ROOT } from "../../../support/files";
import { faultsOf, fleetOf, load, loadFile } from "../../../support/specs";

const installing = (install: object) => fleetOf({ node: {} }, { install });
const items = (spec: { render(): object }) => (spec.render() as any).items;
const OPERATOR = "{ apiVersion: apps/v1, kind: Deployment, metadata: { name: virt-operator, namespace: virt } }";

test("the upstream example renders the operator, then its object, then the fleet", () => {
  const objects = items(loadFile(join(ROOT, "examples", "install", "kubevirt.yaml")));
  expect(objects.map(({ kind }: any) => kind).join(" ")).toBe(
    "Namespace CustomResourceDefinition Deployment KubeVirt Secret VirtualMachineInstance",
  );
  expect(objects[3].spec).toEqual({
    uninstallStrategy: "BlockUninstallIfWorkloadsExist",
    configuration: { developerConfiguration: { useEmulation: true } },
  });
});

test("the object goes into the operator's namespace, and a Secret of the manifest is not printed", () => {
  const secret = "{ apiVersion: v1, kind: Secret, metadata: { name: pull }, data: { token: aHVudGVyMg== } }";
  const objects = items(load(installing({ kubevirt: { manifest: `---\n${secret}\n---\n${OPERATOR}\n---\n` } })));
  expect(objects[2].metadata.namespace).toBe("virt");
  expect(JSON.stringify(objects)).not.toContain("aHVudGVyMg");
});

test.each([
  [{}, "openshift-cnv", { targetNamespaces: ["openshift-cnv"] }, "redhat-operators", "stable"],
  [{ edition: "community" }, "kubevirt-hyperconverged", undefined, "community-operators", undefined],
  [{ namespace: "own", catalog: "mirror", channel: "next" }, "own", { targetNamespaces: ["own"] }, "mirror", "next"],
])("HyperConverged with %j", (hyperconverged, namespace, groupSpec, source, channel) => {
  const [, group, subscription, operand] = items(load(installing({ hyperconverged })));
  expect([group.spec, subscription.spec.source, subscription.spec.channel]).toEqual([groupSpec, source, channel]);
  expect(operand.metadata).toMatchObject({ name: "kubevirt-hyperconverged", namespace });
});

test.each([
  [{ timeout: "soon" }, /install: needs exactly one of[^]*install.timeout: "soon" is not a duration/],
  [{ kubevirt: { manifest: OPERATOR }, hyperconverged: {} }, /install: needs exactly one of/],
  [{ kubevirt: {} }, /install.kubevirt.manifest: is missing; use the kubevirt-operator.yaml/],
  [{ kubevirt: { manifestFile: "none.yaml" } }, /^[^\n]*manifestFile: Cannot read none.yaml: there is no such file$/],
  [{ kubevirt: { manifest: "<html>" } }, /other than a Kubernetes object at its line 1/],
  [{ kubevirt: { manifest: "a: 1\nb: [" } }, /not valid YAML at its line 2/],
  [
    { kubevirt: { manifest: OPERATOR.replace("Deployment", "KubeVirt") } },
    /no Deployment virt-op[^]*a KubeVirt object/,
  ],
  [{ hyperconverged: { edition: "comunity" } }, /did you mean community/],
])("a bad install is refused: %j", (install, fault) => expect(faultsOf(installing(install)).join("\n")).toMatch(fault));

const available = { type: "Available", status: "True" };
test.each([
  [{ observedGeneration: 2, conditions: [available] }, undefined],
  [{ observedGeneration: 1, conditions: [available] }, "is still being updated"],
  [
    { conditions: [available, { type: "Progressing", status: "True", reason: "Update" }] },
    "is still being updated (Update)",
  ],
  [{ conditions: [{ type: "Synchronized", status: "False", message: "quota" }] }, "is not Available (quota)"],
])("an operand with the status %j", async (status, missing) => {
  const client = { request: async () => ({ metadata: { generation: 2 }, status }) };
  const check = { is: "available", apiVersion: "kubevirt.io/v1", kind: "KubeVirt", namespace: "a", name: "b" } as const;
  expect(await whatIsMissing(client as any, check)).toBe(missing && `the KubeVirt a/b ${missing}`);
});
