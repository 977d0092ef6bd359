import { MusterError } from "../../../lib/errors";
import type { Connection, FleetName } from "./connection";
import { VM_TAG } from "./tags";

/** An update's error with the cloud's reason for each VM that has failed, where the provider's own text lacks it. */
export async function explainFailedVms(
  connection: Connection,
  name: FleetName,
  { message, exitStatus, failure }: MusterError,
): Promise<MusterError | undefined> {
  const lines = (await connection.vmsNamed(name)).flatMap(({ state, reason, tags }) =>
    state === "failed" && reason && !message.includes(reason) ? `${tags[VM_TAG.host]} has failed: ${reason}` : [],
  );
  return lines.length > 0 ? new MusterError([message, ...lines].join("\n"), exitStatus, failure) : undefined;
}
