import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { NovaFlavors, NovaService } from "../../../components";
import { deriveKeyPair } from "../../../lib/ssh-keys";
import { ROOT, scratchFolder } from "../../support/files";
import { notKnown, refusalOf, secretsOf, unknownsOf } from "../../support/inputs";
import { underMocks, valueOf } from "../../support/mocks";
import { load } from "../../support/specs";

const tiny = { name: "tiny", vcpus: 1, ram: 512 };
const base = { chart: join(ROOT, "examples", "nova", "chart"), domain: "example.org" };
const outputs = {
  HelmRelease: () => ({ revision: 1 }),
  FlavorList: ({ flavors }: any) => ({ ids: (flavors.value ?? flavors).map?.((_: unknown, i: number) => `id-${i}`) }),
};

describe("NovaService", () => {
  const create = (args: () => object, preview = false) =>
    underMocks(() => new NovaService("nova", { ...base, env: {}, ...args() }), { outputs, preview });

  test("the flavors and instancetypes come after the release has rolled out", async () => {
    const flavors = [tiny, { ...tiny, name: "own", isPublic: false }];
    const { result, resources, named } = await create(() => ({ flavors, instancetypes: true }));
    expect(resources.map(({ type, name }) => `${type} ${name}`).sort()).toEqual([
      "FlavorList nova-flavors",
      "HelmRelease nova",
      "HelmService nova",
      "Ingress nova-compute",
      "Ingress nova-compute-novnc-proxy",
      "NovaFlavors nova-flavors",
      "NovaService nova",
      "Readiness nova-instancetypes",
      "Readiness nova-rollout",
      "VirtualMachineClusterInstancetype nova-tiny",
      "VirtualMachineInstancetype nova-own",
    ]);
    expect(named("nova-flavors", "NovaFlavors").dependsOn).toContain("nova-rollout");
    expect(named("nova-own").dependsOn).toEqual(expect.arrayContaining(["nova-rollout", "nova-instancetypes"]));
    expect(named("nova", "HelmRelease").inputs).toMatchObject({
      name: "nova",
      namespace: "openstack",
      immutableJobs: ["nova-bootstrap", "nova-cell-setup"],
    });
    expect(named("nova-flavors", "FlavorList").inputs).toMatchObject({ flavors, journal: { namespace: "openstack" } });
    expect(await valueOf(pulumi.all([result.urls, result.flavorIds]))).toEqual([
      { api: "https://compute.example.org", novnc: "https://vnc.example.org" },
      { tiny: "id-0", own: "id-1" },
    ]);
  });

  test("secret values and a secret key stay in the release's values, and a secret domain hides the hosts", async () => {
    const key = deriveKeyPair("seed", "migration");
    const { result, resources, named } = await create(() => ({
      namespace: pulumi.output("cloud"),
      values: { password: pulumi.secret("hush") },
      ssh: { privateKey: pulumi.secret(key.privateKey) },
      flavors: [{ ...tiny, ram: pulumi.output(1024) }],
      instancetypes: true,
    }));
    expect(resources.flatMap(({ type, inputs }) => secretsOf(inputs).map((it) => `${type}.${it}`))).toEqual([
      "HelmRelease.values",
    ]);
    expect(named("nova-compute").inputs.metadata.namespace).toBe("cloud");
    expect(named("nova-tiny").inputs.spec.memory).toEqual({ guest: "1Gi" });
    expect(await valueOf(result.sshPublicKey)).toBe(key.publicKey);
    expect(await Promise.all([result.urls, result.sshPublicKey].map(pulumi.isSecret))).toEqual([false, false]);

    const hidden = await create(() => ({ domain: pulumi.secret("hush.org") }));
    expect(secretsOf(hidden.named("nova-compute").inputs)).toEqual(["metadata", "spec"]);
    expect(await pulumi.isSecret(hidden.result.urls)).toBe(true);
  });

  test("a preview with unknown values lists every resource, and knows the release's name", async () => {
    const args = () => ({ domain: notKnown(), flavors: [{ ...tiny, ram: notKnown() }], instancetypes: true });
    const { named } = await create(args, true);
    const found = [named("nova", "HelmRelease"), named("nova-flavors", "FlavorList"), named("nova-tiny")];
    expect(found.map(({ inputs }) => unknownsOf(inputs))).toEqual([["values"], ["flavors"], ["metadata", "spec"]]);
  });

  test.each([
    [{ ingress: true }, /^NovaService "nova": ingress: must be false, or a map of settings, not true$/],
    [{ flavors: [{ ...tiny, ram: "4Gi" }] }, /flavors\[0\].ram: must be a number, not "4Gi"$/],
    [{ domain: undefined, flavors: [tiny, tiny] }, /domain: is missing.*\n.*flavors\[1\].name: "tiny" is listed twice/],
  ])("%j is refused", (args, fault) => expect(create(() => args)).rejects.toThrow(fault));

  test("a bad flavor in an Output is refused before the release is created", async () => {
    const program = () => new NovaService("nova", { ...base, flavors: [{ ...tiny, ram: pulumi.output(0) }] });
    expect(await refusalOf(program)).toEqual({ message: expect.stringContaining("ram: 0 must be"), created: [] });
  });

  test("an unknown key is a warning", async () => {
    const { warnings } = await create(() => ({ ingress: { clasName: "nginx" } }));
    expect(warnings).toEqual(['NovaService "nova": ingress.clasName: is not a known key; did you mean className?']);
  });
});

