import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { CATALOG } from "../../../components/fleet/os";
import { fleetPlatformNames, platformNamed, platformOfState, registerPlatform } from "../../../components/platforms";
import { readDocument } from "../../../stacks/document";
import { osOfImage } from "../../../stacks/fleet/image-names";
import type { FleetSpec } from "../../../stacks/fleet/spec";
import { loadSpec } from "../../../stacks/load";
import { applyParameters } from "../../../stacks/parameters/apply";
import { flagParameters } from "../../../stacks/parameters/flags";
import { decidesWhatLasts } from "../../../stacks/parameters/lasting";
import type { LoadOptions } from "../../../stacks/spec";
import { IMAGE, writeBeside } from "../../support/specs";

const ENV = {
  KUBECONFIG: "/nowhere",
  MUSTER_SSH_ALLOW: "203.0.113.0/24",
  AWS_REGION: "eu-west-1",
  ARM_LOCATION: "westeurope",
  OS_REGION_NAME: "one",
};
const SECTIONS = { azure: { region: "westeurope" } };

function load(content: string | object, { set, env, ...rest }: Partial<LoadOptions> & { set?: string[] } = {}) {
  const path = writeBeside("spec.yaml", typeof content === "string" ? content : stringify(content));
  const options = { env: { ...ENV, ...env }, ...rest };
  return loadSpec(applyParameters(readDocument(path), flagParameters({ set }), options), options) as FleetSpec;
}

function faultsOf(...args: Parameters<typeof load>): string[] {
  try {
    load(...args);
  } catch (error: any) {
    if (error.exitStatus !== 2) throw error;
    return error.message.replaceAll(/\/\S*\/(?=spec\.yaml)/g, "").split("\n");
  }
  throw new Error("the spec was accepted");
}

const fleet = (rest: object = {}) => ({
  kind: "fleet",
  defaults: { os: "ubuntu-24.04" },
  machines: { a: {} },
  ...rest,
});
const rendered = (...args: Parameters<typeof load>) => JSON.stringify(load(...args).render());
const imagesOf = (...args: Parameters<typeof load>) =>
  load(...args).plan.hosts.map(({ machine }: any) => machine.image ?? machine.request.image);

describe("images", () => {
  test.each(fleetPlatformNames())("%s takes each image that the catalog has for it", (platform) => {
    const names = Object.keys(CATALOG).filter((os) => (platform === "qemu" ? "kubevirt" : platform) in CATALOG[os]!);
    const machines = Object.fromEntries(names.map((os) => [os.replace(".", ""), { os }]));
    const text = rendered(fleet({ platform, machines, ...SECTIONS }));
    expect(names).toEqual(expect.arrayContaining(["ubuntu-24.04", "debian-12"]));
    for (const os of names) expect(text).toContain(CATALOG[os]![platform] ?? CATALOG[os]!.kubevirt);
  });

  test("os, a map and spot give the manifests that the image itself gives", () => {
    const plain = rendered(fleet({ defaults: { image: IMAGE } }));
    expect(rendered(fleet({ defaults: { os: "ubuntu-24.04", spot: true } }))).toBe(plain);
    expect(rendered(fleet({ defaults: { image: { kubevirt: IMAGE, aws: "ami-1" } } }))).toBe(plain);
  });

  test("a machine's choice wins over the defaults', a map over the os beside it, and --set over the other key", () => {
    const machines = {
      a: {},
      b: { os: "debian-12" },
      c: { os: "debian-12", image: { kubevirt: "own/c" } },
      d: { os: "debian-13", image: { aws: "ami-1" } },
    };
    const [twelve, thirteen] = ["12", "13"].map((version) => `quay.io/containerdisks/debian:${version}`);
    expect(imagesOf(fleet({ defaults: { image: "own/a" }, machines }))).toEqual(["own/a", twelve, "own/c", thirteen]);
    expect(imagesOf(fleet(), { set: ["defaults.image=own/a"] })).toEqual(["own/a"]);
    expect(imagesOf(fleet({ defaults: { image: "own/a" } }), { set: ["defaults.os=debian-12"] })).toEqual([twelve]);
  });

  test("the spec's catalog wins over its file's, and that over muster's, platform by platform", () => {
    const file = writeBeside("spec.yaml", "").replace("spec.yaml", "images/os.yaml");
    mkdirSync(dirname(file), { recursive: true });
    writeBeside("images/disk.raw", Buffer.concat([Buffer.alloc(510), Buffer.from([0x55, 0xaa])]));
    writeBeside(
      "images/os.yaml",
      stringify({ own: { kubevirt: "file/own" }, "debian-12": { kubevirt: "file/debian", qemu: "./disk.raw" } }),
    );
    const catalog = { own: { kubevirt: "spec/own" }, "ubuntu-24.04": { aws: "ami-1" } };
    const spec = fleet({
      catalog,
      catalogFile: "images/os.yaml",
      machines: { a: {}, b: { os: "own" }, c: { os: "debian-12" } },
    });
    expect(imagesOf(spec)).toEqual([IMAGE, "spec/own", "file/debian"]);
    expect(rendered(spec, { platforms: ["qemu"] })).toContain(join(dirname(file), "disk.raw"));
  });

  test.each([
    ["os: ubuntu-2404", 'os: "ubuntu-2404" is not in the catalog; did you mean ubuntu-24.04?'],
    ["os: constructor", 'os: "constructor" is not in the catalog; add it under catalog, or choose from ubuntu-22.04'],
    ["os: [debian-12]", "os: must be text"],
    ["os: rocky-9", 'os: "rocky-9" has no image for kubevirt; add one under catalog'],
    ["{ os: debian-12, image: a/b }", "os: cannot go with image"],
    ["image: { aws: ami-1 }", "image: has no image for kubevirt; add kubevirt to it"],
    ["image: { kubevirt: a/b, azur: x }", "image.azur: is not a known key; did you mean azure?"],
    ["image: { kubevirt: Not An Image }", 'image.kubevirt: "Not An Image" is not an image name'],
    ["os: bad", 'os: "Not An Image" is not an image name'],
  ])("%s is one fault, at its line", (machine, message) => {
    const text = `kind: fleet\ncatalog: { bad: { kubevirt: Not An Image } }\nmachines:\n  a:\n    ${machine}\n`;
    expect(faultsOf(text)).toEqual([expect.stringContaining(`spec.yaml:5: machines.a.${message}`)]);
  });

  test("a fault in a catalog's file has that file's line, and does not stop down", () => {
    writeBeside("os.yaml", "own:\n  kubevirt: a/b\n  awz: ami-1\n");
    const spec = fleet({ catalogFile: "os.yaml", defaults: { os: "own" } });
    expect(faultsOf(spec)).toEqual([expect.stringMatching(/catalogFile: os.yaml:3: own.awz: .*did you mean aws\?$/)]);
    expect(load(spec, { identityOnly: true }).plan.name).toBe("spec");
  });
});

