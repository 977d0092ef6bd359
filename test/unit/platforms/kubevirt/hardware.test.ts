import { join } from "node:path";
import { applyDefaults } from "../../../../sandbox/kubevirt/defaults";
import { createCauses } from "../../../../sandbox/kubevirt/rules";
import { vmCauses } from "../../../../sandbox/kubevirt/vm-admission";
import { ROOT } from "../../../support/files";
import { RICH_MACHINES } from "../../../support/machines";
import { faultsOf, fleetOf, IMAGE, load, loadFile } from "../../../support/specs";

const manifestOf = (node: object, rest: object = {}): any =>
  load(fleetOf({ node }, rest)).plan.hosts[0]!.objects.manifest;
const withoutImage = (node: object) => manifestOf(node, { defaults: {} });
const named = (list: any[], name: string) => list.find((it) => it.name === name);

test.each(Object.entries(RICH_MACHINES))("KubeVirt would admit %s, and add nothing inside a list", (_name, machine) => {
  const manifest = manifestOf(machine);
  if (manifest.spec.template) expect([...vmCauses(manifest)]).toEqual([]);
  const vmi = manifest.spec.template ?? manifest;
  const stored = JSON.parse(JSON.stringify(vmi));
  applyDefaults(stored);
  expect([...createCauses(stored)]).toEqual([]);
  const lists = ({ spec }: any) => [spec.volumes, spec.networks, spec.domain.devices];
  expect(lists(stored)).toEqual(lists(vmi));
});

test("a golden image needs no image, and a clone no size", () => {
  const { spec } = loadFile(join(ROOT, "examples", "golden-image.yaml")).plan.hosts[0]!.objects.manifest as any;
  expect(spec.dataVolumeTemplates[0].spec).toEqual({
    sourceRef: { kind: "DataSource", name: "fedora", namespace: "os-images" },
    storage: { resources: { requests: { storage: "30Gi" } }, volumeMode: "Block" },
  });
  expect(spec.template.spec.volumes.slice(2)).toEqual([
    { name: "settings", configMap: { name: "app-settings" } },
    { name: "licence", secret: { secretName: "app-licence", optional: true } },
  ]);
  expect(spec.template.spec.domain.devices).toMatchObject({ rng: {}, tpm: {} });
  expect(manifestOf({ virtualMachine: { rootDisk: { sourceRef: "rhel9" } } }).spec.dataVolumeTemplates[0].spec).toEqual(
    {
      sourceRef: { kind: "DataSource", name: "rhel9" },
      storage: { resources: {} },
    },
  );
});

test("a Windows machine gets its firmware, buses and timers", () => {
  const { spec } = manifestOf(RICH_MACHINES.windows).spec.template;
  const { firmware, clock, features } = RICH_MACHINES.windows;
  expect(spec).toMatchObject({ architecture: "amd64", terminationGracePeriodSeconds: 3600 });
  expect(spec.domain).toMatchObject({
    firmware,
    clock,
    features: { ...features, smm: { enabled: true } },
    machine: { type: "pc-q35-rhel9.4.0" },
    cpu: { cores: 2, model: "host-passthrough" },
  });
  expect(spec.domain.devices.disks.map(({ disk, cdrom }: any) => disk?.bus ?? `cdrom ${cdrom.bus}`)).toEqual([
    "sata",
    "sata",
    "cdrom sata",
    "cdrom sata",
  ]);
  expect(spec.domain.devices.interfaces).toEqual([
    { name: "default", masquerade: {}, model: "e1000e", macAddress: "02:00:00:00:00:07" },
  ]);
});

test("dedicated CPUs reserve everything, listed ports keep SSH open, and a filesystem is no disk", () => {
  const { spec } = manifestOf(RICH_MACHINES.fast, { defaults: { image: IMAGE, memoryRequestRatio: 0.5 } });
  const { resources, devices } = spec.domain;
  expect(resources.requests).toEqual(resources.limits);
  expect(devices.interfaces).toEqual([
    { name: "default", binding: { name: "passt" }, ports: [{ port: 80, name: "http" }, { port: 22 }] },
    { name: "wire", sriov: {} },
  ]);
  expect(devices.disks[0]).toEqual({ name: "root", disk: { bus: "virtio" }, dedicatedIOThread: true, bootOrder: 1 });
  expect(named(devices.disks, "settings")).toEqual({ name: "settings", disk: { bus: "virtio" }, serial: "settings" });
  expect([named(devices.disks, "keys"), devices.filesystems]).toEqual([undefined, [{ name: "keys", virtiofs: {} }]]);
  expect(spec).toMatchObject({ priorityClassName: "high", resourceClaims: [{ name: "gpu" }] });
});

