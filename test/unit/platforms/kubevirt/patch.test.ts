import { mergePatch } from "../../../../lib/merge";
import { applyDefaults } from "../../../../sandbox/kubevirt/defaults";
import { createCauses } from "../../../../sandbox/kubevirt/rules";
import { vmCauses } from "../../../../sandbox/kubevirt/vm-admission";
import { faultsOf, fleetOf, IMAGE, load } from "../../../support/specs";

const planOf = (node: object, defaults: object = {}) =>
  load(fleetOf({ node }, { defaults: { image: IMAGE, ...defaults } })).plan;
const manifestOf = (node: object, defaults?: object): any => planOf(node, defaults).hosts[0]!.objects.manifest;
const names = (list: any[] = []) => list.map(({ name }) => name).join(" ");
const devices = (lists: object) => ({ domain: { devices: lists } });

function admitted(spec: object, rest: object = {}, defaults?: object) {
  const vmi = manifestOf({ ...rest, patch: { spec } }, defaults);
  const stored = structuredClone(vmi);
  applyDefaults(stored);
  expect([...createCauses(stored)]).toEqual([]);
  return vmi.spec;
}

const settings = { name: "settings", configMap: { name: "app" } };
const iso = { name: "iso", containerDisk: { image: "example.org/iso:1" } };
const system = { name: "root", containerDisk: { image: "example.org/os:2" } };
const ownBoot = { name: "cloudinit", cloudInitNoCloud: { userData: "#cloud-config" } };
const lab = { name: "lab", multus: { networkName: "lab" } };
const disk = (name: string, bus = "virtio") => ({ name, disk: { bus } });

test.each([
  [{ volumes: [settings] }, "root boot settings"],
  [{ volumes: [settings], ...devices({ disks: [disk("settings")] }) }, "root boot settings"],
  [{ volumes: [iso], ...devices({ disks: [{ name: "iso", cdrom: { bus: "sata" }, bootOrder: 1 }] }) }, "root boot iso"],
  [{ volumes: [settings], ...devices({ disks: [disk("root", "sata"), disk("settings")] }) }, "root boot settings"],
  [{ volumes: [system, settings] }, "root boot settings"],
  [{ volumes: [{ name: "data", persistentVolumeClaim: { claimName: "a" } }] }, "root boot data"],
  [{ volumes: [system] }, "root boot"],
])("a patch that adds keeps muster's volumes and disks: %j", (patch, expected) => {
  const { volumes, domain } = admitted(patch);
  expect([names(volumes), names(domain.devices.disks)]).toEqual([expected, expected]);
});

test.each([
  [{ networks: [lab] }, { bridge: {} }],
  [{ networks: [lab], ...devices({ interfaces: [{ name: "lab", sriov: {} }] }) }, { sriov: {} }],
])("a patch that adds keeps muster's network: %j", (patch, binding) => {
  const { networks, domain } = admitted(patch);
  expect(networks).toEqual([{ name: "default", pod: {} }, lab]);
  expect(domain.devices.interfaces).toEqual([
    { name: "default", bridge: {} },
    { name: "lab", ...binding },
  ]);
});

test("an entry of the same name is merged, and a source, device or binding takes the place of muster's", () => {
  const { volumes, domain } = admitted({
    volumes: [{ name: "root", persistentVolumeClaim: { claimName: "a" } }],
    networks: [lab],
    ...devices({
      disks: [{ name: "boot", cdrom: { bus: "sata" } }],
      interfaces: [{ name: "default", masquerade: {} }],
    }),
  });
  expect(volumes[0]).toEqual({ name: "root", persistentVolumeClaim: { claimName: "a" } });
  expect(domain.devices.disks).toEqual([disk("root"), { name: "boot", cdrom: { bus: "sata" } }]);
  expect(domain.devices.interfaces[0]).toEqual({ name: "default", masquerade: {} });
  expect(admitted(devices({ interfaces: [{ name: "default", model: "e1000" }] })).domain.devices.interfaces).toEqual([
    { name: "default", bridge: {}, model: "e1000" },
  ]);
});

test("the patches of defaults and of a machine both add, also to what the machine's own keys gave", () => {
  const own = { volumes: [{ name: "keys", secret: "a", device: "filesystem" }], devices: { gpus: [{ name: "a" }] } };
  const shared = { volumes: [settings], ...devices({ filesystems: [{ name: "settings", virtiofs: {} }] }) };
  const { volumes, domain } = admitted({ volumes: [iso], ...devices({ gpus: [{ name: "b" }] }) }, own, {
    patch: { spec: shared },
  });
  expect([volumes, domain.devices.disks, domain.devices.filesystems, domain.devices.gpus].map(names)).toEqual([
    "root boot keys settings iso",
    "root boot iso",
    "keys settings",
    "a b",
  ]);
});