describe("sections", () => {
  const own = { nodeSelector: { pool: "ci" }, patch: { spec: { terminationGracePeriodSeconds: 5 } } };

  test("KubeVirt's keys mean the same under kubevirt:, and other platforms' sections are not looked at", () => {
    const beside = {
      namespace: "ci",
      ssh: { user: "me", via: "nodePort" },
      machines: { a: { ...own, cpu: { cores: 2, model: "Skylake" } } },
    };
    const under = {
      kubevirt: { namespace: "ci", ssh: { via: "nodePort" } },
      ssh: { user: "me" },
      aws: { region: "${NOT_SET}", slip: 1 },
      machines: { a: { cpu: 2, kubevirt: { ...own, cpu: { model: "Skylake" } }, aws: { size: 1 } } },
    };
    expect(rendered(fleet(under))).toBe(rendered(fleet(beside)));
    expect(faultsOf(fleet(under), { platforms: ["aws"] })).toEqual([
      expect.stringContaining("aws.region: needs the variable NOT_SET"),
    ]);
  });

  test("a patch under kubevirt: is read as kubectl reads it, and a disk there counts as lasting", () => {
    const text = (at: string) => `kind: fleet\nmachines:\n  a: { os: debian-12, ${at} }\n`;
    const patch = "patch: { spec: { domain: { devices: { autoattachGraphicsDevice: no } } } }";
    expect(rendered(text(`kubevirt: { ${patch} }`))).toContain('"autoattachGraphicsDevice":false');
    const paths = [
      ["kubevirt", "namespace"],
      ["machines", "a", "kubevirt", "virtualMachine"],
      ["machines", "a", "kubevirt", "labels"],
      ["aws", "region"],
      ["aws", "zone"],
    ];
    expect(paths.map((path) => decidesWhatLasts({ path }))).toEqual([true, true, false, true, false]);
  });

  test("a fault under kubevirt: keeps its line, and stops down only if it says where the fleet is", () => {
    const text = (namespace: string) =>
      `kind: fleet\nkubevirt:\n  namespace: ${namespace}\nmachines:\n  a:\n    os: debian-12\n    kubevirt:\n      cpuRequestRatio: 2\n`;
    expect(faultsOf(text("Not_Valid"))).toEqual([
      expect.stringMatching(/^spec.yaml:3: kubevirt.namespace: "Not_Valid"/),
      expect.stringMatching(/^spec.yaml:8: machines.a.kubevirt.cpuRequestRatio: 2 must be/),
    ]);
    expect(faultsOf(text("Not_Valid"), { identityOnly: true })).toHaveLength(1);
    expect(load(text("ci"), { identityOnly: true }).placement!.namespace).toBe("ci");
  });

  test.each([
    [{ namespace: "a", kubevirt: { namespace: "b" } }, "kubevirt.namespace: is also given outside kubevirt:"],
    [{ kubevirt: { ttl: "1h" } }, "kubevirt.ttl: is the same on every platform; write it as ttl"],
    [{ awz: { region: "x" } }, "awz: is not a known key; did you mean aws?"],
    [
      { platform: "aws", namespace: "ci" },
      "namespace: is not available on aws, only on kubevirt; move it under kubevirt:",
    ],
    [
      { platform: "aws", defaults: { os: "debian-12", virtualMachine: true } },
      "defaults.virtualMachine: is not available on aws",
    ],
    [{ platform: "aws", machines: { a: { cpu: { model: "x" } } } }, "machines.a.cpu.model: is not available on aws"],
    [
      { platform: "aws", machines: { a: { size: "m5.large" } } },
      "machines.a.size: is a setting of aws; move it under aws:",
    ],
    [
      { platform: "aws", machines: { a: { memroy: "1Gi" } } },
      "machines.a.memroy: is not a known key; did you mean memory?",
    ],
    [{ platform: "aws", ssh: { via: "apiserver" } }, "ssh.via: must be direct or"],
  ])("%j is refused by name", (rest, message) => {
    expect(faultsOf(fleet(rest))).toEqual([expect.stringContaining(message)]);
  });

  test("render finds a slip in the section of a platform that is not listed", () => {
    const spec = fleet({ aws: { regoin: "eu-west-1" }, machines: { a: { labels: { only: "kubevirt" } } } });
    expect(load(spec).platformName).toBe("kubevirt");
    expect(faultsOf(spec, { checksAllSections: true })).toEqual([
      expect.stringMatching(/^spec.yaml:\d+: aws.regoin: is not a known key; did you mean region\?$/),
    ]);
  });
});