test("a spec's program creates the plan that render shows, and does not read the chart again", async () => {
  const chart = scratchFolder();
  cpSync(base.chart, chart, { recursive: true });
  const env = { OS_AUTH_URL: "http://127.0.0.1:1", OS_AUTH_TYPE: "token", OS_TOKEN: "t", OS_PROJECT_ID: "p" };
  const spec: any = load({ kind: "nova", ...base, chart, flavors: [tiny], instancetypes: true }, env);
  writeFileSync(join(chart, "edited-since"), "");
  const { named } = await underMocks(() => spec.program(), { outputs });
  expect(named("nova", "HelmRelease").inputs.chart).toEqual(spec.release.chart);
  const created = ["nova-compute", "nova-compute-novnc-proxy", "nova-tiny"].map((name) => named(name).inputs);
  expect(created).toEqual(spec.render().items);
});

describe("NovaFlavors", () => {
  const create = (args: () => object, preview = false) =>
    underMocks(() => new NovaFlavors("list", { flavors: [tiny], env: {}, ...args() }), { outputs, preview });

  test("the list may be an Output, and a secret kubeconfig hides nothing else", async () => {
    const { result, named } = await create(() => ({
      flavors: pulumi.output([tiny]),
      journal: { namespace: "cloud", connection: { kubeconfig: pulumi.secret("hush") } },
    }));
    const { inputs } = named("list", "FlavorList");
    expect(inputs).toMatchObject({ flavors: [tiny], timeoutSeconds: 600, journal: { namespace: "cloud" } });
    expect([secretsOf(inputs), secretsOf(inputs.journal)]).toEqual([["journal"], ["connection"]]);
    expect(await valueOf(result.ids)).toEqual({ tiny: "id-0" });
  });

  test("a preview need not know the list", async () => {
    const { named } = await create(() => ({ flavors: notKnown() }), true);
    expect(unknownsOf(named("list", "FlavorList").inputs)).toEqual(["flavors"]);
  });

  test("a bad flavor is refused, and an unknown key is a warning that leaves the stored flavor as it was", async () => {
    await expect(create(() => ({ flavors: [{ ...tiny, isPublic: "no" }] }))).rejects.toThrow(
      'NovaFlavors "list": flavors[0].isPublic: must be true or false, not "no"',
    );
    const flavors = [{ ...tiny, dsk: 1 }];
    const { warnings, named } = await create(() => ({ flavors }));
    expect(warnings).toEqual(['NovaFlavors "list": flavors[0].dsk: is not a known key; did you mean disk?']);
    expect(named("list", "FlavorList").inputs.flavors).toEqual(flavors);
  });
});
