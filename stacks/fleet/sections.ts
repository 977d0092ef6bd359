import { DEFAULT_PLATFORM, fleetPlatformNames, platformNamed } from "../../components/platforms";
import { pathText, type Fault, type Path } from "../../lib/faults";
import { valueAt, type Data } from "../../lib/merge";
import { isNear, parseShape } from "../../lib/schema";
import { levelOf, startsWith } from "../paths";
import { mapLevels, narrow } from "./narrow";

/** Whether a platform's schema knows the key at this path. */
function knows(platform: string, path: Path, value: unknown): boolean {
  const part = path.reduceRight<unknown>((inner, key) => (typeof key === "number" ? [inner] : { [key]: inner }), value);
  const { schema } = platformNamed(platform)!.fleet!();
  const { faults } = parseShape(schema, { kind: "fleet", platform, machines: {}, ...(part as Data) });
  return !faults.some((fault) => fault.code === "unknownKey" && startsWith(path, fault.path));
}

/**
 * Rewords the fault of an unknown key that is only in the wrong place, or is the default platform's. No further platform
 * is loaded for this. With `isTranslated`, the key was made from another tool's file, which has no sections.
 */
export function explainUnknownKey(fault: Fault, data: Data, platform: string, isTranslated: boolean = false): Fault {
  if (fault.code !== "unknownKey") return fault;
  const level = levelOf(fault.path);
  const [inner, value] = [fault.path.slice(level.length), valueAt(data, fault.path)];
  const under = (name: string): Path => [...level, name, ...inner];
  const worded = (message: string): Fault => ({ ...fault, message });
  if (inner[0] === platform) {
    const shared = [...level, ...inner.slice(1)];
    const isShared = inner.length === 2 && knows(platform, shared, value);
    return isShared ? worded(`is the same on every platform; write it as ${pathText(shared)}`) : fault;
  }
  if (knows(platform, under(platform), value)) return worded(`is a setting of ${platform}; move it under ${platform}:`);
  if (platform !== DEFAULT_PLATFORM && knows(DEFAULT_PLATFORM, fault.path, value)) {
    const fix = isTranslated ? "remove it, or stay on that platform" : `move it under ${DEFAULT_PLATFORM}:`;
    return worded(`is not available on ${platform}, only on ${DEFAULT_PLATFORM}; ${fix}`);
  }
  const [key] = inner.map(String);
  const section =
    inner.length === 1 && !fault.message.endsWith("?") && fleetPlatformNames().find((it) => isNear(key!, it));
  return section && typeof value === "object" ? worded(`is not a known key; did you mean ${section}?`) : fault;
}

/** The unknown keys and wrong types in the sections of platforms other than these. It loads each that has a section. */
export function faultsInOtherSections(data: Data, checked: string[], folder: string): Fault[] {
  const others = fleetPlatformNames().filter((name) => !checked.includes(name));
  const present = new Set<string>();
  mapLevels(data, (level) => {
    for (const name of others) if (level[name] != null) present.add(name);
    return level;
  });
  return [...present].flatMap((name) => {
    const { faults } = parseShape(platformNamed(name)!.fleet!().schema, narrow(data, name, folder).data);
    return faults.filter(({ path, code }) => path[levelOf(path).length] === name && code !== "missing");
  });
}