describe("a list", () => {
  const listed = (rest: object = {}) => fleet({ platform: ["kubevirt", "aws"], ...rest });

  test("gives the first, a short wait for room, and way to the flag", () => {
    const summary = ({ platformName, listed: names, plan }: FleetSpec) => [
      platformName,
      names,
      plan.limits.noRoomGraceSeconds,
    ];
    expect(summary(load(fleet()))).toEqual(["kubevirt", undefined, undefined]);
    expect(summary(load(listed()))).toEqual(["kubevirt", ["kubevirt", "aws"], 30]);
    expect(summary(load(fleet({ platform: "${ON}", noRoomGrace: "1s" }), { env: { ON: "aws, kubevirt" } }))).toEqual([
      "aws",
      ["aws", "kubevirt"],
      1,
    ]);
    expect(summary(load(listed(), { platforms: ["qemu"] })).slice(0, 2)).toEqual(["qemu", ["qemu"]]);
  });

  test("is checked on every platform up front, and a fault says on which", () => {
    const spec = listed({ namespace: "ci", machines: { a: { memory: "4GB" } } });
    expect(faultsOf(spec)).toEqual([
      expect.stringMatching(/machines.a.memory: .*write 4Gi$/),
      expect.stringMatching(/namespace: is not available on aws.* \(on aws\)$/),
    ]);
    expect(load(spec, { identityOnly: true }).platformName).toBe("kubevirt");
  });

  test.each([
    [["kubevirt", "asw"], 'platform[1]: "asw" is not a platform for fleets; did you mean aws?'],
    [["aws", "aws"], "platform[1]: aws is named twice"],
    [[], "platform: is an empty list"],
    ["azurestack", 'platform: "azurestack" is not a platform for fleets'],
    ["aws,", 'platform: "" is not a platform for fleets'],
    [{ aws: {} }, "is not a platform for fleets"],
  ])("%j is refused", (platform, message) => {
    expect(faultsOf(fleet({ platform }))).toEqual([expect.stringContaining(message)]);
  });

  test("needs what comes with a later platform's credentials only where it has them", () => {
    const env = {
      AWS_REGION: undefined,
      MUSTER_SSH_ALLOW: undefined,
      AWS_CONFIG_FILE: "/dev/null",
      AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
    };
    expect(load(listed(), { env }).platformName).toBe("kubevirt");
    expect(faultsOf(listed({ ssh: { allow: ["anywhere"] } }), { env })).toEqual([
      expect.stringContaining("ssh.allow[0]"),
    ]);
    const keys = { AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "key", AWS_REGION: "eu-west-1" };
    expect(faultsOf(listed(), { env: { ...env, ...keys } }).join()).toMatch(/ssh.allow: is missing.* \(on aws\)/);
  });

  test("each platform's resources tell its stacks from the others'", () => {
    for (const name of fleetPlatformNames()) {
      for (const type of Object.keys(platformNamed(name)!.resources)) {
        const resources = [{ urn: "", type: `pulumi-nodejs:dynamic/muster:${type}` }];
        expect([type, platformOfState({ resources, pendingCreates: [] })]).toEqual([type, name]);
      }
    }
  });
});

