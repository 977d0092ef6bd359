import { badInput } from "../lib/errors";
import { PIPED, readDocument } from "../stacks/document";
import { parsePlatforms } from "../stacks/fleet/platforms";
import { isFleet } from "../stacks/fleet/spec";
import { loadSpec } from "../stacks/load";
import { applyParameters } from "../stacks/parameters/apply";
import { flagParameters } from "../stacks/parameters/flags";
import { refuseUnread } from "../stacks/parameters/unread";
import type { LoadOptions, Spec } from "../stacks/spec";
import type { SpecOptions } from "./options";
import { parametersOf, remembering, type Parameters } from "./parameters";
import { say } from "./progress";
import { specFile, type SpecFile } from "./stack-records";

/** A checked spec, and the file and the parameters that it is from. */
export interface Source {
  spec: Spec;
  file: SpecFile;
  parameters: Parameters;
  /** Loads it again, with these further options. */
  reload(options?: Pick<LoadOptions, "defaultName">): Spec;
  /** The same fleet on one platform, whether or not it lists that. */
  on: (platform: string) => Source;
}

/** One command may read its spec twice. */
const warned = new Set<string>();

function warn(line: string): void {
  if (!warned.has(line)) say(`warning: ${line}`);
  warned.add(line);
}

export function readSpec(path: string, options: Omit<LoadOptions, "env"> & SpecOptions = {}): Source {
  const { stack, timeout, via, offline, identityOnly, platform, checksAllSections } = options;
  const loading: LoadOptions = { env: process.env, stack, timeout, via, offline, identityOnly, checksAllSections };
  const changes = flagParameters(options);
  const written = readDocument(path);
  const file = specFile(path, written);
  // Nothing but its text tells one spec on standard input from another.
  const stem = path === PIPED ? (stack ?? `stdin-${file.digest.slice(0, 6)}`) : written.stem;
  const document = applyParameters({ ...written, stem }, changes, { ...loading, warn });
  const parameters = parametersOf(document);
  const { kind = "fleet" } = document.data;
  if (platform !== undefined && (kind === "cluster" || kind === "nova"))
    throw badInput(`--platform does not go with a ${kind}, only with a fleet; leave it out.`);
  if (platform !== undefined) loading.platforms = parsePlatforms(platform, "--platform");
  const sourceOn = (on?: string): Source => {
    const reload: Source["reload"] = (further) =>
      remembering(loadSpec(document, { ...loading, on, ...further }), parameters);
    const spec = reload();
    const source: Source = {
      spec,
      file,
      parameters,
      reload,
      on: (name) => (isFleet(spec) && spec.platformName === name ? source : sourceOn(name)),
    };
    return source;
  };
  const source = sourceOn();
  refuseUnread(document, loading);
  return source;
}
