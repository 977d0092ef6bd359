import type { Instance, InstanceStateName } from "@aws-sdk/client-ec2";
import type { CloudClient, CloudVm } from "../../../fleet/cloud/adapter";
import type { AwsConnection } from "../connection/connection";
import { hasCode } from "../connection/errors";
import { livingInstances } from "../connection/instances";
import { tagsOf } from "../connection/tags";
import { findNetwork } from "./find-network";
import { findImage } from "./images";
import type { AwsFleetSettings, AwsMachineSettings } from "./schema";
import { findSizes, type Architecture } from "./sizes";
import { filtersFor, findThings } from "./things";

const STATES: Record<InstanceStateName, CloudVm["state"]> = {
  pending: "starting",
  running: "running",
  stopping: "stopped",
  stopped: "stopped",
  "shutting-down": "ending",
  terminated: "ending",
};

/** `open` is called for each question, so that a missing region is a fault only once AWS is needed. */
export function fleetClient(open: () => AwsConnection): CloudClient<AwsMachineSettings, AwsFleetSettings> {
  return {
    async account() {
      const { account } = await open().identity();
      return { id: account, description: `the AWS account ${account}` };
    },
    findNetwork: (settings, earlier) => findNetwork(open(), settings, earlier),
    findImage: (machine) => findImage(open(), machine),
    sizes: ({ size }, { details }) => findSizes(open(), details!.architecture as Architecture, size),
    vms: async (tags) => (await livingInstances(open(), { Filters: filtersFor(tags) })).map(asVm),
    things: (tags) => findThings(open(), tags),

    async consoleLog({ id: InstanceId }) {
      const { ec2 } = open();
      // Only a Nitro instance has its latest output. An older one has that of its last boot.
      const { Output = "" } = await ec2.getConsoleOutput({ InstanceId, Latest: true }).catch((error: unknown) => {
        if (!hasCode(error, /^UnsupportedOperation$/)) throw error;
        return ec2.getConsoleOutput({ InstanceId });
      });
      return Buffer.from(Output, "base64").toString();
    },

    // EC2 has one kind of reboot, which becomes a hard one if the guest does not go down within minutes.
    async restart({ id, state }) {
      const [{ ec2 }, InstanceIds] = [open(), [id]];
      await (state === "stopped" ? ec2.startInstances({ InstanceIds }) : ec2.rebootInstances({ InstanceIds }));
    },
  };
}

function asVm(instance: Instance): CloudVm {
  const { InstanceId: id = "", State, StateReason, PublicIpAddress, PrivateIpAddress } = instance;
  const tags = tagsOf(instance.Tags);
  return {
    ...{ id, tags, name: tags.Name ?? id, details: instance },
    state: STATES[State!.Name!],
    reason: StateReason?.Message || undefined,
    // Only while it runs does the lack of a public address mean that it is to have none.
    address: State!.Name === "running" ? (PublicIpAddress ?? PrivateIpAddress) : undefined,
    privateAddress: PrivateIpAddress,
  };
}
