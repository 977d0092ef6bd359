const { importFault } = require("../../../scripts/import-rule");

test.each([
  ["lib/a.ts", "../components/review", /one way/],
  ["lib/a.ts", "@pulumi/pulumi", /one way/],
  ["components/runtime.ts", "../stacks/spec", /one way/],
  ["components/fleet/a.ts", "../platforms", /one way/],
  ["components/cluster/a.ts", "@pulumi/kubernetes/core", /one way/],
  ["stacks/a.ts", "../cli/progress", /one way/],
  ["sandbox/a.ts", "../components", /one way/],
  ["cli/a.ts", "../components/platforms/kubevirt", /Only the platform kubevirt/],
  ["stacks/a.ts", "../components/platforms/future/marks", /Only the platform future/],
  ["components/platforms/future/fleet/a.ts", "../../azure/library", /Only the platform azure/],
  ["components/platforms/platform.ts", "./azure", /Only the platform azure/],
  ["cli/a.ts", "@azure/identity", /is optional/],
  ["components/platforms/kubevirt/a.ts", "@pulumi/azure-native/network", /is optional/],
])("%s must not import %s", (file, specifier, reason) => {
  expect(importFault(file, specifier)).toMatch(reason);
});

test.each([
  ["cli/a.ts", "../components/platforms"],
  ["stacks/a.ts", "../components/platforms/platform"],
  ["components/platforms/index.ts", "./future"],
  ["components/platforms/future/fleet/a.ts", "../marks"],
  ["components/platforms/future/a.ts", "../../fleet/plan"],
  ["components/platforms/azure/a.ts", "@pulumi/azure-native/network"],
  ["stacks/fleet/kubespray.ts", "../../components/platforms/kubevirt"],
])("%s may import %s", (file, specifier) => {
  expect(importFault(file, specifier)).toBeUndefined();
});
