import { MusterError } from "../../../lib/errors";
import { digest } from "../../../lib/names";
import type { Env } from "../../../lib/process";
import type { Account, CloudClient, CloudVm, Place, Thing } from "./adapter";
import type { Cloud } from "./cloud";
import { hasTags, TAG, type Tags } from "./tags";

/** What names a fleet without its state. */
export interface FleetName {
  fleet: string;
  ciJob?: string;
}

/** Each environment logs in once to each place. */
const connections = new WeakMap<Env, Map<string, Connection>>();

export function connect(cloud: Cloud, place: Place, env: Env): Connection {
  const known = connections.get(env) ?? new Map<string, Connection>();
  const key = digest([cloud.name, place], 32);
  if (!known.has(key)) connections.set(env, known.set(key, new Connection(cloud, place, cloud.connect(place, env))));
  return known.get(key)!;
}

export function describePlace({ title, namespaceKey }: Cloud, { namespace }: Place): string {
  return `on ${title} in the ${namespaceKey} ${namespace}`;
}

/** Ids are compared in this form, since Azure does not keep their case. */
export function idOf({ id }: { id?: string }): string {
  return id?.toLowerCase() ?? "";
}

/** A cloud's client, whose listings have exactly what was asked for. */
export class Connection {
  private knownAccount?: Account;

  constructor(
    readonly cloud: Cloud,
    readonly place: Place,
    readonly client: CloudClient,
  ) {}

  async account(): Promise<Account> {
    return (this.knownAccount ??= await this.client.account());
  }

  /** In another account everything would seem to be gone: `up` would make it twice, and `down` would forget it. */
  async requireAccount(recorded: Account): Promise<void> {
    const present = await this.account();
    if (present.id === recorded.id) return;
    throw new MusterError(
      `This stack's fleet is in ${recorded.description}, and the credentials now lead to ${present.description}. Nothing was changed.\n` +
        "Use the credentials that it was made with, or another --stack. If it is gone for good, muster down --forget drops its state.",
    );
  }

  async vms(tags: Tags): Promise<CloudVm[]> {
    return (await this.client.vms(tags)).filter((vm) => isMarked(vm, tags));
  }

  async things(tags: Tags): Promise<Thing[]> {
    return (await this.client.things(tags)).filter((thing) => isMarked(thing, tags));
  }

  async vmsNamed(name: FleetName): Promise<CloudVm[]> {
    return (await this.vms({ [TAG.fleet]: name.fleet })).filter(({ tags }) => tags[TAG.ciJob] === name.ciJob);
  }

  async thingsNamed(name: FleetName): Promise<Thing[]> {
    return (await this.things({ [TAG.fleet]: name.fleet })).filter(({ tags }) => tags[TAG.ciJob] === name.ciJob);
  }
}

/** Anyone may put a fleet's name on something of their own. Without a holder it is not muster's. */
function isMarked(found: { tags: Tags }, tags: Tags): boolean {
  return hasTags(found, tags) && TAG.holder in found.tags;
}
