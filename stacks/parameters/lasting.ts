import { pathText, type Path } from "../../lib/faults";
import { valueAt, type Data } from "../../lib/merge";
import { digest } from "../../lib/names";
import type { Parameter } from "../document";
import { isRegion, outsideSection, startsWith, withinMachine } from "../paths";

/** What is remembered of a parameter that has a say in which disks there are, or in their protection. */
export interface Remembered {
  path: Path;
  source: string;
  /** Of the value of a variable or of `--name`, which is for choosing a fleet. Whoever gives `--set` another value means it. */
  digest?: string;
}

const FLEET_KEYS: unknown[] = ["name", "namespace", "owner", "protect", "install", "assets", "defaults", "machines"];
const MACHINE_KEYS: unknown[] = ["count", "names", "virtualMachine"];
const HARMLESS_KEYS: unknown[] = ["size", "runStrategy", "instancetype", "preference", "mountPath", "filesystem"];

export function decidesWhatLasts(parameter: Pick<Parameter, "path">): boolean {
  const path = outsideSection(parameter.path);
  if (path.length === 0 || path[0] === "platform" || isRegion(path)) return true;
  if (path[0] === "workers") return path.length === 1 || path[1] === "count";
  if (!FLEET_KEYS.includes(path[0])) return false;
  if (path[0] === "install") return path.length <= 2 && path[1] !== "timeout";
  const [key, ...rest] = withinMachine(path);
  return key === undefined || (MACHINE_KEYS.includes(key) && !rest.some((it) => HARMLESS_KEYS.includes(it)));
}

export function remember(parameters: Parameter[]): Remembered[] {
  return parameters.filter(decidesWhatLasts).map(({ path, source, value, isAmbient }) => ({
    path,
    source,
    ...((isAmbient || source === "--name") && { digest: digest(value ?? null) }),
  }));
}

/** The parameters that differ between two runs although nobody wrote so: a flag that is left out, or a variable. */
export function unspokenChanges(earlier: Remembered[], now: Remembered[], data: Data): Remembered[] {
  const isSpoken = ({ path }: Remembered): boolean => now.some((it) => !it.digest && startsWith(path, it.path));
  const isIn = (others: Remembered[], one: Remembered): boolean =>
    others.some((it) => pathText(it.path) === pathText(one.path) && it.digest === one.digest);
  // The machine was taken out of the file, which is an edit.
  const isMoot = ({ path }: Remembered): boolean =>
    path[0] === "machines" && path.length > 2 && valueAt(data, path.slice(0, 2)) === undefined;
  const changed = [...now.filter((it) => !isIn(earlier, it)), ...earlier.filter((it) => !isIn(now, it))];
  const byPath = new Map(changed.filter((it) => !isSpoken(it) && !isMoot(it)).map((it) => [pathText(it.path), it]));
  return [...byPath.values()];
}

/** Such as `machines.db.count (--set)`. */
export function describeParameters(parameters: Pick<Parameter, "path" | "source">[]): string {
  return parameters.map(({ path, source }) => `${pathText(path)} (${source})`).join(", ");
}
