import { z } from "zod";
import type { Report } from "../../lib/faults";
import { definedOnly, isRecord, type Data } from "../../lib/merge";
import { parseCpu } from "../../lib/quantity";
import { data, number, parseShape, strictMap, text } from "../../lib/schema";
import { ansibleSwitch } from "./kubespray-role";

// The keys of a platform for the Molecule plugin molecule-kubevirt, and of Molecule's own KubeVirt example.

export const DEFAULT_IMAGE = "quay.io/kubevirt/fedora-cloud-container-disk-demo";
export const DEFAULT_USER = "molecule";

const named = z.array(z.looseObject({ name: text }));
const amounts = z.looseObject({ cpu: text.optional(), memory: text.optional() });

/** These go into the instance's spec as they are. */
const instanceKeys = {
  affinity: data,
  dnsConfig: data,
  dnsPolicy: text,
  hostname: text,
  subdomain: text,
  livenessProbe: data,
  readinessProbe: data,
  terminationGracePeriodSeconds: number,
  dataVolumeTemplates: z.array(data),
};

const pluginKeys = {
  ...instanceKeys,
  namespace: text,
  image_path: text,
  image_pull_policy: z.enum(["Always", "IfNotPresent", "Never"]),
  cpu_cores: number,
  cpu_model: text,
  cpu_request: text,
  cpu_limit: text,
  memory_request: text,
  memory_limit: text,
  machine_type: text,
  autoattachGraphicsDevice: ansibleSwitch,
  capacity: text,
  domain: z.looseObject({
    cpu: z.looseObject({ cores: number.optional(), sockets: number.optional(), threads: number.optional() }).optional(),
    memory: z.looseObject({ guest: text.optional() }).optional(),
    resources: z.looseObject({ requests: amounts.optional(), limits: amounts.optional() }).optional(),
    devices: z.looseObject({ disks: named.optional(), interfaces: named.optional() }).optional(),
  }),
  networks: z.array(
    z.looseObject({ name: text, pod: data.optional(), multus: z.looseObject({ networkName: text }).optional() }),
  ),
  running: ansibleSwitch,
  runStrategy: text,
  user_data: z.union([z.string(), data], "must be a map or text"),
  user_molecule: z.looseObject({ name: text.optional() }),
  ssh_service: strictMap({
    type: z.enum(["ClusterIP", "NodePort"]).optional(),
    clusterIP: z.unknown().optional(),
    nodePort: z.unknown().optional(),
    nodePort_host: z.unknown().optional(),
  }),
  wait_timeout: number,
  ssh_timeout: number,
  ssh_delay: number,
  pod_ip_retries: number,
  pod_ip_delay: number,
};
const pluginSchema = z.object(pluginKeys).partial();
type Given = z.output<typeof pluginSchema>;

export const PLUGIN_KEYS = Object.keys(pluginKeys);

/** The plugin's keys behind each of a machine's settings. */
export const PLUGIN_KEYS_OF: Record<string, string[]> = {
  memory: ["memory_request", "memory_limit", "domain"],
  cpu: ["cpu_cores", "cpu_limit", "cpu_request", "domain"],
  networks: ["networks"],
  volumes: ["image_path", "image_pull_policy"],
  scratchDisks: ["capacity"],
  virtualMachine: ["runStrategy", "running", "dataVolumeTemplates"],
  cloudInit: ["user_data", "user_molecule"],
  ssh: ["user_molecule"],
  patch: ["domain", "networks", "cpu_model", "machine_type", "autoattachGraphicsDevice", ...Object.keys(instanceKeys)],
};

/** What a platform asks of its whole fleet. */
export interface FleetWishes {
  namespace?: string;
  wantsNodePort?: boolean;
  seconds?: number;
}

/** A spec has `networks` too, with other entries. */
export function isPluginKey(key: string, value: unknown): boolean {
  if (key !== "networks") return PLUGIN_KEYS.includes(key);
  return Array.isArray(value) && value.some((it) => isRecord(it) && ("pod" in it || isRecord(it.multus)));
}

