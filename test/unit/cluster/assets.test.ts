import { gzipSync } from "node:zlib";
import type { Assets } from "../../../components/cluster/assets/folder";
import { filesOf } from "../../../components/cluster/assets/ignition-files";
import { readManifests } from "../../../components/cluster/assets/manifests";
import type { AssetsReader } from "../../../components/cluster/assets/reader";
import { settle } from "../../../components/cluster/assets/settle";
import { textAt } from "../../../components/cluster/assets/values";
import { collectFaults, pathText } from "../../../lib/faults";
import { installFiles, type Install } from "../../support/assets";

const TEXT = "a: 1+1, 100% é\n";
const base64 = (bytes: string | Buffer) => Buffer.from(bytes).toString("base64");
const escaped = (bytes: Buffer) => bytes.toString("hex").replace(/../g, "%$&");
const inline = (text: string) => ({ source: `data:;base64,${base64(text)}` });
const withFile = (file: object) => ({ storage: { files: [{ path: "/f", ...file }] } });
const textIn = (config: any) => filesOf(config, () => true).get("/f");

describe("a file in an Ignition config", () => {
  test.each([
    ["percent-encoded", { source: `data:,${encodeURIComponent(TEXT).replace("%2B", "+")}` }],
    ["in base64", { source: `data:text/plain;charset=utf-8;base64,${base64(TEXT)}`, compression: "" }],
    ["in percent-encoded base64", { source: `data:;base64,${encodeURIComponent(base64(TEXT))}` }],
    ["in gzip and base64", { source: `data:;base64,${base64(gzipSync(TEXT))}`, compression: "gzip" }],
    ["in percent-encoded gzip", { source: `data:,${escaped(gzipSync(TEXT))}`, compression: "gzip" }],
  ])("is read %s", (_how, contents) => {
    expect(textIn(withFile({ contents }))).toEqual({ text: TEXT });
  });

  test("is joined from its appended parts, and from merged and replacing configs", () => {
    const nested = (config: object) => inline(JSON.stringify(config));
    const parent = withFile({ contents: inline("a"), append: [inline("b")] });
    const merging = (...configs: object[]) => ({ ...parent, ignition: { config: { merge: configs.map(nested) } } });
    expect(textIn(parent)).toEqual({ text: "ab" });
    expect(textIn(merging(withFile({ append: [inline("c")] })))).toEqual({ text: "abc" });
    expect(textIn(merging(withFile({ contents: inline("x") })))).toEqual({ text: "xb" });
    const replace = nested(withFile({ contents: inline("z") }));
    expect(textIn({ ...parent, ignition: { config: { replace } } })).toEqual({ text: "z" });
  });

  test.each([
    [{ source: "https://files.example.test/f?token=hush" }, "is not inside the file, but at a URL"],
    [{ ...inline("hush"), compression: "gzip" }, "is marked as gzip, and cannot be unpacked"],
  ])("%j cannot be read", (contents, problem) => {
    expect(textIn(withFile({ contents }))).toEqual({ problem });
  });
});

const identity = { infraId: "demo-x7k2p", clusterName: "demo", baseDomain: "example.com" };
const INSTALL: Install = {
  installConfig: { platform: { cloud: { region: "north" } }, pullSecret: "hush" },
  masters: Array.from({ length: 11 }, (_, i) => ({ size: "large", zone: `z${i}` })),
  workerSets: [{ name: "demo-x7k2p-worker", replicas: 2, providerSpec: { size: "small" } }],
  controlPlaneSet: { providerSpec: { size: "large" }, failureDomains: { platform: "Cloud" } },
};

function assetsOf(changes: Partial<Install> = {}, infraId = identity.infraId) {
  const texts = Object.entries(installFiles("demo", infraId, { ...INSTALL, ...changes }, "hush"));
  const { faults: unreadable, report } = collectFaults();
  const files = texts.map(([path, text]) => ({ path, contents: inline(text) })).reverse();
  const manifests = readManifests({ storage: { files } }, report);
  return { identity, metadata: { region: "north" }, masterIgnition: "", manifests, unreadable } satisfies Assets;
}

