import { DEFAULT_PLATFORM, fleetPlatformNames } from "../../components/platforms";
import { collectFaults, faultsError, pathText, type Fault, type Locate, type Path } from "../../lib/faults";
import { isRecord, valueAt, type Data } from "../../lib/merge";
import { isNear, suggest } from "../../lib/schema";
import type { Parameter, SpecDocument } from "../document";
import { levelOf, outsideSection, startsWith, withinMachine } from "../paths";
import type { LoadOptions } from "../spec";
import { withValue } from "./change";
import { redactFault } from "./redact";
import { expandVariables } from "./variables";

export interface ParameterOptions extends Pick<LoadOptions, "env" | "identityOnly"> {
  warn?: (line: string) => void;
}

/** What `down` and `sweep` must know of a spec. A variable in any other key may be missing. */
const IDENTITY_KEYS: unknown[] = ["kind", "platform", "name", "namespace", "owner", "protect"];

/** The spec with its variables expanded, and then with `changes` made in order. A change's text is never expanded. */
export function applyParameters(written: SpecDocument, changes: Parameter[], options: ParameterOptions): SpecDocument {
  const { env, identityOnly, warn } = options;
  const expanded = expandVariables(written.data, env);
  const isKept = ({ path }: { path: Path }): boolean => !changes.some((change) => startsWith(path, change.path));
  const isNeeded = ({ path }: Fault): boolean =>
    !identityOnly ||
    written.data.kind === "cluster" ||
    IDENTITY_KEYS.includes(outsideSection(path)[0]) ||
    fleetPlatformNames().includes(String(outsideSection(path)[0])) ||
    withinMachine(path).at(-1) === "virtualMachine";
  const unset = expanded.unset.filter(isKept).filter(isNeeded);
  const readerOf = ({ path }: Fault): string | undefined =>
    written.data.kind === "fleet" ? onlyReaderOf(path) : undefined;
  if (!unset.every(readerOf))
    throw faultsError(
      unset.filter((fault) => !readerOf(fault)),
      written.locate,
    );
  for (const path of expanded.literal.filter((it) => isKept({ path: it }))) {
    const flag = path[0] === "name" ? "--name" : "--set";
    warn?.(
      `${written.locate(path)}: ${pathText(path)}: is taken as written, since no other setting has a variable; give it with ${flag}`,
    );
  }

  let { data } = expanded;
  for (const change of changes) {
    const { faults, report } = collectFaults();
    const fault = checkTarget(change, data, warn);
    if (fault) faults.push(fault);
    else data = withValue(data, change.path, change.value, report);
    if (faults.length > 0) throw faultsError(faults, () => change.source);
  }
  const parameters = [...expanded.parameters.filter(isKept), ...changes];
  return {
    ...written,
    data,
    parameters,
    unset: unset.map((fault) => ({ ...fault, platform: readerOf(fault)! })),
    tags: written.tags?.filter(isKept),
    locate: parameters.length > 0 ? locateAmong(parameters, written, data) : written.locate,
  };
}

/** The platform whose section a path is in, or whose entry in a map of images it is. */
function onlyReaderOf(path: Path): string | undefined {
  const [first, second] = path.slice(levelOf(path).length);
  // Another platform may boot the default one's image.
  const name = first === "image" ? second !== DEFAULT_PLATFORM && second : first;
  return fleetPlatformNames().find((platform) => platform === name);
}

/** Finds the slips that would leave a sound spec, or one whose fault says nothing of the cause. */
function checkTarget({ path, source, value }: Parameter, data: Data, warn?: (line: string) => void): Fault | undefined {
  if (source === "--name" && data.kind === "cluster")
    return { path: [], message: "does not go with a cluster, which has the name in its assets; leave it out" };
  const [section, machine] = path;
  const machines = isRecord(data.machines) ? Object.keys(data.machines) : [];
  if (section !== "machines" || typeof machine !== "string" || machines.length === 0 || machines.includes(machine))
    return undefined;
  // With an image under `defaults`, any misspelt name is a whole machine.
  const [at, hint] = [path.slice(0, 2), suggest(machine, machines)];
  if (source !== "--set") {
    if (machines.some((name) => isNear(machine, name))) warn?.(`${source}: ${pathText(at)}: adds a machine; ${hint}`);
    return undefined;
  }
  if (path.length === 2 && value !== null) return undefined;
  const toAdd =
    value === null ? "" : `${hint.endsWith("?") ? "" : "."} To add it, first give --set 'machines.${machine}={}'`;
  return { path: at, message: `is not a machine of the spec; ${hint}${toAdd}` };
}

function locateAmong(parameters: Parameter[], written: SpecDocument, data: Data): Locate {
  const locate = (path: Path): string => {
    const own = parameters.findLast((it) => startsWith(path, it.path));
    if (own) return own.isAmbient ? `${written.locate(path)}, from ${own.source}` : own.source;
    const within = parameters.filter((it) => path.length > 0 && startsWith(it.path, path));
    const sources = [...new Set(within.map(({ source }) => source))].join(" and ");
    if (!sources) return written.locate(path);
    return valueAt(written.data, path) === undefined ? sources : `${written.locate(path)}, with ${sources}`;
  };
  return Object.assign(locate, { redact: (fault: Fault) => redactFault(fault, parameters, data) });
}
