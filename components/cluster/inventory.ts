import { buildInventory, type Inventory, type InventoryHost } from "../fleet/inventory/inventory";

/** Both groups are always there, so that a play for `bootstrap` finds no hosts once it is gone, and not a mistake. */
export function clusterInventory(hosts: InventoryHost[]): Inventory {
  const { all } = buildInventory(hosts);
  return { all: { ...all, children: { bootstrap: { hosts: {} }, ...all.children } } };
}
