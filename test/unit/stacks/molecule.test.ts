import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { readDocument } from "../../../stacks/document";
import { loadSpec } from "../../../stacks/load";
import { ROOT, scratchFolder } from "../../support/files";
import { faultsOf, fleetOf, IMAGE, load, loadFile, writeBeside } from "../../support/specs";

let warnings: string[];
beforeEach(() => {
  warnings = [];
  jest.spyOn(console, "error").mockImplementation((line) => warnings.push(line.replace(/\S*\/(?=spec.yaml)/, "")));
});
afterEach(() => jest.restoreAllMocks());

const file = (keys: object, rest: object = {}) => ({ platforms: [{ name: "web", ...keys }], ...rest });
const PLUGIN = { driver: { name: "kubevirt" } };
const hostOf = (keys: object, rest: object = {}) => load(file(keys, rest)).plan.hosts[0]! as any;
function instanceOf(keys: object, rest: object = {}) {
  const { spec } = hostOf(keys, rest).objects.manifest;
  return spec.template?.spec ?? spec;
}
const names = (list: any[]) => list.map(({ name }) => name);

function write(path: string, content: string | object) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : stringify(content));
  return path;
}

/** Molecule's copy of a scenario's file, and the variables that it runs a driver with. */
function copied(content: object, name = "default", ephemeral = scratchFolder()) {
  const project = join(scratchFolder(), "my_role");
  const scenario = dirname(write(join(project, "molecule", name, "molecule.yml"), content));
  const path = write(join(ephemeral, "molecule.yml"), content);
  const env = {
    MOLECULE_EPHEMERAL_DIRECTORY: ephemeral,
    MOLECULE_SCENARIO_DIRECTORY: scenario,
    MOLECULE_PROJECT_DIRECTORY: project,
    MOLECULE_SCENARIO_NAME: name,
  };
  return { path, scenario, ephemeral, load: (more: object = {}) => loadFile(path, { ...env, ...more }) };
}

