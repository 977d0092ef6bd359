import type { ComponentResource, CustomResourceOptions, Input, Output, Resource } from "@pulumi/pulumi";
import type { z } from "zod";
import type { Report } from "../../../lib/faults";
import type { Data } from "../../../lib/merge";
import type { Env } from "../../../lib/process";
import type { Tags } from "./tags";

/**
 * What a cloud gives to run fleets. `Fleet` and `Machine` are its sections of a spec. `Late` are the keys of its fleet
 * section that a program may give as outputs, such as a subnet's id. Only `create` may load Pulumi.
 */
export interface CloudAdapter<Fleet = Data, Machine = Data, Late extends keyof Fleet = never> {
  /** The platform's name, which is also the key of its sections. */
  name: string;
  /** Its name in a sentence, such as "AWS". */
  title: string;
  /** Every key must be optional. */
  fleetKeys: z.ZodRawShape;
  /** Beside `size` and `rootDisk`, which every cloud has. A machine's value replaces that of `defaults`. */
  machineKeys: z.ZodRawShape;
  lateKeys: readonly Late[];
  /** The key of `fleetKeys` that `--namespace` stands for, such as "region". */
  namespaceKey: string;
  /** The other keys that `locate` reads. `down` overlooks a fault in the rest of the section. */
  placeKeys?: readonly string[];
  /** What the cloud calls a size, such as "instance type". */
  sizeNoun: string;
  /** The most user data that a VM takes, before any encoding. */
  maxUserDataBytes: number;
  /** A shell script that every guest runs as root, early in each boot. It must return. A change to it replaces VMs. */
  bootScript?: string;
  /** The guest's device for a machine's scratch disk, counted from 0. */
  scratchDevice(index: number): string;

  /** Where the fleet is, from its section and else the environment. It contacts nothing. Paths start inside the section. */
  locate(settings: Omit<Fleet, Late>, env: Env, report: Report): Place;
  /** Reports what the cloud cannot do. Paths start inside the fleet's section. */
  checkFleet?(settings: Fleet, report: Report): void;
  /** Paths start inside the machine, such as `["image"]` or `["aws", "size"]`. */
  checkMachine?(machine: MachineRequest<Machine>, fleet: Fleet, report: Report): void;
  /** Whether muster makes the firewall, which then needs `ssh.allow`. */
  makesFirewall(settings: Given<Fleet, Late>): boolean;

  /** Whether the environment has anything to log in with. It contacts nothing. */
  hasCredentials(place: Place, env: Env): boolean;
  /** It logs in when it is first asked something, with credentials from `env` alone. */
  connect(place: Place, env: Env): CloudClient<Machine, Fleet>;

  /** Creates the provider, the network and the VMs with the cloud's typed package. Returns the VMs in the hosts' order. */
  create(fleet: FleetToCreate<Given<Fleet, Late>, Machine>): CreatedVm[];
  /** The last part of a VM's type token, such as "Instance". */
  vmKind: string;
  /** The `tags` of a host, read back from its VM's inputs, for previews. */
  tagsIn(vmInputs: Data): Tags | undefined;
  /** Whether an error of the typed package means a lack of capacity or quota. */
  isNoRoom(errorText: string): boolean;
}

export type Given<Fleet, Late extends keyof Fleet> = Omit<Fleet, Late> & { [Key in Late]?: Input<Fleet[Key]> };

/** All that `connect` needs beside the environment. It is stored in the clear, so it has no credential and no path. */
export interface Place {
  /** The value of `namespaceKey`, which `muster list` shows as the namespace. */
  namespace: string;
  [key: string]: string | undefined;
}

/** What a machine asks for, with `defaults` applied. */
export interface MachineRequest<Machine = Data> {
  image: string;
  cpus: number;
  memoryBytes: number;
  /** The size that the spec names. It wins over `cpus` and `memoryBytes`. */
  size?: string;
  rootDiskGiB?: number;
  scratchDisks: { name: string; sizeGiB: number }[];
  /** A cloud with no spot capacity ignores it. */
  spot: boolean;
  /** The rest of its section. Any change to it replaces the machine's VMs. */
  settings: Machine;
}

/** It is kept in state, so it must be JSON. A preview that asks no cloud has the spec's text as its id, and no details. */
export interface Image {
  /** Names this very image for ever, as "latest" does not. */
  id: string;
  /** What else the adapter needs of it later, such as its architecture. */
  details?: Record<string, string | number | boolean>;
}

/** It is kept in state with any further fields that the adapter gives it. */
export interface Size {
  /** Set if the cloud's API takes something other than the name. */
  id?: string;
  name: string;
  cpus: number;
  memoryBytes: number;
}

