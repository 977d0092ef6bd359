import type { FleetDirectory, FleetSummary, FoundFleet } from "../../components/fleet/directory";
import { badInput } from "../../lib/errors";
import { quote } from "../../lib/faults";
import { dnsLabel } from "../../lib/names";
import { suggest } from "../../lib/schema";
import type { FleetOptions } from "../options";
import { say } from "../progress";
import { printable } from "../table";
import { localStacks, openDirectory, type LocalStack } from "./directory";

export interface Need {
  /** The host that the fleet must have. */
  host?: string;
  /** Whether the only fleet that fits will do, although nothing shows it to be the caller's and no flag names it. */
  mayGuess: boolean;
}

export interface Chosen {
  fleet: FoundFleet;
  /** The stack that records it. */
  local?: LocalStack;
}

/** The value of --fleet that means this fleet and no other. */
export function nameOf({ name, id }: Pick<FleetSummary, "name" | "id">): string {
  return `${name}/${id}`;
}

/** The fleet that a verb without a spec means. */
export async function findFleet(options: FleetOptions, need: Need): Promise<Chosen> {
  const { name } = parseFleet(options.fleet);
  const [directory, stacks] = await Promise.all([
    openDirectory(),
    localStacks(options, (it) => (name ?? it.name) === it.name && (options.namespace ?? it.namespace) === it.namespace),
  ]);
  return chooseFleet(directory, stacks, options, need);
}

/** A name is not enough to go by: jobs share names, and a name that was this folder's may be a neighbour's by now. */
export async function chooseFleet(
  directory: FleetDirectory,
  stacks: LocalStack[],
  options: FleetOptions,
  { host, mayGuess }: Need,
): Promise<Chosen> {
  const { name, id } = parseFleet(options.fleet);
  const places = stacks.flatMap(({ state, record }) => directory.fleetIn(state) ?? record ?? []);
  const homes = options.namespace ? [options.namespace] : [...new Set(places.flatMap((it) => it.namespace ?? []))];
  const namespaces = homes.length > 0 ? homes : [directory.defaultNamespace];
  const states = stacks.map(({ state }) => state);
  const all = (await Promise.all(namespaces.map((namespace) => directory.list(namespace, states)))).flat();
  const named = all.filter(
    ({ summary }) => (name ?? summary.name) === summary.name && (id ?? summary.id) === summary.id,
  );
  const own = named.filter(({ state, madeBy }) => state ?? (madeBy === "thisJob" && options.stack === undefined));

  let fitting = own;
  if (own.length === 0) {
    const lost = id ? [] : stacks.filter(({ state }) => directory.fleetIn(state));
    for (const { state } of lost) await directory.requireSameCluster(state);
    if (lost.length > 0) throw goneError(lost[0]!, name ? named : []);
    // The state of a first `up` that is still running records nothing yet.
    fitting =
      name || stacks.length === 0 ? named : named.filter((it) => places.some((at) => at.name === it.summary.name));
  }
  if (fitting.length === 0) throw await absentError(directory, namespaces, all, options.fleet);

  const withHost = fitting.filter(({ hosts }) => host === undefined || hosts.includes(host));
  if (withHost.length === 0) {
    const subject = fitting.length === 1 ? `The fleet ${fitting[0]!.summary.name} has no` : "No fleet here has a";
    const hosts = [...new Set(fitting.flatMap((it) => it.hosts))];
    throw badInput(printable(`${subject} host ${quote(host)}${hosts.length > 0 ? `; ${suggest(host!, hosts)}` : "."}`));
  }
  const ofThisJob = withHost.filter(({ madeBy }) => madeBy === "thisJob");
  const [fleet, ...others] = ofThisJob.length > 0 ? ofThisJob : withHost;
  if (others.length > 0) throw askWhich("Several fleets fit", [fleet!, ...others]);
  const { summary, madeBy, state } = fleet!;
  if (own.length === 0 && !id) {
    if (madeBy === "anotherJob" && summary.owner)
      throw askWhich(`The fleet ${summary.name} is another job's, and was not touched`, [fleet!]);
    if (!name && !mayGuess) throw askWhich("No state here records a fleet", [fleet!]);
    if (!name && host) say(`Taking the fleet ${nameOf(summary)}, the only one that fits.`);
  }
  return { fleet: fleet!, local: stacks.find((it) => it.state === state) };
}

/** `NAME` or `NAME/ID`. The name may be spelt as in the spec, which need not be the form that it has in the cluster. */
function parseFleet(flag: string | undefined): { name?: string; id?: string } {
  if (flag === undefined) return {};
  const [, name = "", id] = /^(.*?)(?:\/([\da-f]{6}))?$/s.exec(flag)!;
  return { name: dnsLabel(name), id };
}

function choices(fleets: FoundFleet[]): string {
  const lineOf = ({ summary }: FoundFleet): string => {
    const about = [`made ${summary.created}`, summary.owner && `owned by ${summary.owner}`, summary.job].filter(
      Boolean,
    );
    return printable(`  --fleet ${nameOf(summary)} --namespace ${summary.namespace}  (${about.join(", ")})`);
  };
  return fleets.map(lineOf).join("\n");
}

function askWhich(problem: string, fleets: FoundFleet[]): Error {
  return badInput(`${problem}. Say which one is meant:\n${choices(fleets)}`);
}

function goneError({ name }: LocalStack, namesakes: FoundFleet[]): Error {
  const gone = `The fleet of the stack ${name} is gone. muster down with its spec drops that stack`;
  if (namesakes.length > 0) return askWhich(`${gone}. The fleet that has its name now is someone else's`, namesakes);
  return badInput(`${gone}, and muster list shows the fleets that there are.`);
}

async function absentError(
  directory: FleetDirectory,
  namespaces: string[],
  all: FoundFleet[],
  flag: string | undefined,
): Promise<Error> {
  const subject = `The namespace ${namespaces.join(" and ")} has no fleet`;
  const { name, id } = parseFleet(flag);
  const other = name && (await directory.explainAbsence(namespaces[0]!, name));
  if (other) return badInput(`${name} ${other}`);
  if (all.length === 0) return badInput(`${subject}s. Check --namespace and the kubeconfig's context.`);
  if (flag === undefined) return askWhich(`${subject} of this folder's`, all);
  const names = all.map(({ summary }) => (id || flag.includes("/") ? nameOf(summary) : summary.name));
  return badInput(`${subject} ${quote(flag)}; ${suggest(flag, [...new Set(names)])}`);
}
