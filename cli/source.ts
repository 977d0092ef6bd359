import { PIPED, readDocument } from "../stacks/document";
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
}

/** One command may read its spec twice. */
const warned = new Set<string>();

function warn(line: string): void {
  if (!warned.has(line)) say(`warning: ${line}`);
  warned.add(line);
}

export function readSpec(path: string, options: Omit<LoadOptions, "env"> & SpecOptions = {}): Source {
  const { stack, timeout, via, offline, identityOnly } = options;
  const loading = { env: process.env, stack, timeout, via, offline, identityOnly };
  const changes = flagParameters(options);
  const written = readDocument(path);
  const file = specFile(path, written);
  // Nothing but its text tells one spec on standard input from another.
  const stem = path === PIPED ? (stack ?? `stdin-${file.digest.slice(0, 6)}`) : written.stem;
  const document = applyParameters({ ...written, stem }, changes, { ...loading, warn });
  const parameters = parametersOf(document);
  const reload: Source["reload"] = (further) => remembering(loadSpec(document, { ...loading, ...further }), parameters);
  const spec = reload();
  refuseUnread(document, loading);
  return { spec, file, parameters, reload };
}