describe("a platform", () => {
  test("with a machine's keys renders as that machine", () => {
    writeBeside("user-data", "#cloud-config\npackages: [git]\n");
    const keys = {
      ...{ image: IMAGE, memory: "3Gi", cpu: 2, groups: ["a"], vars: { x: 1 }, labels: { team: "a" } },
      ...{ cloudInitFile: "user-data", networks: [{ name: "lan", multus: "lan" }], virtualMachine: true },
      patch: { spec: { domain: { memory: null } } },
    };
    expect(load(file(keys)).render()).toEqual(load(fleetOf({ web: { names: ["web"], ...keys } })).render());
    expect(warnings).toEqual([]);
  });

  test.each([
    [{ image: "debian:12" }, "debian:12"],
    [{ cloud_image: "debian-12" }, "quay.io/kubespray/vm-debian-12"],
    [{ cloud_image: "registry.example/disks/debian:12" }, "registry.example/disks/debian:12"],
    [{ image: "debian:12", vm_memory: 512 }, "debian:12"],
  ])("%j boots %s", (keys, image) => {
    expect(instanceOf(keys).volumes[0].containerDisk.image).toBe(image);
  });

  test("has the groups of each spelling, and its ansible_ keys as variables", () => {
    const keys = { node_groups: ["a"], groups: ["b"], children: ["c"], ansible_user: "me", ansible_become: true };
    const { machine } = hostOf({ cloud_image: "u", ...keys });
    expect(machine).toMatchObject({ groups: ["a", "b", "c"], ssh: { user: "me" }, vars: { ansible_become: true } });
    expect(hostOf({ cloud_image: "u", groups: ["b"] }).machine.groups).toEqual(["b"]);
  });

  test("with a cloud_image keeps the role's VM, but for what else it or the defaults say", () => {
    expect(load(file({ cloud_image: "u" })).render()).toEqual(
      load({ cloud_image: "u", cluster_layout: [{ name: "web" }] }).render(),
    );
    const driver = { name: "muster", options: { defaults: { memory: "1Gi" } } };
    const { domain, volumes } = instanceOf({ cloud_image: "u", cpu: 8 }, { driver });
    expect([domain.resources.limits, names(volumes)]).toEqual([
      { cpu: "8", memory: "1Gi" },
      ["root", "boot", "releases"],
    ]);
  });

  test("is warned of each key that does nothing", () => {
    const keys = { cloud_image: "u", vm_memory: 512, memory: "1Gi", privileged: true, vm_cpu_core: 1, ssh_delay: 3 };
    expect(instanceOf(keys).domain.memory.guest).toBe("512Mi");
    expect(warnings).toEqual([
      "warning: spec.yaml:6: platforms[0].privileged: is not a key of muster's, and does nothing to the VM",
      "warning: spec.yaml:7: platforms[0].vm_cpu_core: is not a known key; did you mean vm_cpu_cores?",
      expect.stringContaining("spec.yaml:8: platforms[0].ssh_delay: is not used"),
      "warning: spec.yaml:5: platforms[0].memory: is not used, as vm_memory is set; keep one",
    ]);
  });

  test.each([
    [{ memroy: "1Gi" }, "spec.yaml:4: platforms[0].memroy: is not a known key; did you mean memory?"],
    [{ memory: 2048 }, 'spec.yaml:4: platforms[0].memory: "2048" has no unit, so it would mean bytes; write 2048Mi'],
    [{ memory_request: "lots" }, 'spec.yaml:4: platforms[0].memory_request: "lots" is not a size'],
    [{ count: 2 }, "spec.yaml:4: platforms[0].count: cannot go here"],
    [{ groups: "web" }, "spec.yaml:4: platforms[0].groups: must be a list"],
    [{ ansible_host: "x" }, "spec.yaml:4: platforms[0].ansible_host: is set by muster"],
    [{ cloudInitFile: "none" }, "spec.yaml:4: platforms[0].cloudInitFile: "],
    [{ user_data: {}, cloudInit: {} }, "spec.yaml:4: platforms[0].user_data: cannot go with cloudInit"],
    [{ runStrategy: "Alway" }, 'spec.yaml:4: platforms[0].runStrategy: "Alway" is not allowed; did you mean Always?'],
    [{ namespace: "<mine>" }, 'spec.yaml:4: platforms[0].namespace: "<mine>" is not a valid name'],
    [{ ssh_service: { type: "Nodeport" } }, "spec.yaml:5: platforms[0].ssh_service.type: "],
    [{ image: undefined }, "spec.yaml:2: platforms[0].image: is missing"],
  ])("with %j is refused at what the user wrote, and can still be taken down", (keys, message) => {
    const content = file({ image: IMAGE, ...keys });
    expect(faultsOf(content)).toEqual([expect.stringContaining(message)]);
    const down = () =>
      loadSpec(readDocument(writeBeside("spec.yaml", stringify(content))), {
        env: { POD_NAMESPACE: "ci" },
        identityOnly: true,
      });
    if ("namespace" in keys) expect(down).toThrow(message);
    else expect(down().defaultStack).toBe("spec");
  });
});

