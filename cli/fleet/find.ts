import type { FleetDirectory, FleetSummary, FoundFleet } from "../../components/fleet/directory";
import { DEFAULT_PLATFORM } from "../../components/platforms";
import { badInput, ExitStatus, MusterError } from "../../lib/errors";
import { quote } from "../../lib/faults";
import { dnsLabel } from "../../lib/names";
import { suggest } from "../../lib/schema";
import type { FleetOptions } from "../options";
import { say } from "../progress";
import { printable } from "../table";
import { flagsFor, localStacks, openDirectory, placeOf, platformsToAsk, type LocalStack } from "./directory";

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
  platform: string;
  /** Such as "namespace ci". */
  place: string;
}

/** A platform has fleets that fit, and none can be chosen. Any other bad input means that it has none. */
class Undecided extends MusterError {}

/** The value of --fleet that means this fleet and no other. */
export function nameOf({ name, id }: Pick<FleetSummary, "name" | "id">): string {
  return `${name}/${id}`;
}

/** The fleet that a verb without a spec means. */
export async function findFleet(options: FleetOptions, need: Need): Promise<Chosen> {
  const { name, id } = parseFleet(options.fleet);
  const stacks = await localStacks(
    options,
    (it) => (name ?? it.name) === it.name && (options.namespace ?? it.namespace) === it.namespace,
  );
  // An id may be that of a fleet which no stack here records.
  const isLocal = options.platform === undefined && stacks.length > 0 && id === undefined;
  const platforms = isLocal ? [...new Set(stacks.map(({ platform }) => platform))] : platformsToAsk(options, stacks);
  const named = options.stack === undefined ? undefined : stacks[0];
  if (named && !platforms.includes(named.platform))
    throw badInput(`The stack ${named.name} is on ${named.platform}; leave --platform out.`);
  const answers = await Promise.allSettled(
    platforms.map(async (platform) => {
      const own = stacks.filter((it) => it.platform === platform);
      return chooseFleet(await openDirectory(platform), own, options, need, platform);
    }),
  );
  const fitting = answers.flatMap((it) => (it.status === "fulfilled" ? [it.value] : []));
  const errors = answers.flatMap((it): unknown[] => (it.status === "rejected" ? [it.reason] : []));
  const isAbsence = (error: unknown): boolean =>
    error instanceof MusterError && !(error instanceof Undecided) && error.exitStatus === ExitStatus.badInput;
  const recorded = fitting.filter(({ local }) => local);
  const [chosen, ...others] = recorded.length > 0 ? recorded : fitting;
  // A platform that could not say may have the fleet that is meant, unless the id has told.
  const doubt = id === undefined ? errors.find((error) => !isAbsence(error)) : undefined;
  if (doubt !== undefined || !chosen) throw doubt ?? errors[0];
  if (others.length > 0) throw askWhich("Several fleets fit", [chosen, ...others]);
  return chosen;
}

/** A name is not enough to go by: jobs share names, and a name that was this folder's may be a neighbour's by now. */
export async function chooseFleet(
  directory: FleetDirectory,
  stacks: LocalStack[],
  options: FleetOptions,
  { host, mayGuess }: Need,
  platform: string = DEFAULT_PLATFORM,
): Promise<Chosen> {
  const here = (fleets: FoundFleet[]): Option[] => fleets.map((fleet) => ({ fleet, platform }));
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
    if (lost.length > 0) throw goneError(lost[0]!, here(name ? named : []));
    // The state of a first `up` that is still running records nothing yet.
    fitting =
      name || stacks.length === 0 ? named : named.filter((it) => places.some((at) => at.name === it.summary.name));
  }
  if (fitting.length === 0) throw await absentError(directory, platform, namespaces, all, options.fleet);

  const withHost = fitting.filter(({ hosts }) => host === undefined || hosts.includes(host));
  if (withHost.length === 0) {
    const subject = fitting.length === 1 ? `The fleet ${fitting[0]!.summary.name} has no` : "No fleet here has a";
    const hosts = [...new Set(fitting.flatMap((it) => it.hosts))];
    throw badInput(printable(`${subject} host ${quote(host)}${hosts.length > 0 ? `; ${suggest(host!, hosts)}` : "."}`));
  }
  const ofThisJob = withHost.filter(({ madeBy }) => madeBy === "thisJob");
  const [fleet, ...others] = ofThisJob.length > 0 ? ofThisJob : withHost;
  if (others.length > 0) throw askWhich("Several fleets fit", here([fleet!, ...others]));
  const { summary, madeBy, state } = fleet!;
  if (own.length === 0 && !id) {
    if (madeBy === "anotherJob" && summary.owner)
      throw askWhich(`The fleet ${summary.name} is another job's, and was not touched`, here([fleet!]));
    if (!name && !mayGuess) throw askWhich("No state here records a fleet", here([fleet!]));
    if (!name && host) say(`Taking the fleet ${nameOf(summary)}, the only one that fits.`);
  }
  const place = placeOf(platform, directory, summary.namespace);
  return { fleet: fleet!, local: stacks.find((it) => it.state === state), platform, place };
}

/** `NAME` or `NAME/ID`. The name may be spelt as in the spec, which need not be the form that it has in the cluster. */
function parseFleet(flag: string | undefined): { name?: string; id?: string } {
  if (flag === undefined) return {};
  const [, name = "", id] = /^(.*?)(?:\/([\da-f]{6}))?$/s.exec(flag)!;
  return { name: dnsLabel(name), id };
}

type Option = Pick<Chosen, "fleet" | "platform">;

function choices(fleets: Option[]): string {
  const lineOf = ({ fleet: { summary }, platform }: Option): string => {
    const about = [`made ${summary.created}`, summary.owner && `owned by ${summary.owner}`, summary.job].filter(
      Boolean,
    );
    return printable(`  --fleet ${nameOf(summary)} ${flagsFor(platform, summary.namespace)}  (${about.join(", ")})`);
  };
  return fleets.map(lineOf).join("\n");
}

function askWhich(problem: string, fleets: Option[]): Error {
  return new Undecided(`${problem}. Say which one is meant:\n${choices(fleets)}`, ExitStatus.badInput);
}

function goneError({ name }: LocalStack, namesakes: Option[]): Error {
  const gone = `The fleet of the stack ${name} is gone. muster down with its spec drops that stack`;
  if (namesakes.length > 0) return askWhich(`${gone}. The fleet that has its name now is someone else's`, namesakes);
  return badInput(`${gone}, and muster list shows the fleets that there are.`);
}

async function absentError(
  directory: FleetDirectory,
  platform: string,
  namespaces: string[],
  all: FoundFleet[],
  flag: string | undefined,
): Promise<Error> {
  const subject = `The ${placeOf(platform, directory, namespaces.join(" and "))} has no fleet`;
  const { name, id } = parseFleet(flag);
  const other = name && (await directory.explainAbsence(namespaces[0]!, name));
  if (other) return badInput(`${name} ${other}`);
  const login = platform === DEFAULT_PLATFORM ? "the kubeconfig's context" : "the credentials";
  if (all.length === 0) return badInput(`${subject}s. Check --namespace and ${login}, or name another --platform.`);
  if (flag === undefined)
    return askWhich(
      `${subject} of this folder's`,
      all.map((fleet) => ({ fleet, platform })),
    );
  const names = all.map(({ summary }) => (id || flag.includes("/") ? nameOf(summary) : summary.name));
  return badInput(`${subject} ${quote(flag)}; ${suggest(flag, [...new Set(names)])}`);
}
