import type { SpecOptions } from "./options";
import { readSpec } from "./source";

export function render(specPath: string, { set, name }: SpecOptions = {}): number {
  console.log(JSON.stringify(readSpec(specPath, { set, name, offline: true }).spec.render(), null, 2));
  return 0;
}
