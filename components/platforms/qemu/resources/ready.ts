import { readyProviderFor, type ReadyInputs } from "../../../fleet/ready/provider";
import { connectedFleet, type QemuHost } from "../watch";

export const readyProvider = readyProviderFor<ReadyInputs<QemuHost>>(
  () => connectedFleet,
  ({ vm }) => vm.instance,
);
