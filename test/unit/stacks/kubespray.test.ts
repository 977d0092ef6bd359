import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { amount } from "../../../sandbox/kubevirt/vmi";
import { parseText } from "../../../stacks/document";
import { loadSpec } from "../../../stacks/load";
import { CASES, withCases } from "../../support/files";
import { faultsOf, load, loadFile } from "../../support/specs";

const vmisOf = (spec: { render(): any }) =>
  spec.render().items.filter(({ kind }: any) => kind === "VirtualMachineInstance");
const amounts = ({ cpu, memory }: any) => ({ cpu: amount(cpu), memory: amount(memory) });
const hostsOf = (content: object) => load(content).plan.hosts.map(({ name }) => name);

withCases("every real case renders to the VMs that Kubespray's role made of it", () => {
  const files = readdirSync(CASES).filter((file) => file.endsWith(".yml"));
  expect(files.length).toBeGreaterThanOrEqual(14);
  for (const file of files) {
    const { hosts } = JSON.parse(readFileSync(join(CASES, file.replace(/yml$/, "json")), "utf8"));
    const expected = Object.keys(hosts)
      .sort()
      .map((host) => ({
        host,
        ...hosts[host],
        requests: amounts(hosts[host].requests),
        limits: amounts(hosts[host].limits),
      }));
    const actual = vmisOf(loadFile(join(CASES, file))).map(({ metadata, spec: { domain, volumes } }: any) => ({
      host: metadata.annotations["muster/host"],
      groups: metadata.annotations["muster/groups"].split(",").sort(),
      cpu: domain.cpu,
      requests: amounts(domain.resources.requests),
      limits: amounts(domain.resources.limits),
      image: volumes[0].containerDisk.image,
      init: volumes[1].cloudInitNoCloud ? "NoCloud" : "ConfigDrive",
      disks: { [volumes[2].name]: volumes[2].emptyDisk.capacity },
    }));
    expect({ file, hosts: actual }).toEqual({ file, hosts: expected });
  }
});

test.each([
  [undefined, "ce n"],
  ["all-in-one", "cen"],
  ["separate", "c n e"],
  ["ha", "ce ce ne"],
  ["ha-recover", "ce cebb ne"],
  ["ha-recover-noquorum", "cebb cebb ne"],
  ["node-etcd-client", "nce ne ne n"],
])("the mode %s", (mode, expected) => {
  const letters = load({ cloud_image: "debian-12", mode }).plan.hosts.map(({ machine }) =>
    machine.groups.map((group) => group.replace("kube_", "")[0]).join(""),
  );
  expect(letters.join(" ")).toBe(expected);
});

test("hosts are sorted as strings and keep their index", () => {
  expect(hostsOf({ cloud_image: "u", cluster_layout: Array(11).fill({}) }).slice(0, 4)).toEqual([
    "u-0",
    "u-1",
    "u-10",
    "u-2",
  ]);
  expect(hostsOf({ cloud_image: "u", platforms: [{ name: "z" }, {}, { name: "B" }] })).toEqual(["B", "u-1", "z"]);
});

test("an item wins over the top level, and a layout over any mode", () => {
  const layout = [{ cloud_image: "flatcar-1", vm_memory: "1001", vm_cpu_cores: 3 }, {}];
  const [own, shared] = vmisOf(
    load({ cloud_image: "ubuntu", mode: "nope", vm_memory: 512, memory_allocation_ratio: 0.5, cluster_layout: layout }),
  );
  expect(amounts(own.spec.domain.resources.requests)).toEqual({ cpu: 0.75, memory: 500.5 * 2 ** 20 });
  expect(own.spec.volumes[1]).toHaveProperty("cloudInitConfigDrive");
  expect(shared.spec.domain.resources.limits).toEqual({ cpu: "2", memory: "512Mi" });
});

test("keys that the role does not read may hold anything", () => {
  const text = "cloud_image: u\nx: '{{ broken'\nx: !vault |\n  abc\nnamespace: 5\nmachines: 1\n";
  expect(load(text).render()).toEqual(load("cloud_image: u").render());
});

