import { findSizeProblems } from "../../../../components/platforms/azure/resources/sizes";

const sku = (name: string, zones: string[], capabilities: Record<string, string>) => ({
  resourceType: "virtualMachines",
  name,
  locationInfo: [{ zones }],
  capabilities: Object.entries(capabilities).map(([key, value]) => ({ name: key, value })),
});
const SKUS = [
  sku("Standard_D8s_v5", ["3", "1"], { CpuArchitectureType: "x64", AcceleratedNetworkingEnabled: "True" }),
  sku("Standard_D8ps_v5", [], {
    CpuArchitectureType: "Arm64",
    AcceleratedNetworkingEnabled: "False",
    TrustedLaunchDisabled: "True",
  }),
];

function problems(controlPlane: object) {
  const settings = Object.entries(controlPlane).map(([key, value]) => [`controlPlane.${key}`, JSON.stringify(value)]);
  const client: any = { cloud: { subscriptionId: "s" }, list: async () => SKUS };
  return findSizeProblems(client, { region: '"eastus"', ...Object.fromEntries(settings) });
}

test("a size that has what is asked, or that Azure does not list, passes", async () => {
  const wishes = { acceleratedNetworking: true, trustedLaunch: true };
  expect(await problems({ size: "standard_d8s_v5", zones: ["1", "3"], ...wishes })).toEqual([]);
  expect(await problems({ size: "Standard_New", zones: ["4"], ...wishes })).toEqual([]);
});

test("each thing that a size lacks is named, with the fix", async () => {
  expect(await problems({ size: "Standard_D8s_v5", zones: ["1", "2", "3"] })).toEqual([
    "controlPlane.size has only some zones in this region; set controlPlane.zones: [1, 3].",
  ]);
  expect(
    await problems({ size: "Standard_D8ps_v5", zones: ["1"], acceleratedNetworking: true, trustedLaunch: true }),
  ).toEqual([
    expect.stringContaining("has no zones in this region; set controlPlane.zones: []"),
    expect.stringContaining("is an arm64 size"),
    expect.stringContaining("has no accelerated networking"),
    expect.stringContaining("has no Trusted Launch"),
  ]);
});
