import { isDeepStrictEqual } from "node:util";
import { hardwareCauses } from "./hardware-rules";
import { amount, type BootSource, type Vmi, type VmiSpec } from "./vmi";

const DNS_LABEL = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
const INLINE_LIMIT = 2048;
const RESERVED_LABELS = [
  "created-by",
  "migrationJobUID",
  "nodeName",
  "migrationTargetNodeName",
  "schedulable",
  "install-strategy",
].map((name) => `kubevirt.io/${name}`);

type Causes = Generator<string>;

/** Why KubeVirt's validating webhook would refuse a new, defaulted VMI. */
export function* createCauses({ metadata, spec }: Vmi): Causes {
  if (RESERVED_LABELS.some((label) => metadata.labels?.[label] !== undefined)) {
    yield "creation of reserved kubevirt.io/ labels on a VMI object is prohibited";
  }
  if (metadata.annotations?.["kubevirt.io/ignitiondata"])
    yield "the ExperimentalIgnitionSupport feature gate is not enabled";
  if (spec.hostname !== undefined && !DNS_LABEL.test(spec.hostname)) yield "spec.hostname is not a DNS-1123 label";
  yield* resourceCauses(spec.domain);
  yield* volumeCauses(spec);
  yield* diskCauses(spec);
  yield* networkCauses(spec);
  yield* probeCauses(spec);
  yield* hardwareCauses(spec);
}

/** Why it would refuse a user's update. */
export function* updateCauses(vmi: Vmi, old: Vmi): Causes {
  if (!isDeepStrictEqual(vmi.spec, old.spec)) yield "update of VMI object is restricted";
  if (RESERVED_LABELS.some((label) => vmi.metadata.labels?.[label] !== old.metadata.labels?.[label])) {
    yield "modification of reserved kubevirt.io/ labels on a VMI object is prohibited";
  }
}

function countSet(...values: unknown[]): number {
  return values.filter((value) => value !== undefined).length;
}

function* repeated(what: string, values: unknown[]): Causes {
  const twice = values.find((value, i) => value !== undefined && values.indexOf(value) < i);
  if (twice !== undefined) yield `${what} ${JSON.stringify(twice)} is used twice`;
}

function* resourceCauses({
  resources: { requests = {}, limits = {} } = {},
  memory,
  cpu = {},
}: VmiSpec["domain"]): Causes {
  if (countSet(requests.memory, memory?.guest, memory?.hugepages) === 0) yield "no memory was requested";
  if (amount(requests.memory) < 1e6) yield "spec.domain.resources.requests.memory must be at least 1M";
  if (amount(requests.cpu) < 0 || amount(limits.cpu) < 0) yield "CPU requests and limits must not be negative";
  for (const name of ["cpu", "memory"] as const) {
    if (amount(requests[name]) > amount(limits[name]))
      yield `spec.domain.resources.requests.${name} is greater than its limit`;
  }
  if ((cpu.sockets ?? 1) > (cpu.maxSockets ?? Infinity)) yield "spec.domain.cpu.sockets is greater than maxSockets";
}

function* volumeCauses({ volumes = [], accessCredentials = [] }: VmiSpec): Causes {
  yield* repeated(
    "the volume name",
    volumes.map(({ name }) => name),
  );
  for (const { name, ...sources } of volumes) {
    if (Object.keys(sources).length !== 1) yield `the volume ${name} must have exactly one source`;
    const boot = sources.cloudInitNoCloud ?? sources.cloudInitConfigDrive;
    if (boot) yield* bootCauses(name, boot);
  }
  for (const { sshPublicKey } of accessCredentials) {
    const { noCloud, configDrive } = sshPublicKey?.propagationMethod ?? {};
    if (noCloud && !volumes.some((volume) => volume.cloudInitNoCloud))
      yield "noCloud propagation needs a NoCloud volume";
    if (configDrive && !volumes.some((volume) => volume.cloudInitConfigDrive))
      yield "configDrive propagation needs a ConfigDrive volume";
  }
}