test("a name at the top is the fleet's, unless the file itself names its one VM so", () => {
  const document = parseText("cloud_image: u\nmode: all-in-one\nname: mine", "case");
  const namesWith = (parameters: any[]) => {
    const { plan } = loadSpec({ ...document, parameters }, { env: { POD_NAMESPACE: "ci" } }) as any;
    return [plan.name, plan.hosts[0].name];
  };
  expect(namesWith([])).toEqual(["fleet", "mine"]);
  expect(namesWith([{ path: ["name"], source: "--name", value: "mine" }])).toEqual(["mine", "u-0"]);
  expect(load({ name: "mine", platforms: [{ name: "a", image: "a" }] }).plan.name).toBe("mine");
});

test("a whole image name gets no prefix", () => {
  const [{ metadata, spec }] = vmisOf(load({ cloud_image: "registry.example/vm-flatcar-1:v2", mode: "all-in-one" }));
  expect([metadata.annotations["muster/host"], spec.volumes[0].containerDisk.image]).toEqual([
    "flatcar-1-0",
    "registry.example/vm-flatcar-1:v2",
  ]);
  expect(spec.volumes[1]).toHaveProperty("cloudInitConfigDrive");
});

test("a case's IP families choose its addresses, and change no VM", () => {
  const machineOf = (text: string) => load(`cloud_image: u\n${text}`).plan.hosts[0]!.machine as any;
  expect(machineOf("ipv4_stack: no\nipv6_stack: true").ipFamily).toBe("ipv6");
  expect(machineOf("ipv4_stack: '{{ other }}'").ipFamily).toBeUndefined();
  expect(load("cloud_image: u\nipv4_stack: false\nipv6_stack: true").render()).toEqual(load("cloud_image: u").render());
  const networks = "networks: [{ name: lan, multus: lan }]";
  expect([machineOf(`ipv6_stack: true\n${networks}`).addressNetwork, machineOf(networks).addressNetwork]).toEqual([
    "lan",
    "default",
  ]);
});

test("the job's variables become valid labels, and its user the login", () => {
  const env = {
    CI_JOB_ID: "7",
    CI_JOB_NAME_SLUG: "a".repeat(64),
    CI_PIPELINE_ID: "8",
    PR_ID: "9",
    ANSIBLE_REMOTE_USER: "kubespray",
  };
  const spec = load("cloud_image: debian-12", env);
  expect(vmisOf(spec)[0].metadata.labels).toEqual({
    "muster/fleet": "gitlab-7",
    "kubevirt.io/os": "debian-12",
    "kubevirt.io/size": "small",
    ci_job_id: "7",
    ci_job_name: expect.stringMatching(/^a{54}-\w{8}$/),
    ci_pipeline_id: "8",
    ci_pr_id: "9",
  });
  expect([spec.plan.ssh.user, spec.plan.hosts[0]!.machine.scratchDisks[0]!.mountPath]).toEqual([
    "kubespray",
    "/tmp/releases",
  ]);
});

test.each([
  ["cloud_image: u\nmode: h-a", 'spec.yaml:2: mode: "h-a" is not a mode; did you mean ha?'],
  ["cloud_image: u\nvm_memory: '{{ base * 2 }}'", 'spec.yaml:2: vm_memory: "{{ base * 2 }}" is a Jinja template'],
  ["cloud_image: u\nvm_memory: 4Gi", 'spec.yaml:2: vm_memory: must be a number, not "4Gi"'],
  ["cloud_image: u\nplatforms:\n- name: a\n- name: a", 'spec.yaml:4: platforms[1].name: the host "a" is named twice'],
  ["cluster_layout:\n- name: a", "spec.yaml:2: cluster_layout[0].cloud_image: is missing"],
  ["cloud_image: u\nipv4_stack: no", "spec.yaml:2: ipv4_stack: is false, which leaves the hosts no address"],
  ["cloud_image: u\ncluster_layout: []", "spec.yaml:2: cluster_layout: must be a list with one map for each VM"],
  ["cloud_image: u\ncpu_allocation_ratio: 2", "spec.yaml:2: cpu_allocation_ratio: 2 must be above 0"],
])("%j is refused at the key that the user wrote", (text, expected) => {
  expect(faultsOf(text)).toEqual([expect.stringContaining(expected)]);
});
