import type { SpecOptions } from "./options";
import { readSpec } from "./source";

export function render(specPath: string, { set, name, platform }: SpecOptions = {}): number {
  const { spec } = readSpec(specPath, { set, name, platform, offline: true, checksAllSections: true });
  console.log(JSON.stringify(spec.render(), null, 2));
  return 0;
}
