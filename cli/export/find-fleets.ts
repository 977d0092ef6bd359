import type { Inventory, InventoryHost } from "../../components/fleet/inventory/inventory";
import { badInput } from "../../lib/errors";
import { quote } from "../../lib/faults";
import { isRecord, type Data } from "../../lib/merge";
import { digest } from "../../lib/names";
import { suggest } from "../../lib/schema";
import { stackOutputs, type StoredResource, type StoredState } from "../../lib/stored-state";
import type { FleetOutputs } from "../../stacks/fleet/spec";

/** One fleet of a stack. Its outputs are missing if it never came up, and `hosts` also in a state of 0.1.0. */
export interface StoredFleet extends Partial<Omit<FleetOutputs, "inventory">> {
  /** Its component's name in the program. */
  name: string;
  /** The part of the stack's state that is its own. */
  state: StoredState;
}

/** A value somewhere in the stack's outputs, with the map that holds it. */
interface Exported {
  path: string;
  value: unknown;
  beside: Data;
}

/**
 * The fleets that the stack exports under these outputs, or under any, in the order of their names. A stack that exports
 * nothing of any fleet gives them all. The state's secrets must be in the clear.
 */
export function findFleets(state: StoredState, outputs: string[] = []): { fleets: StoredFleet[]; leftOut: string[] } {
  const components = state.resources
    .filter(({ type, delete: isOld }) => type === "muster:index:VmFleet" && !isOld)
    .sort((a, b) => nameOf(a).localeCompare(nameOf(b), "en", { numeric: true }) || a.urn.localeCompare(b.urn, "en"));
  const everything = valuesIn(stackOutputs(state), "", {});
  const ownerOf = (host: InventoryHost): StoredResource | undefined => findOwner(components, host);
  const mentionsOf = (component: StoredResource): Exported[] =>
    everything.filter(({ value }) =>
      isHostList(value) ? value.some((host) => ownerOf(host) === component) : isOutputOf(component, value),
    );
  const all = components.map((component) => ({ component, mentions: mentionsOf(component) }));

  const paths = all.flatMap(({ mentions }) => mentions.map(({ path }) => path));
  const unknown = outputs.find((output) => !paths.some((path) => isUnder(path, output)));
  if (unknown !== undefined) {
    const holders = [...new Set(paths.map((path) => path.replace(/\.(hosts|inventory|knownHosts|urn)$/, "")))];
    const hint = holders.length > 0 ? suggest(unknown, holders) : "leave --output out";
    throw badInput(`The stack has no fleet under the output ${quote(unknown)}; ${hint}`);
  }
  const isWanted = ({ path }: Exported): boolean => outputs.length === 0 || outputs.some((it) => isUnder(path, it));
  const chosen = all.filter(({ mentions }) => paths.length === 0 || mentions.some(isWanted));
  return {
    fleets: chosen.map(({ component, mentions }) => ({
      name: nameOf(component),
      state: { resources: withDescendants(component, state), pendingCreates: [] },
      ...outputsOfFleet(component, mentions.filter(isWanted), (host) => ownerOf(host) === component),
    })),
    leftOut: all.filter(({ mentions }) => paths.length > 0 && mentions.length === 0).map((it) => nameOf(it.component)),
  };
}

function outputsOfFleet(
  component: StoredResource,
  mentions: Exported[],
  isOwn: (host: InventoryHost) => boolean,
): Partial<FleetOutputs> {
  const { hosts, sshPrivateKey, knownHosts, inventory } = (component.outputs ?? {}) as Partial<FleetOutputs>;
  const lists = mentions.flatMap(({ value, beside }) => (isHostList(value) ? [{ list: value, beside }] : []));
  // A program that exports all three side by side may have edited them on purpose.
  const whole = lists.find(
    ({ list, beside }) =>
      beside.hosts === list &&
      list.every(isOwn) &&
      [beside.sshPrivateKey, beside.knownHosts].every((it) => typeof it === "string"),
  );
  if (whole) {
    const given = whole.beside as unknown as FleetOutputs;
    return { hosts: given.hosts, sshPrivateKey: given.sshPrivateKey, knownHosts: given.knownHosts };
  }
  const count = inventory && Object.keys((inventory as Inventory).all.hosts ?? {}).length;
  const complete = [[], ...lists.map(({ list }) => list.filter(isOwn))].find(({ length }) => length === count);
  return { hosts: hosts ?? complete, sshPrivateKey, knownHosts };
}

function valuesIn(value: unknown, path: string, beside: Data): Exported[] {
  const own = { path, value, beside };
  if (isHostList(value) || isInventory(value)) return [own];
  if (Array.isArray(value)) return value.flatMap((item, i) => valuesIn(item, `${path}[${i}]`, {}));
  if (!isRecord(value)) return [own];
  return Object.entries(value).flatMap(([key, item]) => valuesIn(item, path ? `${path}.${key}` : key, value));
}

function isHostList(value: unknown): value is InventoryHost[] {
  const isHost = (item: unknown): boolean =>
    isRecord(item) && ["name", "address", "hostKey"].every((key) => key in item);
  return Array.isArray(value) && value.length > 0 && value.every(isHost);
}

function isInventory(value: unknown): boolean {
  return isRecord(value) && isRecord(value.all) && isRecord(value.all.hosts);
}

function isOutputOf({ urn, outputs = {} }: StoredResource, value: unknown): boolean {
  if (isInventory(value)) return digest(value, 64) === digest(outputs.inventory ?? null, 64);
  return Boolean(value) && (value === urn || value === outputs.knownHosts);
}

/** A host key tells fleets apart even in clusters that give out the same addresses. Not every host has one. */
function findOwner(components: StoredResource[], host: InventoryHost): StoredResource | undefined {
  const isOwner = ({ outputs = {} }: StoredResource): boolean => {
    const { knownHosts, inventory } = outputs as { knownHosts?: string; inventory?: Inventory };
    if (host.hostKey) return knownHosts?.includes(host.hostKey) ?? false;
    return inventory?.all.hosts?.[host.name]?.ansible_host === host.address;
  };
  return components.find(isOwner);
}

function isUnder(path: string, output: string): boolean {
  return path === output || path.startsWith(`${output}.`) || path.startsWith(`${output}[`);
}

/** A state lists each resource after its parent. */
function withDescendants(component: StoredResource, { resources }: StoredState): StoredResource[] {
  const urns = new Set([component.urn]);
  for (const { urn, parent } of resources) if (parent && urns.has(parent)) urns.add(urn);
  return resources.filter(({ urn }) => urns.has(urn));
}

function nameOf({ urn }: StoredResource): string {
  return urn.split("::").slice(3).join("::");
}
