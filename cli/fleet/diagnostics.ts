import { redactor } from "../../components/fleet/redact";
import { messageOf, MusterError } from "../../lib/errors";
import { FLEET_RESOURCE, type FleetSpec } from "../../stacks/fleet/spec";
import { EngineError } from "../engine/errors";
import type { OutputFiles } from "../files";

/** Saves the error, and what the platform can tell of each host that it is about. */
export async function saveDiagnostics(files: OutputFiles, spec: FleetSpec, error: unknown): Promise<void> {
  const { hosts } = spec.plan;
  const machines = [...new Set(hosts.map(({ machine }) => machine))];
  const redact = redactor(machines.map(({ bootConfigs, networkData }) => [bootConfigs, networkData]));
  const save = (file: string, content: string): void => files.saveDiagnostic(file, `${redact(content).trimEnd()}\n`);
  save("error.txt", messageOf(error));

  const named = (error instanceof MusterError && error.failure?.hosts) || [];
  const resources = error instanceof EngineError ? error.causes.map(({ name }) => name) : [];
  const failed = hosts
    .map(({ name }) => name)
    .filter((name) => named.includes(name) || resources.includes(`${FLEET_RESOURCE}-${name}`));
  if (failed.length === 0) return;
  for (const [file, content] of Object.entries(await spec.connect().diagnostics(failed))) save(file, content);
}
