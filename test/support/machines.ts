/** Machines that between them use every key for hardware and volumes. */
export const RICH_MACHINES = {
  windows: {
    bootFormat: "none",
    architecture: "amd64",
    machineType: "pc-q35-rhel9.4.0",
    cpu: { cores: 2, model: "host-passthrough" },
    firmware: { bootloader: { efi: { persistent: true } }, uuid: "0e1f7a52-7c1b-4f7e-9d0a-3b5c6d7e8f90", serial: "A1" },
    features: { acpi: {}, apic: {}, hyperv: { relaxed: {}, spinlocks: { spinlocks: 8191 } } },
    clock: { utc: {}, timer: { hpet: { present: false } } },
    devices: { tpm: { persistent: true }, inputs: [{ name: "tablet", type: "tablet", bus: "usb" }] },
    diskBus: "sata",
    terminationGracePeriodSeconds: 3600,
    networks: [{ name: "default", binding: "masquerade", model: "e1000e", macAddress: "02:00:00:00:00:07" }],
    volumes: [
      { name: "answers", sysprep: { configMap: { name: "unattend" } } },
      { name: "drivers", device: "cdrom", containerDisk: "example.org/drivers:1" },
    ],
    virtualMachine: {
      rootDisk: { sourceRef: { kind: "DataSource", name: "win11", namespace: "os-images" } },
      disks: [{ name: "data", size: "5Gi", volumeMode: "Block" }],
    },
  },
  fast: {
    cpu: { sockets: 2, dedicatedCpuPlacement: true, isolateEmulatorThread: true },
    ioThreadsPolicy: "shared",
    priorityClassName: "high",
    resourceClaims: [{ name: "gpu", resourceClaimTemplateName: "one-gpu" }],
    devices: {
      rng: true,
      networkInterfaceMultiqueue: true,
      useVirtioTransitional: true,
      gpus: [{ name: "gpu", claimName: "gpu", requestName: "one" }],
      hostDevices: [{ name: "stick", deviceName: "example.org/usb" }],
      disks: [{ name: "root", dedicatedIOThread: true, bootOrder: 1 }],
    },
    networks: [
      { name: "default", binding: { name: "passt" }, ports: [{ port: 80, name: "http" }] },
      { name: "wire", binding: "sriov", multus: "net/wire" },
    ],
    volumes: [
      { name: "settings", configMap: "app" },
      { name: "keys", secret: "app", device: "filesystem" },
      { name: "account", serviceAccount: "app" },
      { name: "labels", downwardAPI: { fields: [{ path: "labels", fieldRef: { fieldPath: "metadata.labels" } }] } },
      { name: "metrics", downwardMetrics: {} },
      { name: "lun", device: "lun", persistentVolumeClaim: "san" },
      { name: "copy", ephemeral: { persistentVolumeClaim: { claimName: "base" } } },
      { name: "local", hostDisk: { path: "/var/disk.img", type: "DiskOrCreate", capacity: "1Gi" } },
      { name: "empty", emptyDisk: { capacity: "1Gi" } },
      { name: "imported", dataVolume: "imported" },
    ],
  },
  arm: {
    architecture: "arm64",
    firmware: { bootloader: { efi: {} } },
    networks: [{ name: "default", binding: "passtBinding" }],
    volumes: [
      { name: "root", persistentVolumeClaim: "system" },
      { name: "iso", device: "cdrom", persistentVolumeClaim: { claimName: "iso", readOnly: true } },
    ],
  },
  kernel: {
    firmware: {
      bootloader: { bios: { useSerial: true } },
      kernelBoot: { container: { image: "example.org/kernel:1", kernelPath: "/vmlinuz" }, kernelArgs: "console=ttyS0" },
    },
  },
};
