import type { Plural } from "./kinds";
import type { MachineObjects, Manifest } from "./manifests";
import type { StableNames } from "./claim/ownership";
import { disksOf } from "./machine/virtual-machine";

const PLURALS: Record<string, Plural> = { Service: "services", NetworkPolicy: "networkpolicies" };

/** The names of these machines' objects and of the further ones. A bare VMI's has a digest, and is left out. */
export function stableNames(machines: MachineObjects[], further: Manifest[] = []): StableNames {
  const names: StableNames = {};
  const add = (plural: keyof StableNames, ...more: string[]): unknown => (names[plural] ??= []).push(...more);
  for (const { manifest, secret } of machines.filter((it) => it.manifest.kind === "VirtualMachine")) {
    add("virtualmachines", manifest.metadata.name);
    add("secrets", secret.name);
    add("datavolumes", ...disksOf(manifest.spec));
  }
  for (const { kind, metadata } of further) add(PLURALS[kind]!, metadata.name);
  return names;
}
