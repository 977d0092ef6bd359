import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { HelmService } from "../../../components";
import { ROOT } from "../../support/files";
import { secretsOf, unknownsOf, notKnown } from "../../support/inputs";
import { underMocks, valueOf } from "../../support/mocks";

const base = { namespace: "apps", chart: join(ROOT, "examples", "nova", "chart"), env: {} };
const api = { host: "api.example.org", service: "api", port: 80 };

function create(args: () => object, preview = false) {
  const outputs = { HelmRelease: () => ({ revision: 3 }) };
  return underMocks(() => new HelmService("web", { ...base, ...args() }), { outputs, preview });
}

test("the Ingresses and the rollout come after the release, whose values are merged and secret", async () => {
  const values = [{ a: { b: 1, c: 1 } }, { a: { c: null } }];
  const { result, resources, named } = await create(() => ({ values, ingresses: { api }, deployments: ["api"] }));
  expect(resources.map(({ type, name, parent, dependsOn }) => `${parent}/${type} ${name} ${dependsOn}`).sort()).toEqual(
    ["/HelmService web ", "web/HelmRelease web ", "web/Ingress web-api web", "web/Readiness web-rollout web"],
  );
  const { inputs } = named("web", "HelmRelease");
  expect(inputs).toMatchObject({ name: "web", timeoutSeconds: 600, fluxRelease: { name: "web", namespace: "apps" } });
  expect([secretsOf(inputs), inputs.values.value]).toEqual([["values"], '{"a":{"b":1,"c":null}}']);
  expect(named("web-rollout").inputs.checks).toEqual([{ is: "rolledOut", name: "api", namespace: "apps" }]);
  expect(await valueOf(result.revision)).toBe(3);
});

test("any value may be an Output, and a secret one hides only what is made from it", async () => {
  const { named } = await create(() => ({
    name: pulumi.output("own"),
    chart: "nginx",
    repository: pulumi.secret("https://charts.invalid/hush"),
    version: Promise.resolve("1.0.0"),
    timeout: pulumi.output("1m"),
    ingresses: { api: { ...api, port: pulumi.output(8080) }, hidden: { ...api, host: pulumi.secret("hush.org") } },
  }));
  const { inputs } = named("web", "HelmRelease");
  expect(inputs).toMatchObject({ name: "own", namespace: "apps", timeoutSeconds: 60 });
  expect(inputs.chart.value.args).toEqual(["--repo=https://charts.invalid/hush", "--version=1.0.0", "--", "nginx"]);
  expect([inputs, named("web-api").inputs, named("web-hidden").inputs].map(secretsOf)).toEqual([
    ["chart", "values"],
    [],
    ["metadata", "spec"],
  ]);
  expect(named("web-api").inputs.spec.rules[0].http.paths[0].backend.service.port).toEqual({ number: 8080 });
});

test("a chart's address with a password is secret, though it was given openly", async () => {
  const { named } = await create(() => ({ chart: "https://ci:hush@charts.invalid/web.tgz" }));
  expect(secretsOf(named("web", "HelmRelease").inputs)).toEqual(["chart", "values"]);
});

test("in a preview, an unknown value leaves the release's name known, and the known ones are still checked", async () => {
  const args = () => ({ chart: "nginx", repository: notKnown(), version: "1", ingresses: { api, late: notKnown() } });
  const { named } = await create(args, true);
  expect([named("web", "HelmRelease"), named("web-api"), named("web-late")].map((it) => unknownsOf(it.inputs))).toEqual(
    [["chart"], [], ["metadata", "spec"]],
  );
  await expect(create(() => ({ ...args(), timeout: "soon" }), true)).rejects.toThrow('timeout: "soon" is not a');
});

test.each([
  [{ namespace: undefined }, /^HelmService "web": namespace: is missing; it must be text$/],
  [{ ingresses: { api: { ...api, port: "http" } } }, /ingresses.api.port: must be a number, not "http"$/],
  [{ values: "hush" }, /values: must be a map, or a list of maps$/],
  [{ name: "Web", timeout: "10" }, /name: "Web" is not a release's name.*\n.*timeout: "10" is not a duration/],
])("%j is refused", (args, fault) => expect(create(() => args)).rejects.toThrow(fault));

test("an unknown key is a warning, whatever it holds", async () => {
  const { warnings, named } = await create(() => ({
    timout: () => "1m",
    ingresses: { api: { ...api, clasName: "a" } },
  }));
  expect(warnings.sort()).toEqual([
    'HelmService "web": ingresses.api.clasName: is not a known key; did you mean className?',
    'HelmService "web": timout: is not a known key; did you mean timeout?',
  ]);
  expect(named("web", "HelmRelease").inputs.timeoutSeconds).toBe(600);
});
