import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { findChart } from "../../../components/services/helm/chart";
import { combine } from "../../../lib/combine";
import { withoutSecrets } from "../../../components/services/helm/helm";
import { parseValues } from "../../../components/services/helm/values-file";
import { checkFlavors } from "../../../components/services/nova/flavor";
import { flavorSchema } from "../../../components/services/nova/schema";
import { readDocument } from "../../../stacks/document";
import { loadSpec } from "../../../stacks/load";
import { ROOT, scratchFolder } from "../../support/files";
import { faultsOf, load, loadFile, writeBeside } from "../../support/specs";

const CHART = join(ROOT, "examples", "nova", "chart");
const nova = (settings: object) => ({ kind: "nova", chart: CHART, domain: "example.org", ...settings });
const rendered = (settings: object) => (load(nova(settings)).render() as any).items;
const refuse = (_path: unknown, message: string) => {
  throw new Error(message);
};

test.each([
  ["maps merge", { a: { x: 1, y: 1 } }, { a: { y: 2 } }, { a: { x: 1, y: 2 } }],
  ["a null stays", { a: { x: 1 } }, { a: { x: null }, b: null }, { a: { x: null }, b: null }],
  ["a list is replaced", { a: [1], b: [1] }, { a: [2], b: [] }, { a: [2], b: [] }],
  ["an empty map changes nothing", { a: { x: 1 } }, { a: {} }, { a: { x: 1 } }],
  ["a map and a value replace each other", { a: { x: 1 }, b: 1 }, { a: 1, b: { x: 1 } }, { a: 1, b: { x: 1 } }],
  ["a dotted key is one key", { a: { x: 1 } }, { "a.x": 2 }, { a: { x: 1 }, "a.x": 2 }],
  ["no overrides are none", { a: 1 }, null, { a: 1 }],
])("combine: %s", (_name, base, over, expected) => expect(combine(base, over)).toEqual(expected));

test("combine leaves its inputs alone, and the same overrides twice are as once", () => {
  const map = fc.dictionary(fc.constantFrom("a", "b"), fc.jsonValue({ maxDepth: 3 }));
  const holds = fc.property(map, map, (base, over) => {
    const before = JSON.stringify([base, over]);
    expect(combine(base, over, over)).toEqual(combine(base, over));
    expect(JSON.stringify([base, over])).toBe(before);
  });
  fc.assert(holds, { seed: 1 });
});

test("a chart's digest follows its content, not its place", () => {
  const folder = scratchFolder();
  cpSync(CHART, join(folder, "copy"), { recursive: true });
  const digestOf = (chart: string) => findChart({ chart }, folder, refuse).digest;
  expect(digestOf("copy")).toBe(digestOf(CHART));
  writeFileSync(join(folder, "copy", "templates", "api.yaml"), "");
  expect(digestOf("copy")).not.toBe(digestOf(CHART));
});

test("what Helm says is cleared of secret values, also where they are quoted or encoded", () => {
  const values = { auth: [{ password: 'p"word' }], image: "nova" };
  expect(withoutSecrets(`nova p"word "p\\"word" ${btoa('p"word')}`, values)).toBe(
    'nova [redacted] "[redacted]" [redacted]',
  );
  expect(withoutSecrets("no chart at https://ci:hunter2@example.org/a@b", {})).toBe(
    "no chart at https://[redacted]@example.org/a@b",
  );
});

test("the example has both Ingresses, with TLS", () => {
  const [api, novnc] = (loadFile(join(ROOT, "examples", "nova", "nova.yaml")).render() as any).items;
  expect([api.metadata.name, novnc.metadata.name]).toEqual(["compute", "compute-novnc-proxy"]);
  const backend = { service: { name: "nova-api", port: { number: 8774 } } };
  expect(api.spec).toEqual({
    ingressClassName: "nginx",
    rules: [{ host: "compute.cloud.example.org", http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }],
    tls: [{ secretName: "nova-api-certs", hosts: ["compute.cloud.example.org"] }],
  });
  expect(novnc.metadata.annotations).toMatchObject({
    "cert-manager.io/cluster-issuer": "letsencrypt",
    "nginx.ingress.kubernetes.io/proxy-read-timeout": "3600",
  });
});

test("an Ingress takes its host from the values, and its own settings over the shared ones", () => {
  const host = (name: string) => ({ endpoints: { compute: { host_fqdn_override: { public: { host: name } } } } });
  writeBeside("first.yaml", JSON.stringify(host("first.org")));
  writeBeside("second.yaml", JSON.stringify(host("second.org")));
  writeBeside("empty.yaml", "---\n# nothing yet\n");
  const ingress = { tlsSecret: "wildcard", annotations: { a: "1", b: "1" }, api: { annotations: { b: "2" } } };
  const [api, novnc] = rendered({ valuesFiles: ["first.yaml", "second.yaml", "empty.yaml"], ingress });
  expect(api.spec.tls).toEqual([{ secretName: "wildcard", hosts: ["second.org"] }]);
  expect([api, novnc].map(({ metadata }) => metadata.annotations.a + metadata.annotations.b)).toEqual(["12", "11"]);
  expect(rendered({ valuesFiles: ["first.yaml"], values: host("own.org") })[0].spec.rules[0].host).toBe("own.org");
});