function* bootCauses(volume: string, boot: BootSource): Causes {
  const kinds = [
    ["userdata", boot.userData, boot.userDataBase64, boot.secretRef],
    ["networkdata", boot.networkData, boot.networkDataBase64, boot.networkDataSecretRef],
  ] as const;
  for (const [kind, plain, base64, secret] of kinds) {
    if (countSet(plain, base64, secret) > 1) yield `the volume ${volume} must have only one ${kind} source`;
    const size = base64 ? Buffer.from(base64, "base64").length : Buffer.byteLength(plain ?? "");
    if (size > INLINE_LIMIT) yield `the volume ${volume}: ${kind} exceeds ${INLINE_LIMIT} byte limit`;
  }
  if (Object.keys(boot).length === 0) yield `the volume ${volume} must have a userdata or networkdata source`;
}

function* diskCauses({ volumes = [], domain: { devices } }: VmiSpec): Causes {
  const { disks = [], interfaces = [] } = devices;
  const bootOrders = [...disks, ...interfaces].map(({ bootOrder }) => bootOrder);
  yield* repeated(
    "the disk name",
    disks.map(({ name }) => name),
  );
  yield* repeated("the boot order", bootOrders);
  if (bootOrders.some((order = 1) => order < 1)) yield "a boot order must be at least 1";
  for (const { name, serial, cache = "none", disk, cdrom, lun } of disks) {
    const bus = (cdrom ?? lun ?? disk)?.bus ?? "";
    if (!DNS_LABEL.test(name)) yield `the disk name ${name} is not a DNS-1123 label`;
    if (!volumes.some((volume) => volume.name === name)) yield `the disk ${name} has no volume of that name`;
    if (!["virtio", "sata", "scsi", "usb"].includes(bus) || cdrom?.bus === "virtio")
      yield `the disk ${name} cannot use the bus ${bus}`;
    if (!["none", "writethrough", "writeback"].includes(cache))
      yield `the disk ${name} cannot use the cache mode ${cache}`;
    if (serial !== undefined && !/^[\w.+-]{1,256}$/.test(serial)) yield `the disk ${name} has an invalid serial`;
  }
}

function* networkCauses({ networks = [], domain: { devices } }: VmiSpec): Causes {
  const { interfaces = [] } = devices;
  yield* repeated(
    "the network name",
    networks.map(({ name }) => name),
  );
  yield* repeated(
    "the interface name",
    interfaces.map(({ name }) => name),
  );
  if (networks.filter(({ pod, multus }) => pod ?? multus?.default).length > 1)
    yield "there can be only one pod or default Multus network";
  for (const { name, pod, multus } of networks) {
    if (countSet(pod, multus) !== 1) yield `the network ${name} must have exactly one source`;
    if (multus && !multus.networkName) yield `the network ${name} needs a networkName`;
    if (!interfaces.some((nic) => nic.name === name)) yield `the network ${name} has no interface of that name`;
  }
  for (const { name, bridge, masquerade, sriov, passtBinding, binding } of interfaces) {
    const network = networks.find((candidate) => candidate.name === name);
    if (!/^[\w-]+$/.test(name)) yield `the interface name ${name} may hold only letters, digits, - and _`;
    if (!network) yield `the interface ${name} has no network of that name`;
    if (countSet(bridge, masquerade, sriov, passtBinding, binding) !== 1)
      yield `the interface ${name} must have exactly one binding`;
    if (masquerade && !network?.pod) yield `the interface ${name}: masquerade works only on the pod network`;
  }
}

function* probeCauses({ readinessProbe, livenessProbe, networks = [] }: VmiSpec): Causes {
  for (const probe of [readinessProbe, livenessProbe]) {
    if (!probe) continue;
    if (countSet(probe.tcpSocket, probe.httpGet, probe.exec, probe.guestAgentPing) !== 1)
      yield "a probe must have exactly one handler";
    if ((probe.tcpSocket ?? probe.httpGet) && !networks.some(({ pod }) => pod))
      yield "a TCP or HTTP probe needs the pod network";
  }
}