/** The cloud's API. Its errors are `MusterError`s that say what to do. */
export interface CloudClient<Machine = Data, Fleet = Data> {
  /** Logs in, and says whose things it sees there. */
  account(): Promise<Account>;
  /** What the CLI adds to the engine's environment before each run, such as a token for the provider. */
  pluginEnv?(): Promise<Env>;
  /**
   * The ids behind the names in the fleet's section, as JSON. It throws `badInput` for one that does not exist. The answer
   * is kept in state, and asked for again only when the section changes.
   */
  findNetwork?(settings: Fleet, earlier?: Data): Promise<Data>;
  /** Undefined if there is no such image. It throws `badInput` for one that the machine cannot boot. */
  findImage(machine: MachineRequest<Machine>): Promise<Image | undefined>;
  /**
   * The sizes that may be chosen for this machine and image. Of two that are as large, the earlier is chosen. If the
   * machine names a size, the list must have that one if it exists, and may have others to suggest.
   */
  sizes(machine: MachineRequest<Machine>, image: Image): Promise<Size[]>;
  /**
   * The VMs that have these tags, without those that are deleted. With no tags, all that have the tag `muster-fleet`.
   * It may return more. It is asked about every second during a wait.
   */
  vms(tags: Tags): Promise<CloudVm[]>;
  /**
   * The same for everything, VMs included, in an order in which it can be removed. What the cloud deletes together with
   * another thing, such as a root disk, is left out.
   */
  things(tags: Tags): Promise<Thing[]>;
  /** What the VM has written to its serial console. */
  consoleLog(vm: CloudVm): Promise<string>;
  /** Reboots the VM, or starts it if it is stopped. With `force` it does not ask the guest first. */
  restart(vm: CloudVm, force: boolean): Promise<void>;
}

export interface Account {
  /** Differs wherever other things would be seen, but for the place itself. It is compared on every later run. */
  id: string;
  /** Such as "the AWS account 123456789012". */
  description: string;
}

export interface CloudVm {
  /** As `CreatedVm` has it. Case does not count. */
  id: string;
  /** Set if a VM that is made again under the same name has the same `id`. */
  uid?: string;
  name: string;
  tags: Tags;
  /** `up` removes a VM that is `noRoom` or `failed`, and makes it again. `ending` is one that is being deleted. */
  state: "starting" | "running" | "stopped" | "noRoom" | "failed" | "ending";
  /** The cloud's own words for why it is in that state. */
  reason?: string;
  /** The IP to log in at: the public one if it is meant to have one, else the private one. */
  address?: string;
  privateAddress?: string;
  /** What the cloud says of it, for diagnostics. It must not have the user data. */
  details?: object;
}

/** Something that a fleet has in the cloud. One with the fleet's holder and an id that no state records is removed. */
export interface Thing {
  /** The id that its Pulumi resource has. Case does not count. */
  id: string;
  /** Such as "security group". Neighbours of one kind are removed at the same time. */
  kind: string;
  name: string;
  tags: Tags;
  /** Resolves once it is gone, also when it was so before. It first undoes what has no tags and holds it, such as a route. */
  remove(): Promise<void>;
  /** Sets these tags, and leaves the others. */
  addTags(tags: Tags): Promise<void>;
}

export interface FleetToCreate<Settings, Machine> {
  /** The Pulumi name of what the hosts share. Add `/` and a word for a second resource of one type. */
  resourceName: string;
  /** The name in the cloud of what the hosts share: a DNS label of at most 40 characters, which no other fleet has. */
  name: Output<string>;
  /** For the provider. */
  parent: ComponentResource;
  /** For every other resource, beside `provider`. They put it after the claim and the look-ups. */
  options: CustomResourceOptions;
  place: Place;
  /** The engine's. Take no credential from it: the provider reads those by itself. */
  env: Env;
  settings: Settings;
  /** What `findNetwork` has answered. It is empty in a preview that asks no cloud. */
  network: Output<Data>;
  /** For everything that can have tags. They may change, and that must replace nothing. */
  tags: Output<Tags>;
  /** To be opened: these TCP ports to these CIDR ranges, which may be IPv6, and everything among the hosts. */
  ssh: { ports: number[]; allow: string[] };
  hosts: HostToCreate<Machine>[];
}

export interface HostToCreate<Machine> extends Pick<MachineRequest<Machine>, PlainPart> {
  /** Its name in the inventory. */
  host: string;
  /** The Pulumi name of each of its resources. Add `/` and a word for a second of one type. */
  resourceName: string;
  /** A DNS label for what outlasts a replacement of the VM, such as a port or a public address. */
  name: Output<string>;
  /** A DNS label that changes with all that the VM is made from. The VM must then be deleted first, and made anew. */
  vmName: Output<string>;
  image: Output<Image>;
  size: Output<Size>;
  /** A secret. It is empty if the image has its own way in. */
  userData: Output<string>;
  /** An ed25519 public key that nothing logs in with, for a cloud that demands a key of its own. */
  unusedKey: Output<string>;
  /** For the VM: the fleet's tags, and others whose values have up to 255 characters of any kind. */
  tags: Output<Tags>;
}

type PlainPart = "rootDiskGiB" | "scratchDisks" | "spot" | "settings";

export interface CreatedVm {
  id: Output<string>;
  /** What must also exist before the host's address is read, such as a public address's association. */
  after?: Resource[];
}