test("root may be any disk, or with a kernel from a container none", () => {
  expect(withoutImage(RICH_MACHINES.arm).spec.volumes[0]).toEqual({
    name: "root",
    persistentVolumeClaim: { claimName: "system" },
  });
  expect(withoutImage(RICH_MACHINES.kernel).spec.volumes).toMatchObject([{ name: "boot" }]);
});

test.each([
  [{ firmware: "bios" }, { bios: {} }, undefined],
  [{ firmware: "efi" }, { efi: { secureBoot: false } }, undefined],
  [{ firmware: "secureBoot" }, { efi: { secureBoot: true } }, { smm: { enabled: true } }],
  [{ firmware: { bootloader: { efi: {} } } }, { efi: {} }, { smm: { enabled: true } }],
  [{ firmware: { bootloader: { efi: {} } }, architecture: "arm64" }, { efi: {} }, undefined],
])("SMM is on exactly with Secure Boot: %j", (machine, bootloader, features) => {
  const { domain } = manifestOf(machine).spec;
  expect([domain.firmware, domain.features]).toEqual([{ bootloader }, features]);
});

test("devices merge by key, and a disk that the guest mounts stays on virtio", () => {
  const defaults = { image: IMAGE, devices: { rng: true, tpm: true }, diskBus: "scsi" };
  const scratchDisks = [{ name: "data", size: "1Gi", mountPath: "/data" }];
  const { devices } = manifestOf({ devices: { tpm: false }, scratchDisks }, { defaults }).spec.domain;
  expect([devices.rng, "tpm" in devices]).toEqual([{}, false]);
  expect(devices.disks.map(({ disk }: any) => disk.bus)).toEqual(["scsi", "scsi", "virtio"]);
});

test("a long-lived machine with a device of its node does not block a drain", () => {
  const machine = { virtualMachine: true, networks: [{ name: "default", binding: "masquerade" }] };
  const strategyOf = (rest: object) => manifestOf({ ...machine, ...rest }).spec.template.spec.evictionStrategy;
  expect([strategyOf({}), strategyOf({ devices: { gpus: [{ name: "a" }] } })]).toEqual([undefined, "None"]);
});

const root = (rootDisk: object) => ({ virtualMachine: { rootDisk } });
const one = (volume: object) => ({ volumes: [{ name: "a", ...volume }] });
const net = (network: object) => ({ networks: [{ name: "a", ...network }] });

