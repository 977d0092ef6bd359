import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { jobName } from "../../lib/ci-job";
import type { Path } from "../../lib/faults";
import { isRecord, type Data } from "../../lib/merge";
import { digest, dnsLabel, withSuffix } from "../../lib/names";
import type { Env } from "../../lib/process";
import { readDocument, type SpecDocument } from "../document";

/** Molecule hands its driver and its playbooks a copy of molecule.yml, with the variables and base configs filled in. */
function isMoleculesCopy({ folder, stem }: SpecDocument, env: Env): boolean {
  const { MOLECULE_EPHEMERAL_DIRECTORY: ephemeral, MOLECULE_SCENARIO_DIRECTORY: scenario } = env;
  if (stem !== "molecule" || !ephemeral || !scenario || !existsSync(ephemeral)) return false;
  return realpathSync(ephemeral) === realpathSync(folder);
}

/** The same data, with paths that start at the scenario's folder, and with the lines of the file that the user edits. */
export function asInScenario(document: SpecDocument, env: Env): SpecDocument {
  if (!isMoleculesCopy(document, env)) return document;
  const folder = env.MOLECULE_SCENARIO_DIRECTORY!;
  const locate = (path: Path): string => {
    const file = join(folder, "molecule.yml");
    try {
      const original = readDocument(file);
      return original.locate(inOriginal(path, document.data, original.data));
    } catch {
      // It may be YAML only once its variables are filled in.
      return file;
    }
  };
  return { ...document, folder, locate: Object.assign(locate, document.locate) };
}

/** With --platform-name, the copy has only one of the platforms. */
function inOriginal(path: Path, copy: Data, original: Data): Path {
  const [key, index, ...rest] = path;
  if (key !== "platforms" || typeof index !== "number" || !Array.isArray(original.platforms)) return path;
  const { name } = (copy.platforms as Data[])[index]!;
  const found = original.platforms.findIndex((platform) => isRecord(platform) && platform.name === name);
  return found < 0 ? path : [key, found, ...rest];
}

/**
 * The name of a scenario's fleet. Nothing, where it is named as any spec's is: for a file that is not a scenario's, and
 * wherever 0.1.0 may have made the fleet. That release read only files whose platforms all have a `cloud_image`.
 */
export function scenarioFleetName(document: SpecDocument, env: Env, hasOnlyCloudImages: boolean): string | undefined {
  const { folder, stem } = document;
  const job = jobName(env);
  if (!isMoleculesCopy(document, env)) {
    if (stem !== "molecule" || hasOnlyCloudImages) return undefined;
    const project = basename(dirname(folder)) === "molecule" ? basename(dirname(dirname(folder))) : undefined;
    return dnsLabel([job, project, basename(folder)].filter(Boolean).join("-"));
  }
  if (hasFleetNamed(job ?? stem!, folder)) return undefined;
  const project = basename(env.MOLECULE_PROJECT_DIRECTORY ?? "");
  // Molecule's folder tells apart users, and the runs of --parallel.
  const { MOLECULE_SCENARIO_NAME: scenario } = env;
  return withSuffix([job, project, scenario].join("-"), digest([job, scenario, realpathSync(folder)], 6));
}

/** Whether the playbooks of examples/molecule have left a stack of this name, as its files or its state show. */
function hasFleetNamed(name: string, ephemeral: string): boolean {
  const isIt = (stack: string): boolean => new RegExp(`^${dnsLabel(name)}(-[0-9a-f]{8})?$`).test(stack);
  const [config, stacks] = [join(ephemeral, "muster/out/ssh/config"), join(ephemeral, "muster/.pulumi/stacks/muster")];
  const written = existsSync(config) ? /for the stack "(.*)"/.exec(readFileSync(config, "utf8"))?.[1] : undefined;
  const stored = existsSync(stacks) ? readdirSync(stacks).filter((file) => file.endsWith(".json")) : [];
  return [written ?? "", ...stored.map((file) => basename(file, ".json"))].some(isIt);
}