/** `own` has the platform's keys that are a spec's, over the fleet's defaults. They win over the result. */
export function readPluginKeys(
  keys: Data,
  own: Data,
  isKubeVirt: boolean,
  report: Report,
  ignore: Report,
): { machine: Data; wishes: FleetWishes } {
  const { value: given = {}, faults } = parseShape(pluginSchema, keys);
  for (const { path, message } of faults) {
    // User data may hold a password.
    report(path, String(path[0]).startsWith("user_") ? message.replace(/, not .*/s, "") : message);
  }
  for (const key of ["ssh_delay", "pod_ip_retries", "pod_ip_delay"].filter((it) => it in given))
    ignore([key], "is not used, as muster watches the VM; to wait longer, set wait_timeout");
  if (given.running !== undefined && given.runStrategy) ignore(["runStrategy"], "is not used, as running is set");
  const runStrategy = given.running === undefined ? given.runStrategy : given.running ? "Always" : "Halted";
  const { resources, ...size } = sizeOf(given);
  // Requests and limits have given the size by now, and only a cluster takes them as such.
  const spec = instanceSpec(given, own, isKubeVirt ? resources : undefined);
  const machine = definedOnly({
    ...size,
    ...bootDataOf(given, own, report),
    networks: given.networks && networksOf(given.networks),
    scratchDisks: given.capacity && [{ name: "emptydisk", size: given.capacity }],
    virtualMachine: runStrategy ? { runStrategy } : given.dataVolumeTemplates?.length ? {} : undefined,
    patch: Object.keys(spec).length > 0 ? { spec } : undefined,
  });
  const seconds = (given.wait_timeout ?? 0) + (given.ssh_timeout ?? 0);
  return { machine, wishes: { namespace: given.namespace, wantsNodePort: wantsNodePort(given, ignore), seconds } };
}

/** The plugin calls the system's volume `boot`, and muster calls it `root`. */
export function withRootVolume(machine: Data, keys: Data, defaults: Data, ignore: Report): Data {
  const { volumes: written = defaults.volumes ?? [], image = defaults.image, imagePullSecret } = machine;
  const volumes = Array.isArray(written) ? written.map(bootAsRoot) : written;
  const imageKeys = ["image", "image_path", "image_pull_policy"].filter((key) => key in keys || key in machine);
  const withoutImage = { ...machine, image: undefined };
  if (!Array.isArray(volumes)) return machine;
  if (volumes.some((volume) => isRecord(volume) && volume.name === "root")) {
    for (const key of imageKeys) ignore([key], "is not used, as a volume takes the image's place");
    return { ...withoutImage, volumes };
  }
  if (image === undefined || imageKeys.every((key) => key === "image")) return machine;
  const { image_path: path, image_pull_policy: imagePullPolicy } = keys;
  const containerDisk = definedOnly({ image, path, imagePullPolicy, imagePullSecret });
  return {
    ...withoutImage,
    imagePullSecret: undefined,
    volumes: [...(volumes as unknown[]), { name: "root", containerDisk }],
  };
}

function bootAsRoot<T>(entry: T): T {
  return isRecord(entry) && entry.name === "boot" ? { ...entry, name: "root" } : entry;
}

/** As in KubeVirt, a guest without a size of its own gets the memory that is requested. */
function sizeOf(given: Given): { memory?: string; cpu?: Data; resources?: Data } {
  const { cpu: topology, memory, resources } = given.domain ?? {};
  const requests = { ...resources?.requests, ...definedOnly({ cpu: given.cpu_request, memory: given.memory_request }) };
  const limits = { ...resources?.limits, ...definedOnly({ cpu: given.cpu_limit, memory: given.memory_limit }) };
  const cpus = parseCpu(limits.cpu ?? requests.cpu ?? "");
  const counts = definedOnly({
    cores: given.cpu_cores ?? topology?.cores,
    sockets: topology?.sockets,
    threads: topology?.threads,
  });
  // muster's own limit might be below such a request.
  const unlimited = Object.fromEntries(Object.keys(requests).map((name) => [name, null]));
  const isSet = Object.keys({ ...resources, ...requests, ...limits }).length > 0;
  return {
    memory: memory?.guest ?? requests.memory ?? limits.memory,
    cpu: Object.keys(counts).length > 0 ? counts : cpus ? { cores: Math.ceil(cpus) } : undefined,
    resources: isSet ? { ...resources, requests, limits: { ...unlimited, ...limits } } : undefined,
  };
}