describe("a file for molecule-kubevirt", () => {
  test("gets its image and memory, or the plugin's defaults", () => {
    const { domain, volumes } = instanceOf({ image: "quay.io/containerdisks/debian:12", memory: "3Gi" }, PLUGIN);
    expect([domain.memory.guest, volumes[0].containerDisk.image]).toEqual(["3Gi", "quay.io/containerdisks/debian:12"]);
    expect(instanceOf({}, PLUGIN).volumes[0].containerDisk.image).toMatch(/fedora-cloud-container-disk-demo$/);
    expect(load(file({}, PLUGIN)).plan.ssh.user).toBe("molecule");
  });

  test.each([
    [{ memory_request: "1Gi", memory_limit: "3Gi" }, "1Gi", 1, { memory: "1Gi" }, { cpu: "1", memory: "3Gi" }],
    [{ cpu_request: "1500m" }, "2Gi", 2, { cpu: "1500m" }, { memory: "2Gi" }],
    [{ cpu_cores: 4, cpu_limit: 2, memory: "1Gi" }, "1Gi", 4, { cpu: "1" }, { cpu: "2", memory: "1Gi" }],
    [{ domain: { cpu: { cores: 3 }, resources: { requests: { memory: "4Gi" } } } }, "4Gi", 3, {}, { cpu: "3" }],
  ])("sizes %j", (keys, guest, cores, requests, limits) => {
    const { domain } = instanceOf(keys, PLUGIN);
    expect(domain).toMatchObject({ memory: { guest }, cpu: { cores }, resources: { requests } });
    expect(domain.resources.limits).toEqual(limits);
  });

  test("passes on the keys of an instance, and takes an empty text for none", () => {
    const passed = { hostname: "h", subdomain: "s", dnsPolicy: "None", terminationGracePeriodSeconds: 30 };
    const keys = { cpu_model: "Haswell", machine_type: "q35", autoattachGraphicsDevice: "no", nodeSelector: "" };
    const spec = instanceOf({ ...passed, ...keys, livenessProbe: "", image_path: "/disk/a.img" }, PLUGIN);
    expect(spec).toMatchObject({
      ...passed,
      domain: { cpu: { model: "Haswell" }, machine: { type: "q35" }, devices: { autoattachGraphicsDevice: false } },
    });
    expect(spec.volumes[0].containerDisk).toMatchObject({ image: expect.stringMatching(/demo$/), path: "/disk/a.img" });
    expect(["livenessProbe" in spec, warnings]).toEqual([false, []]);
  });

  test("boots from its own volume, with its disks and networks in the plugin's order", () => {
    const template = { metadata: { name: "system" }, spec: { source: { blank: {} }, pvc: {} } };
    const keys = {
      dataVolumeTemplates: [template],
      domain: {
        devices: {
          disks: [{ name: "data", disk: { bus: "sata" } }],
          interfaces: [{ name: "lan", bridge: {}, model: "e1000" }],
        },
      },
      volumes: [
        { name: "boot", dataVolume: { name: "system" } },
        { name: "data", emptyDisk: { capacity: "2Gi" } },
      ],
      networks: [{ name: "lan", multus: { networkName: "macvlan" } }],
    };
    expect(hostOf(keys, PLUGIN).objects.manifest.spec.dataVolumeTemplates).toMatchObject([template]);
    const { volumes, networks, domain } = instanceOf(keys, PLUGIN);
    expect(volumes).toMatchObject([
      { name: "root", dataVolume: { name: "system" } },
      { name: "boot" },
      { name: "data" },
    ]);
    expect(domain.devices.disks).toMatchObject([{ name: "root" }, keys.domain.devices.disks[0], { name: "boot" }]);
    expect(domain.devices.interfaces).toEqual([{ name: "default", bridge: {} }, ...keys.domain.devices.interfaces]);
    expect([networks, warnings]).toEqual([[{ name: "default", pod: {} }, ...keys.networks], []]);
  });

  test.each([{ users: [{ name: "other" }] }, "users: [{ name: other }]"])("adds its user to %j", (user_data) => {
    const { machine } = hostOf({ user_data, user_molecule: { name: "me", gecos: "Me" } }, PLUGIN);
    expect(machine.ssh.user).toBe("me");
    expect(JSON.stringify(machine.bootConfigs)).toContain('[{"name":"me","gecos":"Me"},{"name":"other"}]');
  });

  test("has one namespace, route and timeout, and stopped VMs", () => {
    const platforms = [
      { name: "z", namespace: "lab", ssh_service: { type: "NodePort" }, wait_timeout: 60, ssh_timeout: 30 },
      { name: "a", running: false },
    ];
    const spec = load({ ...PLUGIN, platforms }, { POD_NAME: "job", POD_UID: "1", POD_NAMESPACE: "ci" });
    expect([spec.where, spec.via, spec.plan.limits.timeoutSeconds, spec.running, names(spec.plan.hosts)]).toEqual([
      "in the namespace lab, with no owner pod",
      "nodePort",
      90,
      ["z"],
      ["z", "a"],
    ]);
    expect(warnings).toEqual([expect.stringContaining("platforms[0].namespace: is not the job's")]);
    expect(faultsOf({ ...PLUGIN, platforms: [platforms[0], { name: "b", namespace: "other" }] })).toEqual([
      expect.stringContaining('platforms[1].namespace: differs from "lab"'),
    ]);
    expect(load(file({ ssh_service: { type: "NodePort", nodePort_host: "localhost" } }, PLUGIN)).via).toBeUndefined();
  });
});

