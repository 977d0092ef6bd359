import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { readDocument } from "../../stacks/document";
import type { FleetSpec } from "../../stacks/fleet/spec";
import { loadSpec } from "../../stacks/load";
import { scratchFolder } from "./files";

export const IMAGE = "quay.io/containerdisks/ubuntu:24.04";
const folder = scratchFolder();

export function writeBeside(name: string, content: string | Buffer) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

export function loadFile(path: string, env: object = {}) {
  return loadSpec(readDocument(path), { env: { KUBECONFIG: join(folder, "none"), ...env } }) as FleetSpec;
}

export function load(content: string | Buffer | object, env: object = {}) {
  const isData = typeof content !== "string" && !Buffer.isBuffer(content);
  return loadFile(writeBeside("spec.yaml", isData ? stringify(content) : content), env);
}

export function fleetOf(machines: object, rest: object = {}) {
  return { kind: "fleet", defaults: { image: IMAGE }, machines, ...rest };
}

/** The lines of the error that a bad spec gives, which must carry exit status 2. */
export function faultsOf(content: string | Buffer | object, env: object = {}): string[] {
  try {
    load(content, env);
  } catch (error: any) {
    if (error.exitStatus !== 2) throw error;
    return error.message.replaceAll(`${folder}/`, "").split("\n");
  }
  throw new Error("the spec was accepted");
}
