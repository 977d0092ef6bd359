import { join } from "node:path";
import { applyDefaults } from "../../../../sandbox/kubevirt/defaults";
import { createCauses } from "../../../../sandbox/kubevirt/rules";
import { vmCauses } from "../../../../sandbox/kubevirt/vm-admission";
import { ROOT } from "../../../support/files";
import { fleetOf, load, loadFile } from "../../../support/specs";

const everything = loadFile(join(ROOT, "examples", "everything.yaml"), {
  POD_NAME: "p",
  POD_UID: "u",
  POD_NAMESPACE: "ci",
});
const [db, router, edge] = everything.plan.hosts.map(({ objects }) => objects.manifest as any);
const nameOf = (machine: object, rest: object = {}) =>
  load(fleetOf({ node: machine }, rest)).plan.hosts[0]!.objects.manifest.metadata.name;

test("each setting reaches the VMI", () => {
  expect(db.metadata).toMatchObject({
    labels: { team: "storage", "muster/fleet": "everything" },
    annotations: { "muster/host": "db-0", "muster/groups": "postgres" },
    ownerReferences: [{ apiVersion: "v1", kind: "Pod", name: "p", uid: "u" }],
  });
  expect(db.spec).toMatchObject({ nodeSelector: { "example.com/disk": "nvme" }, tolerations: [{ key: "dedicated" }] });
  expect(db.spec.domain).toMatchObject({
    cpu: { cores: 2, sockets: 1, threads: 2 },
    memory: { guest: "4Gi" },
    resources: { requests: { cpu: "2", memory: "3Gi" }, limits: { cpu: "4", memory: "4Gi" } },
  });
  expect(db.spec.volumes[2]).toEqual({ name: "data", emptyDisk: { capacity: "20Gi" } });
  expect(router.spec.networks).toEqual([
    { name: "default", pod: {} },
    { name: "lab", multus: { networkName: "ci/lab" } },
  ]);
  expect(router.spec.domain.devices.interfaces).toEqual([
    { name: "default", masquerade: {} },
    { name: "lab", bridge: {} },
  ]);
  expect(router.spec.volumes[1].cloudInitNoCloud.networkDataSecretRef.name).toBe(router.metadata.name);
  expect(edge.spec.volumes).toMatchObject([
    { containerDisk: { imagePullSecret: "registry" } },
    { cloudInitConfigDrive: { secretRef: { name: edge.metadata.name } } },
  ]);
  expect(edge.spec.domain.devices.rng).toEqual({});
});

test("KubeVirt would admit them, and add nothing inside a list", () => {
  const lists = ({ spec }: any) => [spec.volumes, spec.networks, spec.domain.devices];
  for (const vmi of [db, router, edge]) {
    const stored = JSON.parse(JSON.stringify(vmi));
    applyDefaults(stored);
    expect([...createCauses(stored)]).toEqual([]);
    expect(lists(stored)).toEqual(lists(vmi));
  }
});

test("a patch can delete a field but not muster's marks", () => {
  const patch = { metadata: { labels: null, annotations: { "muster/host": "x" } }, spec: { evictionStrategy: null } };
  const { metadata, spec } = load(fleetOf({ node: { patch } })).plan.hosts[0]!.objects.manifest;
  expect(spec).not.toHaveProperty("evictionStrategy");
  expect([metadata.labels, metadata.annotations?.["muster/host"]]).toEqual([{ "muster/fleet": "spec" }, "node-0"]);
});

test("a VM's name changes with its spec and boot data, and with nothing else", () => {
  const changed = [{}, { memory: "3Gi" }, { cloudInit: { packages: ["git"] } }, { networkData: "version: 2" }].map(
    (machine) => nameOf(machine),
  );
  expect(new Set([...changed, nameOf({}, { ssh: { user: "other" } })]).size).toBe(5);
  expect([nameOf({ vars: { a: 1 } }), nameOf({ memory: "2048Mi" }), nameOf({}, { timeout: "1m" })]).toEqual(
    Array(3).fill(nameOf({})),
  );
  expect(nameOf({ cloudInit: { a: 1, b: 2 } })).toBe(nameOf({ cloudInit: { b: 2, a: 1 } }));
});

test("a VirtualMachine has its disks, leaves sizes to its instancetype, and keeps its name through edits", () => {
  const virtualMachine = {
    instancetype: "u1.small",
    rootDisk: { size: "10240Mi", storageClass: "fast" },
    disks: [{ name: "data", claim: "mine" }],
  };
  const spec = {
    kind: "fleet",
    name: "lab",
    defaults: { cpu: 4 },
    machines: { node: { image: "os:1", virtualMachine } },
  };
  const vm: any = load(spec).plan.hosts[0]!.objects.manifest;
  expect([...vmCauses(vm)]).toEqual([]);
  expect(vm.spec.dataVolumeTemplates).toMatchObject([
    {
      spec: {
        source: { registry: { url: "docker://os:1" } },
        storage: { storageClassName: "fast", resources: { requests: { storage: "10Gi" } } },
      },
    },
  ]);
  expect(vm.spec.template.spec.volumes).toMatchObject([
    { name: "root", dataVolume: { name: "lab-node-0-root" } },
    { name: "boot" },
    { name: "data", persistentVolumeClaim: { claimName: "mine" } },
  ]);
  expect([vm.metadata.name, nameOf({ memory: "9Gi", virtualMachine: true }, { name: "lab" })]).toEqual([
    "lab-node-0",
    "lab-node-0",
  ]);
});

test("these names stay as they are: a release that changed them would replace users' VMs", () => {
  expect([db, router, edge].map(({ metadata }) => metadata.name)).toEqual([
    "everything-db-0-99349807",
    "everything-router-0-ea125518",
    "everything-edge-lab-f7d46383",
  ]);
});