test("a platform of Molecule's KubeVirt example gets its user, group and empty disk", () => {
  const keys = { image: IMAGE, ssh_service: { type: "NodePort" }, ansible_user: "cloud-user", memory: "1Gi" };
  const scratchDisks = (size: string) => [{ name: "emptydisk", size }];
  const expected = { ssh: { user: "cloud-user" }, groups: ["molecule"], scratchDisks: scratchDisks("2Gi") };
  expect(hostOf(keys).machine).toMatchObject(expected);
  expect(hostOf({ ...keys, capacity: "5Gi" }).machine.scratchDisks).toEqual(scratchDisks("5Gi"));
});

test("the driver's options are the fleet's keys, and another driver's are not", () => {
  const options = { managed: true, name: "mine", ssh: { via: "apiserver" }, defaults: { image: IMAGE } };
  const driver = { name: "muster", options, ssh_connection_options: ["-o A=b", "-C"] };
  const spec = load(file({}, { driver }));
  expect([spec.plan.name, spec.via, spec.plan.hosts[0]!.machine.vars]).toEqual([
    "mine",
    "apiserver",
    { ansible_ssh_common_args: "-o A=b -C" },
  ]);
  expect(load(file({ image: IMAGE }, { driver: { ...driver, name: "docker" } })).plan.name).toBe("spec");
  expect(faultsOf(file({ image: IMAGE }, { driver: { name: "muster", options: { timeuot: "1m" } } }))).toEqual([
    "spec.yaml:7: driver.options.timeuot: is not a known key; did you mean timeout?",
  ]);
});

describe("a scenario", () => {
  const [plain, old] = [file({ image: IMAGE }), file({ cloud_image: "u" })];

  test("has a fleet name of its own, in a CI job too", () => {
    const scenarios = [copied(plain), copied(plain), copied(old, "other")];
    const fleets = scenarios.flatMap(({ load }) => [load().plan.name, load({ CI_JOB_ID: "7" }).plan.name]);
    expect(new Set(fleets).size).toBe(6);
    expect(fleets.slice(4).join(" ")).toMatch(/^my-role-other-\w{6} gitlab-7-my-role-other-\w{6}$/);
    expect(loadFile(join(scenarios[0]!.scenario, "molecule.yml")).plan.name).toMatch(/^my-role-default/);
  });

  test.each([
    ["muster/.pulumi/stacks/muster/molecule.json", "{}", {}, "molecule"],
    [
      "muster/out/ssh/config",
      '# Written by muster for the stack "gitlab-7-0123abcd".\n',
      { CI_JOB_ID: "7" },
      "gitlab-7",
    ],
  ])("keeps the name that 0.1.0 gave it, which %s shows", (path, text, env, name) => {
    const { ephemeral, scenario, load } = copied(old);
    write(join(ephemeral, path), text);
    expect([load(env).plan.name, loadFile(join(scenario, "molecule.yml"), env).plan.name]).toEqual([name, name]);
  });

  test("has its paths and its lines where the user edits it", () => {
    const web = { name: "web", image: IMAGE, cloudInitFile: "user-data" };
    const { path, scenario, load } = copied({ platforms: [{ name: "db", image: IMAGE }, web] });
    write(path, { platforms: [web] });
    expect(load).toThrow(`${scenario}/molecule.yml:6: platforms[0].cloudInitFile`);
    write(join(scenario, "user-data"), "packages: [git]");
    expect(load().running).toEqual(["web"]);
  });
});

test("the driver has the package's version", () => {
  const read = (name: string) => readFileSync(join(ROOT, name), "utf8");
  expect(read("pyproject.toml")).toContain(`\nversion = "${JSON.parse(read("package.json")).version}"\n`);
});
