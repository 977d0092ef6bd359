import type { Spec } from "../stacks/spec";
import type { Driver } from "./driver-interface";

const DRIVERS: Record<string, () => Driver> = {
  fleet: () => (require("./fleet/driver") as typeof import("./fleet/driver")).fleetDriver,
  cluster: () => (require("./cluster/driver") as typeof import("./cluster/driver")).clusterDriver,
  nova: () => (require("./nova/driver") as typeof import("./nova/driver")).novaDriver,
};

export function driverFor({ kind }: Spec): Driver {
  return DRIVERS[kind]!();
}
