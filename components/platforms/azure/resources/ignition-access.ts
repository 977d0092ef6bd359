import type { dynamic } from "@pulumi/pulumi";
import { MusterError } from "../../../../lib/errors";
import { hasUnknowns } from "../../../pulumi/stored";
import { ArmClient } from "../connection/client";
import type { ArmCloud } from "../connection/cloud";
import { readLink } from "./blob-access";

export interface AccessInputs {
  cloud: ArmCloud;
  accountId: string;
  /** As `container/blob`. */
  blobPath: string;
  lifetimeSeconds: number;
  /** The one machine that the token is for. */
  vmId: string;
  /** A digest of everything whose change replaces that machine. */
  revision: string;
}

export interface AccessState extends AccessInputs {
  /** The blob's URL, with the token. */
  url: string;
  expires: string;
}

/**
 * A read-only, https-only token for one blob. It is issued when a machine is about to be created, and kept for as
 * long as that machine lives. So its expiry changes nothing, and a new machine never gets an old one.
 */
export const accessProvider: dynamic.ResourceProvider<AccessInputs, AccessState> = {
  diff: async (_id, state, inputs) => ({ changes: !(await isInUse(state, inputs)) }),

  create: async (inputs) => ({ id: "access", outs: await issue(inputs) }),

  update: async (_id, _state, inputs) => ({ outs: await issue(inputs) }),
};

async function isInUse(state: AccessState, { cloud, accountId, vmId, revision }: AccessInputs): Promise<boolean> {
  if (revision !== state.revision || accountId !== state.accountId || hasUnknowns(cloud)) return false;
  const vm = await ArmClient.connect(cloud).get(vmId);
  return vm !== undefined && vm.properties?.provisioningState !== "Failed";
}

async function issue(inputs: AccessInputs): Promise<AccessState> {
  const { cloud, accountId, blobPath, lifetimeSeconds } = inputs;
  const client = ArmClient.connect(cloud);
  const account = await client.get(accountId);
  if (!account) throw new MusterError(`The storage account ${accountId} is gone. Run up with a refresh.`);
  return { ...inputs, ...(await readLink(client, account, blobPath, lifetimeSeconds)) };
}