test.each([
  [root({ sourceRef: "a", source: { blank: {} } }), "sourceRef: cannot go with source"],
  [root({ sourceRef: "a/b/c" }), 'sourceRef: "b/c" is not a valid name'],
  [root({ sourceRef: { kind: "PersistentVolumeClaim", name: "a" } }), "sourceRef.kind"],
  [root({ claim: "a", volumeMode: "Block" }), "claim: names an existing disk"],
  [root({ size: "1Gi", volumeMode: "block" }), "did you mean Block?"],
  [
    { ...root({ size: "1Gi" }), volumes: [{ name: "root", dataVolume: "a" }] },
    "cannot go with virtualMachine.rootDisk",
  ],
  [one({}), "volumes[0]: needs a source"],
  [one({ configMap: "a", secret: "a" }), "has the sources configMap and secret"],
  [one({ configMap: "App_Settings" }), 'configMap: "App_Settings" is not a valid name'],
  [one({ secret: { name: "a", secretName: "a" } }), "secret.name: is not a known key"],
  [one({ containerDisk: "no image" }), "is not an image name"],
  [one({ name: "boot", configMap: "a" }), 'the name "boot" is taken'],
  [{ ...one({ configMap: "a" }), scratchDisks: [{ name: "a", size: "1Gi" }] }, 'the name "a" is taken'],
  [one({ name: "root", configMap: "a" }), "root is what the VM boots from"],
  [one({ configMap: "a", device: "cdrom", bus: "virtio" }), "a cdrom cannot be on virtio"],
  [one({ emptyDisk: {}, device: "filesystem" }), "a filesystem needs one of"],
  [one({ configMap: "a", device: "lun" }), "a lun needs"],
  [{ ...one({ persistentVolumeClaim: "a" }), count: 2 }, "would be one disk for 2 hosts"],
  [{ ...net({ macAddress: "02:00:00:00:00:01" }), count: 2 }, "would be one address for 2 hosts"],
  [net({ macAddress: "02:00" }), "is not a MAC address"],
  [net({ binding: "passt" }), "or write { name: passt } for a plugin"],
  [net({ binding: "sriov" }), "sriov needs a NetworkAttachmentDefinition"],
  [net({ binding: "passtBinding", multus: "a" }), "only on the pod network"],
  [net({ ports: [{ port: 0 }] }), "ports[0].port: 0 must be from 1"],
  [{ firmware: "uefi" }, "must be bios, efi, secureBoot or a map"],
  [{ firmware: { bootloader: { efi: {}, bios: {} } } }, "has both bios and efi"],
  [{ firmware: "secureBoot", features: { smm: { enabled: false } } }, "Secure Boot needs it"],
  [{ firmware: { uuid: "1" } }, "is not a UUID"],
  [{ firmware: { uuid: RICH_MACHINES.windows.firmware.uuid }, count: 3 }, "one identity for 3 hosts"],
  [{ firmware: { kernelBoot: { container: { image: IMAGE } } } }, "needs a kernelPath"],
  [{ architecture: "x86_64" }, "choose from amd64, arm64, s390x"],
  [{ architecture: "arm64", firmware: "bios" }, "must be EFI without Secure Boot"],
  [{ architecture: "arm64", cpu: { threads: 2 } }, "cpu.threads: must be 1 on arm64"],
  [{ architecture: "arm64", diskBus: "sata" }, "must be virtio or scsi on arm64"],
  [{ cpu: { isolateEmulatorThread: true } }, "needs dedicatedCpuPlacement"],
  [{ cpu: { dedicatedCpuPlacement: true }, cpuRequestRatio: 0.5 }, "cpuRequestRatio: cannot go with"],
  [{ devices: { disks: [{ name: "rootdisk" }] } }, '"rootdisk" is not a disk; choose from root, boot'],
  [{ devices: { gpu: [] } }, "did you mean gpus?"],
  [{ terminationGracePeriodSeconds: -1 }, "must be a whole number from 0"],
])("%j is refused", (node, message) => {
  expect(faultsOf(fleetOf({ node }))).toEqual([expect.stringContaining(message)]);
});

test.each([
  [{ architecture: "sparc" }, "unsupported architecture"],
  [{ domain: { machine: { type: "virt" } } }, "machine.type"],
  [{ architecture: "arm64", domain: { cpu: { model: "Haswell" } } }, "only the CPU model"],
  [{ domain: { firmware: { bootloader: { efi: {} } } } }, "requires SMM"],
  [{ domain: { firmware: { kernelBoot: { kernelArgs: "a" } } } }, "needs a container"],
  [{ domain: { cpu: { dedicatedCpuPlacement: true } } }, "cpu request must equal"],
  [{ domain: { devices: { inputs: [{ name: "a", type: "mouse" }] } } }, "must be a tablet"],
  [{ domain: { devices: { interfaces: [{ name: "default", model: "x" }] } } }, "cannot have the model"],
  [{ domain: { devices: { disks: [{ name: "root", dedicatedIOThread: true, disk: { bus: "sata" } }] } } }, "IOThreads"],
])("the stand-in refuses the patch %j, as KubeVirt does", (spec, message) => {
  const vmi = manifestOf({ patch: { spec } });
  applyDefaults(vmi);
  expect([...createCauses(vmi)]).toEqual([expect.stringContaining(message)]);
});
