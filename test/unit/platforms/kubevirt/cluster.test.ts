import { join } from "node:path";
import { ROOT } from "../../../support/files";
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
