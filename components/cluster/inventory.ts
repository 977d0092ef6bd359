import { buildInventory, type Inventory, type InventoryHost } from "../fleet/inventory/inventory";

/** The group `bootstrap` stays, empty, after that stage is removed, so that Ansible does not warn of an unknown group. */
export function clusterInventory(hosts: InventoryHost[]): Inventory {
  const { all } = buildInventory(hosts);
  return { all: { ...all, children: { bootstrap: { hosts: {} }, ...all.children } } };
}