test("flavors render as instancetypes", () => {
  const extraSpecs = {
    "hw:cpu_policy": "dedicated",
    "hw:emulator_threads_policy": "isolate",
    "hw:mem_page_size": "1GB",
  };
  const flavors = [
    { name: "m1.tiny", vcpus: 1, ram: 512 },
    { name: "Big One", vcpus: 8, ram: 16384, isPublic: false, extraSpecs },
  ];
  expect(rendered({ ingress: false, flavors })).toEqual([]);
  expect(rendered({ ingress: false, flavors, instancetypes: true })).toMatchObject([
    { kind: "VirtualMachineClusterInstancetype", metadata: { name: "m1.tiny" }, spec: { memory: { guest: "512Mi" } } },
    {
      kind: "VirtualMachineInstancetype",
      metadata: { name: expect.stringMatching(/^big-one-\w{8}$/), namespace: "openstack" },
      spec: {
        cpu: { guest: 8, dedicatedCPUPlacement: true, isolateEmulatorThread: true },
        memory: { guest: "16Gi", hugepages: { pageSize: "1Gi" } },
      },
    },
  ]);
});

test("flavors are read in Atmosphere's spelling, and a fault names the key as it was written", () => {
  const shared = { name: "a", vcpus: 1, ram: 64 };
  const specs = { "hw:mem_page_size": "large" };
  const planned = (flavor: object) => checkFlavors([flavorSchema.parse({ ...shared, ...flavor })], refuse);
  expect(planned({ flavorid: 21, is_public: "no", rxtx_factor: "1.0", extra_specs: specs })).toStrictEqual([
    { ...shared, id: "21", isPublic: false, rxtxFactor: 1, extraSpecs: specs },
  ]);
  const flavors = [{ ...shared, is_public: "False", extra_specs: specs }];
  expect(rendered({ ingress: false, flavors, instancetypes: true })).toMatchObject([
    { kind: "VirtualMachineInstancetype", spec: { memory: { hugepages: { pageSize: "2Mi" } } } },
  ]);
  const faulty = { ...shared, id: 1, flavorid: 2, rxtx_factor: 0, is_public: "maybe" };
  expect(faultsOf(nova({ flavors: [faulty] })).map((line) => line.replace(/.*?\]\./, ""))).toEqual([
    'is_public: must be true or false, not "maybe"',
    "flavorid: is another spelling of id; keep one of the two",
    "rxtx_factor: 0 must be above 0",
  ]);
});

test("a values file is read as Helm reads it, and no fault quotes it", () => {
  expect(parseValues("a: { enabled: no, mode: 0640, text: 'no' }\n---\na: { ratio: 4.0, gone: ~ }", "file")).toEqual({
    a: { enabled: false, mode: 416, text: "no", ratio: 4, gone: null },
  });
  const faultIn = (text: string) => faultsOf(nova({ valuesFiles: [writeBeside("values.yaml", text)] }))[0];
  expect(faultIn("a: 1\npassword: 'hunter2")).toMatch(/values.yaml:2: is not valid YAML \(\w+\)$/);
  expect(faultIn("password: !vault hunter2")).toContain("values.yaml:1: a value is a !vault value");
  expect(faultIn("password: !hunter2")).not.toContain("hunter2");
});

test("all faults of a spec come together, with their lines and without a secret", () => {
  writeBeside("key", "hunter2");
  const spec = `kind: nova
chart: nowhere
values: hunter2
valuesFiles: [key]
ssh: { privateKeyFile: key }
instancetypes: true
flavors:
  - { name: a, id: 1, vcpus: 1, ram: 0, extraspecs: {} }
  - { name: A, id: 1, vcpus: 1.5, ram: 3, extraSpecs: { "hw:mem_page_size": 2MB, a/b: c } }
  - { name: c, vcpus: 1, ram: 4Gi }
`;
  expect(faultsOf(spec).sort()).toEqual([
    'spec.yaml:10: flavors[2].ram: must be a number, not "4Gi"',
    "spec.yaml:1: domain: is missing; the Ingresses need hosts. Set it, such as to cloud.example.org, or set ingress: false",
    'spec.yaml:2: chart: "nowhere" does not exist; give a chart\'s folder or archive, or add repository',
    "spec.yaml:3: values: must be a map",
    "spec.yaml:4: valuesFiles[0]: key:1: values must be a map",
    "spec.yaml:5: ssh.privateKeyFile: is not a private key in OpenSSH's format; make one with ssh-keygen",
    "spec.yaml:8: flavors[0].extraspecs: is not a known key; did you mean extraSpecs?",
    "spec.yaml:8: flavors[0].ram: 0 must be a whole number from 1 to 2147483647",
    'spec.yaml:9: flavors[1].extraSpecs.a/b: is not a valid key; use at most 255 letters, digits, ":", ".", "_" and "-"',
    'spec.yaml:9: flavors[1].id: "1" is the id of an earlier flavor; choose another',
    'spec.yaml:9: flavors[1].name: "A" is listed twice; keep one',
    "spec.yaml:9: flavors[1].ram: 3 must be a multiple of the page size, 2 MiB",
    "spec.yaml:9: flavors[1].vcpus: 1.5 must be a whole number from 1 to 2147483647",
  ]);
  expect(faultsOf(nova({ chart: "oci://example.org/nova" }))).toEqual([expect.stringContaining("version: is missing")]);
});

test("a spec's identity loads without its files, but not with a misspelt key", () => {
  const gone = { chart: "gone", valuesFiles: ["gone.yaml"], ssh: { privateKeyFile: "gone" }, flavors: [{ name: "a" }] };
  const identity = (settings: object) => {
    const path = writeBeside("identity.yaml", JSON.stringify(nova({ ...gone, ...settings })));
    return loadSpec(readDocument(path), { env: {}, identityOnly: true });
  };
  expect(identity({ namespace: "cloud" }).defaultStack).toBe("cloud.nova");
  expect(() => identity({ namspace: "cloud" })).toThrow("did you mean namespace?");
});