describe("other tools' files", () => {
  const onAws = { platforms: ["aws"] };

  test("their images map to the catalog where it has the system", () => {
    const kubespray = ["ubuntu-2404", "rockylinux-9", "flatcar-4081"].map((name) => `quay.io/kubespray/vm-${name}`);
    expect([...kubespray, IMAGE, "own/disk:1"].map(osOfImage)).toEqual([
      "ubuntu-24.04",
      "rocky-9",
      "flatcar-4081",
      "ubuntu-24.04",
      undefined,
    ]);
  });

  test.each(["qemu", "openstack", "aws", "azure"])(
    "a Kubespray case has the same hosts, groups and disks on %s",
    (platform) => {
      const text = "cloud_image: ubuntu-2404\nmode: ha\nvm_memory: 3072\nplatform: a variable of Ansible's\n";
      const outline = ({ plan }: FleetSpec) =>
        plan.hosts.map(({ name, machine: { groups, vars, memory, scratchDisks } }) => ({
          name,
          groups,
          vars,
          memory,
          scratchDisks,
        }));
      const spec = load(text, { platforms: [platform], set: ["azure.region=westeurope"] });
      expect(outline(spec)).toEqual(outline(load(text)));
      expect(JSON.stringify(spec.render())).toContain(
        CATALOG["ubuntu-24.04"]![platform] ?? "quay.io/kubespray/vm-ubuntu-2404",
      );
    },
  );

  test("a case's image that the catalog lacks is refused at its line, until --set adds it", () => {
    const text = "mode: all-in-one\ncloud_image: flatcar-4081\n";
    expect(faultsOf(text, onAws)).toEqual([
      expect.stringMatching(/^spec.yaml:2: cloud_image: "flatcar-4081" is not in the catalog/),
    ]);
    const set = ["catalog.flatcar-4081.aws=ami-0123456789abcdef0", "aws.region=us-east-2"];
    expect([rendered(text, { ...onAws, set }), load(text, { ...onAws, set }).where]).toEqual([
      expect.stringContaining("ami-0123456789abcdef0"),
      expect.stringContaining("us-east-2"),
    ]);
    expect(faultsOf("cloud_image: debian-12\nipv6_stack: true\n", onAws)).toEqual([
      expect.stringMatching(/^spec.yaml:2: ipv6_stack: is not available on aws, only on kubevirt/),
    ]);
  });

  test("a Molecule file names its platforms, has sections, and is refused for what only KubeVirt can do", () => {
    const file = (web: object) => ({
      driver: {
        name: "muster",
        options: { platform: ["aws", "kubevirt"], aws: { region: "us-east-2" }, kubevirt: { namespace: "ci" } },
      },
      platforms: [
        { name: "web", image: "quay.io/containerdisks/debian:12", namespace: "ci", memory_request: "3Gi", ...web },
        { name: "db", os: "ubuntu-24.04" },
      ],
    });
    const spec = load(file({ aws: { size: "m5.large" }, kubevirt: { nodeSelector: { pool: "ci" } } }));
    expect([spec.where, spec.plan.hosts[0]!.machine.memory]).toEqual([expect.stringContaining("us-east-2"), "3Gi"]);
    for (const text of [CATALOG["debian-12"]!.aws!, CATALOG["ubuntu-24.04"]!.aws!, "m5.large"])
      expect(JSON.stringify(spec.render())).toContain(text);
    expect(load(file({}), { on: "kubevirt" }).placement!.namespace).toBe("ci");
    expect(faultsOf(file({ nodeSelector: { pool: "ci" } }))).toEqual([
      expect.stringMatching(/platforms\[0\].nodeSelector: is not available on aws/),
    ]);
    expect(faultsOf(file({ cpu_model: "Skylake" }))).toEqual([
      expect.stringMatching(/platforms\[0\].cpu_model: is not available on aws/),
    ]);
  });
});

// Last, since the registry keeps what this adds.
test("only the packages of the platform in use are needed, and a missing one is named with its command", async () => {
  const aws = platformNamed("aws")!;
  registerPlatform("aws", () => ({ ...aws, packages: ["@pulumi/not-installed"] }));
  expect(load(fleet({ platform: ["kubevirt", "aws"] })).platformName).toBe("kubevirt");
  const spec = load(fleet({ platform: "aws" }));
  const message = /The platform aws needs further packages. Run: npm install "@pulumi\/not-installed@/;
  await expect(spec.preflight()).rejects.toThrow(message);
  expect(() => spec.program()).toThrow(message);
});
