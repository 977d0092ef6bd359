import type { Machines, MachineStage } from "../../../cluster/platform";
import { createRecords } from "./dns";
import { createMachine } from "./machine";
import { StageScope } from "./scope";
import type { ArmNetwork } from "./vnet-stage";

export function clusterStage(stage: MachineStage<ArmNetwork>): Machines {
  const { network, hosts, ignition } = stage;
  const scope = new StageScope(stage, network);
  const { size, zones, diskSizeGB } = scope.plan.controlPlane;
  const records = createRecords(scope, network);
  const machines = hosts.map((host, i) =>
    createMachine(
      scope,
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
      // A machine fetches its config from api-int as it boots. The running cluster later attaches volumes to it.
      { dependsOn: Object.values(records), ignoreChanges: ["storageProfile"] },
    ),
  );
  const resources = { ...records, ...Object.fromEntries(machines.map(({ vm }, i) => [`master${i}`, vm])) };
  return {
    ids: Object.fromEntries(Object.entries(resources).map(([key, { id }]) => [key, id])),
    addresses: machines.map(({ privateAddress }) => privateAddress),
  };
}
