import type { ComponentResource, ComponentResourceOptions, Output } from "@pulumi/pulumi";
import type { z } from "zod";
import type { MusterError } from "../../lib/errors";
import type { Report } from "../../lib/faults";
import type { Data } from "../../lib/merge";
import type { Env } from "../../lib/process";
import type { StoredResource, StoredState } from "../../lib/stored-state";
import type { Target } from "../../lib/target";
import type { FleetDirectory, Keeper } from "./directory";
import type { InventoryHost } from "./inventory/inventory";
import type { FleetPlan, Surroundings } from "./plan";
import type { PlatformRoutes } from "./reach/routes";
import type { HostWatch } from "./readiness";
import type { SharedSettings } from "./schema";

/** What a platform gives to run fleets. */
export interface FleetDefinition<Settings extends SharedSettings = SharedSettings> {
  /** The whole spec: `specKeys`, `platform`, `machinesOf` its machines' keys, and its own keys. */
  schema: z.ZodType<Settings>;
  /** Its keys that say, beside `name`, which things are meant. `down` overlooks faults in any other. */
  identityKeys: string[];
  /** The values of `ssh.via` that it adds to `direct` and a jump host. */
  routes?: readonly string[];
  /** Plans the fleet, and contacts nothing. The result is used only if nothing was reported. */
  load(settings: Settings, context: FleetContext, report: Report): FleetBackend;
  /** For `export`, which has no spec. The state's secrets are in the clear. Throws if it is for another cluster. */
  connectTo(state: StoredState): Promise<ConnectedFleet>;
  /** Whether the environment has anything to log in with. Without it, the verbs that need no spec take that it has. */
  hasCredentials?(env: Env): boolean;
  /** For the verbs that need no spec, such as `list`, `status` and `down --fleet`. Without it they are refused. */
  openDirectory?(env: Env): Promise<FleetDirectory>;
}

export interface FleetContext extends Surroundings {
  /** What the spec's paths are relative to. */
  folder: string;
  /** The Pulumi project, and the component's name in it. */
  project: string;
  resource: string;
  /** The default name that 0.1.0 gave, if that is another. A stack whose fleet has it must keep it. */
  formerName?: string;
  /** As in `LoadOptions`. */
  identityOnly?: boolean;
  config?: (key: string) => string | undefined;
}

/** One fleet on its platform. Only `prepare` and `create` load Pulumi. */
export interface FleetBackend extends Target {
  plan: FleetPlan;
  /** The hosts that are meant to run, and so will be in the inventory. */
  running: string[];
  /** Follows the number of hosts in a sentence, such as "in the namespace ci". */
  where: string;
  defaultStack: string;
  /** Whether all that it creates can be found without state and holds nothing of value. */
  isDisposable: boolean;
  /** Creates what comes before the fleet's component, such as providers, and returns that component's options. */
  prepare?(): ComponentResourceOptions;
  /** Creates the machines. `env` is the engine's. */
  create(parent: ComponentResource, name: string, env: Env): FleetResources;
  connect(): LiveFleet;
  /** A better error for an update that has failed, such as one with the exit status for no room. */
  explain?(error: MusterError & { causes?: { name?: string; text: string }[] }): Promise<MusterError | undefined>;
  /** The name of the fleet that a state records. */
  nameIn?: (state: StoredState) => string | undefined;
  /** The URNs that `run` removes from a stack that had something lasting before it. Default: none. */
  throwawayIn?(before: StoredResource[], now: StoredResource[], lasting: string[]): string[];
  /** Without it, `run --keep-on-failure` is refused. */
  keeper?: () => Keeper;
}

export interface FleetResources<Host extends InventoryHost = InventoryHost> {
  /** Known only once every host has its address. A platform may add to each host what it needs to find its VM. */
  hosts: Output<Host[]>;
  privateKey: Output<string>;
}

/** What a platform can tell of a fleet's VMs without its spec. */
export interface ConnectedFleet extends PlatformRoutes {
  /** `hosts` is the stack's output, as `create` gave it. */
  watch(hosts: InventoryHost[]): HostWatch;
  /** What the written inventory says of a host's VM, such as its name. The host's own variables win. */
  hostVars?(host: InventoryHost): Data;
}

/** A fleet's VMs, once they exist. */
export interface LiveFleet extends ConnectedFleet {
  /** The text of each file to save for these hosts, by its path. It must be quick, and is redacted afterwards. */
  diagnostics(hosts: string[]): Promise<Record<string, string>>;
}
