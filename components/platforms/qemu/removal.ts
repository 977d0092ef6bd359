import { rm } from "node:fs/promises";
import type { Marked } from "../../../lib/marked";
import { listVms, vmFolder, type StoredFleet } from "./store";
import { ask } from "./supervisor/client";

/** qemu has no namespaces, and the verbs that show one show this. */
export const NAMESPACE = "local";

const WHOLE = { recursive: true, force: true, maxRetries: 3 };

export async function removeVm(fleetFolder: string, instance: string): Promise<void> {
  await ask(fleetFolder, { verb: "stop", instance });
  await rm(vmFolder(fleetFolder, instance), WHOLE);
}

export async function removeFleet(folder: string): Promise<void> {
  await ask(folder, { verb: "quit" });
  // The disks go before the record, by which a removal that was cut off can be found again.
  await rm(vmFolder(folder, ""), WHOLE);
  await rm(folder, WHOLE);
}

export function markedFleet({ folder, record: { name, id } }: StoredFleet): Marked {
  const hosts = listVms(folder).map(({ host }) => host);
  return {
    description: `QEMU fleet ${name}/${id}, with ${hosts.join(", ") || "no VM"}`,
    object: { kind: "QemuFleet", name: `${name}/${id}`, namespace: NAMESPACE, fleet: name },
    batch: "fleets",
    remove: () => removeFleet(folder),
  };
}
