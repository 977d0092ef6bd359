import { readDocument } from "../stacks/document";
import { loadSpec } from "../stacks/load";

export function render(specPath: string): number {
  console.log(JSON.stringify(loadSpec(readDocument(specPath), { env: process.env, offline: true }).render(), null, 2));
  return 0;
}
