import { messageOf } from "../../../../lib/errors";
import { poll } from "../../../../lib/poll";
import type { Thing } from "../../../fleet/cloud/adapter";
import type { Tags } from "../../../fleet/cloud/tags";
import type { ArmClient, ArmObject } from "../connection/client";

/** What a fleet has in its group, in the order of removal. Its disks go with their VMs. */
const KINDS = {
  "microsoft.compute/virtualmachines": "virtual machine",
  "microsoft.network/networkinterfaces": "network interface",
  "microsoft.network/publicipaddresses": "public IP address",
  "microsoft.network/virtualnetworks": "virtual network",
  "microsoft.network/networksecuritygroups": "network security group",
  "microsoft.network/applicationsecuritygroups": "application security group",
};

/** Azure holds an interface for three minutes for a VM that it could not create. */
const RESERVED_SECONDS = 240;

export async function thingsIn(arm: ArmClient, groups: ArmObject[]): Promise<Thing[]> {
  const contents = (await Promise.all(groups.map(({ id }) => arm.list(`${id}/resources`)))).flat();
  const parts = Object.entries(KINDS).flatMap(([type, kind]) =>
    contents.filter((it) => it.type.toLowerCase() === type).map((it) => asThing(arm, it, kind)),
  );
  return [...parts, ...groups.map((group) => asThing(arm, group, "resource group"))];
}

function asThing(arm: ArmClient, { id, name, tags: given }: ArmObject, kind: string): Thing {
  const tags = (given ?? {}) as Tags;
  let refusal: unknown;
  const tryToDelete = (): Promise<boolean> =>
    arm.delete(id).then(
      () => true,
      (error) => {
        if (!messageOf((refusal = error)).includes("NicReservedForAnotherVm")) throw error;
        return false;
      },
    );
  const waiting = { timeoutSeconds: RESERVED_SECONDS, intervalMs: 10_000, onTimeout: () => refusal as Error };
  return {
    ...{ id, kind, name, tags },
    remove: async () => void (await poll(tryToDelete, waiting)),
    // A PATCH replaces all tags.
    addTags: (added) => arm.act("PATCH", id, { tags: { ...tags, ...added } }),
  };
}