test("the manifests are found by their kind and put in order, without the pull secret", () => {
  const own = { apiVersion: "machine.openshift.io/v1beta1", kind: "MachineSet", metadata: { name: "added" } };
  const files = { "openshift/mine.json": JSON.stringify({ kind: "List", items: [own] }), "manifests/x.yaml": "{{" };
  const { manifests, unreadable } = assetsOf({ files });
  expect(manifests!.masters.map(({ providerSpec }) => providerSpec)).toEqual(INSTALL.masters);
  expect(manifests).toMatchObject({
    networks: { machine: ["10.0.0.0/16"], pod: ["10.128.0.0/14"], service: ["172.30.0.0/16"] },
    workerSets: [{ name: "added" }, { replicas: 2, providerSpec: { size: "small" } }],
    controlPlaneSet: INSTALL.controlPlaneSet,
    dns: { spec: { baseDomain: "demo.example.com" } },
  });
  expect([unreadable, JSON.stringify(manifests).includes("hush")]).toEqual([[], false]);
});

describe("settings", () => {
  const reader: AssetsReader<{ size?: string }> = {
    installPlatforms: ["cloud"],
    required: ["image"],
    read: ({ masters }) => ({ size: textAt(masters[0]?.providerSpec, "size") }),
    fromMetadata: ({ region }) => [{ key: "region", value: region, source: "metadata.json" }],
    fromFacts: ({ size }) => [
      { key: "controlPlane.size", value: size, source: "the Machines" },
      { key: "image", value: "rhcos", source: "the Machines" },
      { key: "cidr", value: "10.1.0.0/16", source: "the install-config", otherwise: "10.0.0.0/16" },
      { key: "existingNetwork", value: null, source: "the install-config" },
    ],
  };
  const ALL = { region: "north", controlPlane: { size: "large" }, image: "rhcos", cidr: "10.1.0.0/16" };
  const stack = (rest: object) => ({ bootstrapRemoved: true, masters: 3, fixed: {}, ...rest });
  const settled = (given: object, earlier?: any, assets: Assets = assetsOf()) => {
    const result = settle(reader, assets, given, earlier);
    return { ...result, lines: result.contradictions.map(({ path, message }) => `${pathText(path)}: ${message}`) };
  };

  test("default from the assets, and from the stack's memory once bootstrap.ign is gone or another", () => {
    const { settings, lines, memory } = settled({});
    expect([settings, lines, memory]).toEqual([ALL, [], { facts: '{"size":"large"}', masters: 11 }]);
    for (const assets of [{ ...assetsOf(), manifests: undefined }, assetsOf({ masters: [{ size: "huge" }] })])
      expect(settled({}, stack({ assets: memory }), assets)).toMatchObject({ settings: ALL, facts: { size: "large" } });
  });

  test("that contradict the assets are reported with both values", () => {
    const fix = "leave the key out, or create the assets again";
    expect(settled({ ...ALL, region: "south", controlPlane: { size: "tiny" }, existingNetwork: "n" }).lines).toEqual([
      `region: is "south" here, but "north" in metadata.json; ${fix}`,
      `controlPlane.size: is "tiny" here, but "large" in the Machines; ${fix}`,
      `existingNetwork: is "n" here, but not set in the install-config; ${fix}`,
    ]);
  });

  test("of a stack that was built without the manifests stay as they are, now and later", () => {
    const fixed = { "controlPlane.size": '"usual"' };
    const first = settled({}, stack({ fixed }));
    expect([first.settings, first.facts]).toEqual([{ region: "north", image: "rhcos" }, undefined]);
    expect(first.lines).toEqual([
      expect.stringMatching(/^controlPlane.size: stays "usual", as this cluster was built, but is "large" in the M/),
      expect.stringMatching(/^cidr: stays "10.0.0.0\/16", .* but is "10.1.0.0\/16"/),
    ]);
    expect(settled({}, stack({ fixed, assets: first.memory }))).toEqual(first);
    // A key that has always agreed with the assets may be taken out of the spec.
    expect(settled({}, stack({ fixed: { "controlPlane.size": '"large"' } })).settings).toHaveProperty("controlPlane");
  });

  test("come only from metadata.json where there are no manifests", () => {
    const result = settled({}, undefined, { ...assetsOf(), manifests: undefined });
    expect([result.settings, result.lines, result.memory]).toEqual([{ region: "north" }, [], undefined]);
  });

  test.each([
    [assetsOf({}, "other-12345"), /^assets: bootstrap.ign is of the cluster "other-12345", but .* "demo-x7k2p"/],
    [assetsOf({ installConfig: { platform: { none: {} } } }), /^platform: .* cloud, but .* is for "none"/],
    [
      assetsOf({ files: { "manifests/cluster-config.yaml": "hush: [" } }),
      /^assets: \S+ in bootstrap.ign is not valid YAML; c/,
    ],
  ])("are not taken from assets that do not fit (%#)", (assets, expected) => {
    expect(settled({}, undefined, assets)).toMatchObject({
      lines: [expect.stringMatching(expected)],
      memory: undefined,
    });
  });
});
