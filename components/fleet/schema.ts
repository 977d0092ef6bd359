import { z } from "zod";
import { data, number, setting, strictMap, text } from "../../lib/schema";
import type { Via } from "./reach/route";
import { viaKey } from "./reach/via";

// The keys that a fleet has on every platform. A platform's schema adds its own beside them.

type MapOf<Keys extends z.ZodRawShape> = z.output<z.ZodObject<Keys>>;

const bootConfig = z.union([z.string(), data], "must be a map or text");

export const topologyKeys = {
  cores: setting(number, 1, "Cores per socket."),
  sockets: setting(number, 1),
  threads: setting(number, 1, "Threads per core."),
};

export const mountKeys = {
  name: text.describe("The disk's name in the VM."),
  mountPath: text.optional().describe("Where the guest mounts it. Without one the disk is left blank."),
  filesystem: setting(z.enum(["ext4", "xfs"]), "ext4"),
};

const scratchDisk = strictMap({ ...mountKeys, size: text.describe("Such as 10Gi.") });

const ready = z.union(
  [
    z.enum(["address", "login", "cloud-init"]),
    strictMap({
      command: text
        .refine(
          (command) => command.trim() !== "",
          "is empty; write a command that exits with 0 once the host is ready",
        )
        .describe("Run as the login user, again and again, until it exits with 0."),
    }),
  ],
  "must be address, login, cloud-init or { command: <text> }",
);

const collect = z.array(
  text.refine((path) => /^[^\0]+$/.test(path), "is not a path; write one such as /var/log/syslog"),
);

export const machineKeys = {
  os: text.optional().describe("An entry of the catalog, such as ubuntu-24.04, in place of image."),
  spot: setting(
    z.boolean(),
    false,
    "Allows spot capacity, which is cheaper and may be taken away, where there is any.",
  ),
  cpu: setting(
    z.union([number, strictMap(topologyKeys)], "must be a number, or a map of cores, sockets and threads"),
    1,
    "A number of cores, or a topology. Their product is the CPU limit.",
  ),
  memory: setting(text, "2Gi", "The guest's memory, and its limit."),
  scratchDisks: z.array(scratchDisk).optional().describe("Empty disks that last as long as the VM."),
  groups: z.array(text).optional().describe("Ansible groups."),
  vars: data.optional().describe("Ansible host variables. Their text is never evaluated as a template."),
  ssh: strictMap({
    user: text.optional().describe("Default: the fleet's."),
    port: number.optional().describe("Default: the fleet's."),
  })
    .optional()
    .describe("The machine's own login. ansible_user and ansible_port in vars mean the same."),
  ready: ready.optional().describe("What this machine is waited for. Default: the fleet's."),
  collect: collect.optional().describe("Paths to fetch from this machine, beside the fleet's."),
  bootFormat: z
    .enum(["cloud-init", "ignition", "none"])
    .optional()
    .describe("none is for an image with its own way in. Default: ignition when ignition is set, else cloud-init."),
  cloudInit: bootConfig.optional().describe("A cloud-config as a map, or text in any form that cloud-init takes."),
  ignition: bootConfig.optional().describe("An Ignition 3 config, as a map or JSON. Merged with muster's own."),
  networkData: z
    .string()
    .optional()
    .describe("cloud-init's network configuration, as text. Most images need it for a second network."),
};

/** For a platform whose machines name their image in no other way. By then `os` has become `image`. */
export const imageKeys = {
  image: text.optional().describe("The image, as the platform names it. It or os is required, here or under defaults."),
};

/** A spec has these too. A program reads its files itself. */
export const machineFileKeys = {
  cloudInitFile: text.optional().describe("cloudInit from a file, relative to the spec."),
  ignitionFile: text.optional().describe("ignition from a file, relative to the spec."),
};

export const hostKeys = {
  count: setting(number, 1, "Makes the hosts <machine>-0, <machine>-1 and so on."),
  names: z.array(text).optional().describe("The hosts' exact names, in place of count."),
};