test.each([
  [devices({ disks: [disk("boot"), disk("root", "sata")] })],
  [devices({ disks: [{ ...disk("root", "scsi"), bootOrder: 1 }] })],
  [devices({ disks: [{ name: "boot", cdrom: { bus: "sata" } }] })],
  [devices({ disks: [] })],
  [devices({ interfaces: [{ name: "default", masquerade: {}, model: "e1000" }] })],
  [{ networks: [{ name: "default", multus: { networkName: "lab" } }] }],
  [
    {
      networks: [lab, { name: "default", pod: {} }],
      ...devices({
        interfaces: [
          { name: "lab", bridge: {} },
          { name: "default", bridge: {} },
        ],
      }),
    },
  ],
  [{ volumes: [system, { ...ownBoot, name: "boot" }, settings] }],
  [{ volumes: [system], ...devices({ disks: [disk("root")] }) }],
  [{ volumes: [iso, ownBoot], ...devices({ disks: [disk("iso"), disk("cloudinit")] }) }],
  [{ volumes: [iso, ownBoot], ...devices({ disks: null }) }],
  [{ volumes: null, networks: null, ...devices({ disks: null, interfaces: null }) }],
  [{ tolerations: [{ key: "b" }], ...devices({ gpus: [{ name: "b" }] }) }],
])("a patch that restates is a plain JSON merge patch, so that its VM stays: %j", (spec) => {
  const shared = { tolerations: [{ key: "a" }], patch: { spec: devices({ gpus: [{ name: "a" }] }) } };
  const specOf = (rest: object) => manifestOf({ virtualMachine: true, ...rest }, shared).spec.template.spec;
  expect(specOf({ patch: { spec } })).toEqual(mergePatch(specOf({}), spec));
});

test("a patch drops no lasting disk, and its own DataVolumes are guarded like them", () => {
  const virtualMachine = { rootDisk: { size: "9Gi" }, disks: [{ name: "data", size: "1Gi" }] };
  const spec = {
    dataVolumeTemplates: [
      { metadata: { name: "more" }, spec: { source: { blank: {} }, storage: {} } },
      { metadata: { name: "spec-node-0-root" }, spec: { sourceRef: { kind: "DataSource", name: "a" } } },
    ],
    volumes: [{ name: "more", dataVolume: { name: "more" } }],
  };
  const plan = planOf({ virtualMachine, patch: { spec } });
  const vm: any = plan.hosts[0]!.objects.manifest;
  expect([...vmCauses(vm)]).toEqual([]);
  expect(plan.names.datavolumes).toEqual(["spec-node-0-root", "spec-node-0-data", "more"]);
  expect(vm.spec.template.spec).not.toHaveProperty("dataVolumeTemplates");
  expect(vm.spec.dataVolumeTemplates[2].metadata.labels).toEqual({ "muster/fleet": "spec" });

  const restated = {
    volumes: [{ name: "root", dataVolume: { name: "spec-node-0-root" } }],
    ...devices({ disks: [disk("root")] }),
  };
  expect(names(manifestOf({ virtualMachine, patch: { spec: restated } }).spec.template.spec.volumes)).toBe(
    "root boot data",
  );
});

test.each([
  [
    devices({ disks: [disk("rootdisk")] }),
    'disks[0]: "rootdisk" is not a volume; add it under spec.volumes, or choose from root, boot',
  ],
  [devices({ interfaces: [{ name: "eth0", bridge: {} }] }), 'interfaces[0]: "eth0" is not a network'],
  [{ networks: [{ name: "pod", pod: {} }] }, "is a second pod network; name it default"],
  [{ volumes: [ownBoot] }, "volumes[0]: is a second volume of boot data"],
  [{ volumes: [{ configMap: { name: "a" } }] }, "volumes[0]: must be a map with text as its name"],
  [{ volumes: settings }, "volumes: must be a list"],
  [{ template: { spec: {} } }, "spec.template: is not in an instance's spec"],
  [{ dataVolumeTemplates: [{ metadata: { name: "a" } }] }, "needs virtualMachine: true"],
])("the patch %j is refused", (spec, message) => {
  expect(faultsOf(fleetOf({ node: { patch: { spec } } }))).toEqual([expect.stringContaining(message)]);
});