function instanceSpec(given: Given, own: Data, resources: Data | undefined): Data {
  const { domain = {}, cpu_model: model, machine_type: type, autoattachGraphicsDevice, networks } = given;
  const { disks, interfaces, filesystems } = domain.devices ?? {};
  const devices = {
    ...domain.devices,
    ...definedOnly({
      autoattachGraphicsDevice,
      disks: (disks ?? filesystems) ? disksOf(disks ?? [], own) : undefined,
      interfaces: interfaces && defaultFirst(interfaces),
    }),
  };
  const patched = {
    ...domain,
    ...(resources && { resources }),
    ...(model && { cpu: { ...domain.cpu, model } }),
    ...(type && { machine: { type } }),
    ...(Object.keys(devices).length > 0 && { devices }),
  };
  return {
    ...Object.fromEntries(Object.entries(given).filter(([key]) => key in instanceKeys)),
    ...(Object.keys(patched).length > 0 && { domain: patched }),
    ...(networks && { networks: withPodNetwork(networks) }),
  };
}

/** The plugin puts boot data last, and user data relies on that when it formats /dev/vdb. */
function disksOf(written: Data[], own: Data): Data[] {
  const disks = written.map(bootAsRoot);
  // Only a list that names every disk can set their order.
  if (own.scratchDisks || own.virtualMachine || own.bootFormat === "none") return disks;
  const virtio = (name: string): Data => ({ name, disk: { bus: "virtio" } });
  const root = disks.find(({ name }) => name === "root");
  return [root ?? virtio("root"), ...disks.filter((disk) => disk !== root), virtio("boot")];
}

function defaultFirst<T extends { name: string }>(entries: T[]): T[] {
  return entries.toSorted((a, b) => Number(b.name === "default") - Number(a.name === "default"));
}

function withPodNetwork(networks: NonNullable<Given["networks"]>): NonNullable<Given["networks"]> {
  const hasIt = networks.some(({ name, pod }) => name === "default" || pod);
  return hasIt ? defaultFirst(networks) : [{ name: "default", pod: {} }, ...networks];
}

function networksOf(networks: NonNullable<Given["networks"]>): Data[] {
  return withPodNetwork(networks).map(({ name, multus }) => definedOnly({ name, multus: multus?.networkName }));
}

function bootDataOf({ user_data: userData, user_molecule: user }: Given, own: Data, report: Report): Data {
  if (!user) return { cloudInit: userData };
  const { name = DEFAULT_USER, ...settings } = user;
  const ssh = { user: name };
  if (Object.keys(settings).length === 0) return { ssh, cloudInit: userData };
  const config = typeof userData === "string" ? parseConfig(userData) : (userData ?? {});
  if (!config || typeof own.cloudInit === "string") {
    report(["user_molecule"], "can be added only to a cloud-config; put the user into your user data");
    return { ssh };
  }
  return { ssh, cloudInit: { ...config, users: [{ name, ...settings }, ...[config.users ?? []].flat()] } };
}

function parseConfig(userData: string): Data | undefined {
  try {
    const config: unknown = (require("yaml") as typeof import("yaml")).parse(userData, { version: "1.1" });
    return isRecord(config) ? config : undefined;
  } catch {
    return undefined;
  }
}

/** A Service was the plugin's only way to a VM from outside. muster's default route finds its own. */
function wantsNodePort({ ssh_service: service }: Given, ignore: Report): boolean {
  if (!service) return false;
  const isSet = (value: unknown): boolean => Boolean(value) && !isRecord(value);
  const instead = "muster goes to the VM's own address, or else through the API server";
  if (service.type !== "NodePort") ignore(["ssh_service"], `is not used: ${instead}`);
  else if (isSet(service.nodePort_host))
    ignore(["ssh_service", "nodePort_host"], `is not used, nor the Service: ${instead}`);
  else if (isSet(service.nodePort)) ignore(["ssh_service", "nodePort"], "is not used, as the cluster chooses the port");
  return service.type === "NodePort" && !isSet(service.nodePort_host);
}