export const sshKeys = {
  user: setting(text, "muster", "The user that is created, with passwordless sudo."),
  port: setting(number, 22, "The port that the guests' sshd listens on. MUSTER_SSH_PORT wins over it."),
  privateKey: z
    .string()
    .optional()
    .describe("Your own login key, without a passphrase, for a secret Pulumi config value. Default: a fresh key."),
  via: viaKey([], "How this machine reaches the hosts. --via wins over it. Default: direct."),
  allow: z
    .array(text)
    .optional()
    .describe(
      "The CIDR ranges that SSH is open to, where muster makes a firewall. Default: MUSTER_SSH_ALLOW, with commas between them.",
    ),
};

/** A spec has this too. */
export const sshFileKeys = {
  privateKeyFile: text.optional().describe("privateKey from a file, relative to the spec."),
};

export const fleetKeys = {
  name: text
    .optional()
    .describe(
      "The label muster/fleet, and the start of every object's name. Any text is made to fit. Default: from the CI job's id, else the file's name. Under plain Pulumi the stack's name follows.",
    ),
  timeout: setting(text, "10m", "How long to wait for every host."),
  ready: ready
    .optional()
    .describe(
      "What every host is waited for. A host that misses it fails the run. Default: the CLI waits for a login, and for cloud-init where you gave it user data; plain Pulumi for the address.",
    ),
  collect: collect
    .optional()
    .describe("Files and folders to fetch from every guest when a run fails. They may have * and ?."),
  // Long enough for a kubelet's first retry, which comes after 10 s.
  imagePullGrace: setting(text, "20s", "How long an image may fail to pull."),
  noRoomGrace: text
    .optional()
    .describe(
      "How long a VM may be unschedulable or over quota. Default: on KubeVirt until the timeout, and with a list of platforms 30s.",
    ),
  ttl: text
    .optional()
    .describe(
      "How long a fleet with no owner may live before muster sweep --expired takes it, or never. Default: never on KubeVirt, else 12h.",
    ),
  protect: setting(z.boolean(), false, "Refuses an edit that would delete a disk, and down, until it is taken out."),
  catalog: z
    .record(z.string(), z.record(z.string(), text))
    .optional()
    .describe("Further entries for os, each with an image by platform. They win over muster's."),
  ssh: strictMap(sshKeys).optional(),
};

export const specKeys = {
  kind: z.literal("fleet"),
  ...fleetKeys,
  catalogFile: text.optional().describe("A YAML file of entries for os, relative to the spec. catalog wins over it."),
  ssh: strictMap({ ...sshKeys, ...sshFileKeys }).optional(),
};

/** `defaults` and `machines`, for machines with these keys. */
export function machinesOf<Keys extends z.ZodRawShape>(
  keys: Keys,
): {
  defaults: z.ZodOptional<z.ZodType<MapOf<Keys>>>;
  machines: z.ZodRecord<z.ZodString, z.ZodType<MapOf<typeof hostKeys & Keys>>>;
} {
  return {
    defaults: strictMap(keys).optional().describe("The keys of a machine, for every machine."),
    machines: z
      .record(z.string(), strictMap({ ...hostKeys, ...keys }))
      .describe("Each machine by name, in the order that their hosts get in the inventory."),
  };
}

export type CpuTopology = MapOf<typeof topologyKeys>;
export type MountedDisk = MapOf<typeof mountKeys>;
export type ScratchDisk = z.output<typeof scratchDisk>;
export type GuestOptions = MapOf<typeof machineKeys>;
export type BootFormat = NonNullable<GuestOptions["bootFormat"]>;
export type Ready = z.output<typeof ready>;
export type HostNaming = MapOf<typeof hostKeys>;
export type SshSettings = Omit<MapOf<typeof sshKeys>, "via"> & { via?: Via };

export interface SharedSettings<Options extends GuestOptions = GuestOptions> extends Omit<
  MapOf<typeof fleetKeys>,
  "ssh"
> {
  ssh?: SshSettings;
  defaults?: Options;
  machines: Record<string, Options & HostNaming>;
}
