import type { Duplex } from "node:stream";
import type { Marked } from "../../lib/marked";
import type { StoredResource, StoredState } from "../../lib/stored-state";
import type { InventoryHost } from "./inventory/inventory";
import type { PlatformRoutes } from "./reach/routes";

/** A platform's fleets, found by their marks, with no spec and no state. */
export interface FleetDirectory {
  /** The one that a spec without a namespace would get. */
  defaultNamespace: string;
  /** What messages call a namespace here, such as "region". Default: "namespace". */
  namespaceNoun?: string;
  /** Each is matched with the one of `states` that records it. Their secrets may be encrypted. */
  list(namespace: string, states?: StoredState[]): Promise<FoundFleet[]>;
  /** Undefined if the state records no fleet yet. */
  fleetIn(state: StoredState): Pick<FleetSummary, "name" | "namespace"> | undefined;
  /** Throws, and names both, when the state is for another cluster. */
  requireSameCluster(state: StoredState): Promise<void>;
  /** What has this name and is no fleet, as the rest of a sentence that starts with the name. */
  explainAbsence(namespace: string, name: string): Promise<string | undefined>;
  /** What `sweep --expired` lists, in an order in which it can be removed. */
  findExpired(namespace: string): Promise<Marked[]>;
}

/** One entry of `list --format json`. Times are in ISO 8601. */
export interface FleetSummary {
  name: string;
  namespace: string;
  /** Tells apart fleets of one name. */
  id: string;
  /** The pod whose deletion removes it. */
  owner: string | null;
  /** The link to the CI job that made it. */
  job: string | null;
  created: string;
  /** From when `sweep --expired` takes it. */
  expires: string | null;
  /** Whether `run --keep-on-failure` kept it. */
  kept: boolean;
  protected: boolean;
  hosts: number;
  /** What the guests have that are running or starting. */
  cpus: number;
  memoryBytes: number;
}

/** One entry of `status --format json`. */
export interface HostReport {
  host: string;
  state: "running" | "waiting" | "stopped" | "failed" | "gone";
  address: string | null;
  /** The rest of a sentence that starts with the host's name. */
  cause: string;
  next: string | null;
  /** The platform's name for its VM. */
  vm: string | null;
}

export interface FoundFleet {
  summary: FleetSummary;
  hosts: string[];
  /** The one of the given states that records it. */
  state?: StoredState;
  /** Whether it was made under this process's owner pod or another. Undefined unless both have one. */
  madeBy?: "thisJob" | "anotherJob";
  report(): Promise<HostReport[]>;
  /** Takes the login from the stack's outputs, else from what was stored when the fleet was kept. Undefined with neither. */
  loginTo(host: string, outputs?: StackLogin): Promise<HostLogin | undefined>;
  openConsole(host: string, signal: AbortSignal): Promise<Duplex>;
  /** `note` says what happens. Resolves with the new address if the host got a new VM, once that has one. */
  restart(host: string, options: RestartOptions): Promise<Restarted | undefined>;
  /** Throws if not all of it can be seen. */
  planRemoval(): Promise<Removal>;
}

export interface StackLogin {
  hosts: InventoryHost[];
  sshPrivateKey: string;
}

export interface HostLogin extends PlatformRoutes {
  /** With its present IP, which is empty if none is known at the moment. */
  host: InventoryHost;
  /** Absent if the key is the user's own. */
  privateKey?: string;
}

export interface RestartOptions {
  /** Does not ask the guest to shut down first. */
  force: boolean;
  timeoutSeconds: number;
  note: (line: string) => void;
}

export interface Restarted {
  address: string;
  /** Whether it had another address before, or one that is not known. */
  hasMoved: boolean;
}

export interface Removal {
  /** In the order to remove them. */
  objects: Marked[];
  /** The long-lived machines and disks among them. */
  lasting: string[];
  /** What has the fleet's name and is not removed with it. */
  staying: string[];
}

/** What `run --keep-on-failure` asks of a platform. */
export interface Keeper {
  /** Lets what `run` would have removed outlast its owner, until a time. Returns nothing if that is no VM. */
  keep(request: KeepRequest): Promise<Kept | undefined>;
  /** Ends the keeping of this state's fleet, before an update. Returns whether it was kept. */
  reclaim(state: StoredState): Promise<boolean>;
}

export interface KeepRequest {
  until: Date;
  /** The stack's state now, with its secrets in the clear. */
  state: StoredState;
  /** As for `throwawayIn`. */
  before: StoredResource[];
  lasting: string[];
  /** Whether a login key that the spec brings may be stored where others can read it. */
  mayStoreOwnKey: boolean;
}

export interface Kept extends Pick<FleetSummary, "name" | "namespace" | "id"> {
  hosts: string[];
  /** False if the fleet also has hosts from before the run, which were left as they are. */
  isWhole: boolean;
  hasLongLived: boolean;
  /** Whether the private key is stored with it. */
  hasKey: boolean;
}
