import type { Machines, MachineStage } from "../../../cluster/platform";
import { createRecords } from "./dns";
import { createMachine } from "./machine";
import { Site } from "./site";
import type { ArmNetwork } from "./vnet-stage";

export function clusterStage(stage: MachineStage<ArmNetwork>): Machines {
  const { network, hosts, ignition } = stage;
  const site = new Site(stage, network);
  const { size, zones, diskSizeGB } = site.plan.controlPlane;
  const records = createRecords(site, network);
  const machines = hosts.map((host, i) =>
    createMachine(
      site,
      network,
      {
        key: `master-${i}`,
        host,
        computerName: host,
        ipConfiguration: "pipConfig",
        size,
        zone: zones[i % zones.length],
        disk: { diskSizeGB, caching: "ReadOnly" },
        ignition,
      },
      // A machine asks api-int for its config as it boots. Its disks are then the cluster's: volumes get attached.
      { dependsOn: Object.values(records), ignoreChanges: ["storageProfile"] },
    ),
  );
  const resources = { ...records, ...Object.fromEntries(machines.map(({ vm }, i) => [`master${i}`, vm])) };
  return {
    ids: Object.fromEntries(Object.entries(resources).map(([key, { id }]) => [key, id])),
    addresses: machines.map(({ privateAddress }) => privateAddress),
  };
}
