import type { Path, Report } from "../../../../lib/faults";
import { isRecord, type Data } from "../../../../lib/merge";
import type { FleetSpecSettings } from "./schema";

const SECTION = "kubevirt";

/** These keys are every platform's, and the section adds what only KubeVirt can do with them. */
const REFINED = ["cpu", "ssh"];

/** Moves what stands under `kubevirt:` up to its level. The report that it returns points faults back at the section. */
export function withoutSections(
  given: FleetSpecSettings,
  report: Report,
): { settings: FleetSpecSettings; report: Report } {
  const moved = new Map<string, Path>();
  const lift = <Level extends object>(level: Level, at: Path): Level => {
    const { [SECTION]: section = {}, ...rest } = level as Data;
    for (const [key, value] of Object.entries(section as Data)) {
      const shared = key === "cpu" && typeof rest.cpu === "number" ? { cores: rest.cpu } : rest[key];
      if (shared !== undefined && !REFINED.includes(key))
        report([...at, SECTION, key], `is also given outside ${SECTION}:; keep one of the two`);
      const isMerged = isRecord(shared) && isRecord(value) && REFINED.includes(key);
      rest[key] = isMerged ? { ...shared, ...value } : value;
      for (const path of isMerged ? Object.keys(value).map((inner) => [key, inner]) : [[key]])
        moved.set(JSON.stringify([...at, ...path]), at);
    }
    return rest as Level;
  };
  const machines = Object.entries(given.machines).map(([key, it]) => [key, lift(it, ["machines", key])] as const);
  const defaults = given.defaults && lift(given.defaults, ["defaults"]);
  const writtenAt = (path: Path): Path => {
    const [at] = path.flatMap((_, i) => [moved.get(JSON.stringify(path.slice(0, i + 1)))]).filter(Boolean);
    return at ? [...at, SECTION, ...path.slice(at.length)] : path;
  };
  return {
    settings: { ...lift(given, []), defaults, machines: Object.fromEntries(machines) },
    report: (path, message, code) => report(writtenAt(path), message, code),
  };
}
