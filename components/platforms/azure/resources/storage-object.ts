import type { dynamic } from "@pulumi/pulumi";
import { MusterError } from "../../../../lib/errors";
import { poll } from "../../../../lib/poll";
import { ArmClient, type ArmObject } from "../connection/client";
import { serviceVersion, type ArmCloud } from "../connection/cloud";
import { sasWindow } from "./sas";
import { changedHandsError, isHeldBy, type Owner } from "../cluster/tags";
import { errorCode, refusalText, withoutQuery, type Reply, type Request } from "../connection/transport";

/** A private container, or with `blob` a blob in it: either `content`, or a server-side copy of a URL. */
export interface StorageObjectInputs {
  cloud: ArmCloud;
  /** The account must be tagged as this owner's. */
  owner?: Owner;
  accountId: string;
  container: string;
  blob?: string;
  content?: string;
  copyFrom?: string;
}

type State = Omit<StorageObjectInputs, "content">;
type Send = (method: Request["method"], request?: Pick<Request, "headers" | "body">) => Promise<Reply>;

const COPY_SECONDS = 6 * 3600;

/** For what azure-native cannot do: copy a page blob from a URL, and speak the blob version of a stamp. */
export const storageObjectProvider: dynamic.ResourceProvider<StorageObjectInputs, State> = {
  create: async ({ content, ...outs }) => ({ id: await write({ ...outs, content }), outs }),

  async update(_id, _state, { content, ...outs }) {
    if (content !== undefined) await write({ ...outs, content });
    return { outs };
  },

  read: async (id, state) =>
    (await objectExists(ArmClient.connect(state!.cloud), state!)) ? { id, props: state } : {},

  delete: (_id, state) => deleteObject(ArmClient.connect(state.cloud), state),
};

/** An object in an account that has changed hands is no longer this stack's, and so counts as gone. */
export async function objectExists(client: ArmClient, target: State): Promise<boolean> {
  const reply = await (await open(client, target))?.send("HEAD");
  return reply !== undefined && reply.status !== 404;
}

export async function deleteObject(client: ArmClient, target: State): Promise<void> {
  await (await open(client, target))?.send("DELETE");
}

/** Returns the object's URL, which is its id. */
async function write({ content, ...target }: StorageObjectInputs): Promise<string> {
  const client = ArmClient.connect(target.cloud);
  const { url, send } = (await open(client, target)) ?? {};
  if (!url || !send) {
    if (await client.get(target.accountId)) throw changedHandsError(target.accountId);
    throw new MusterError(`The storage account ${target.accountId} is gone. Run up with a refresh.`);
  }
  if (target.copyFrom) await copy(send, target.copyFrom);
  else await send("PUT", { body: content, headers: target.blob ? { "x-ms-blob-type": "BlockBlob" } : {} });
  return url;
}

async function copy(send: Send, source: string): Promise<void> {
  const subject = `The copy of ${withoutQuery(source)}`;
  // A copy that an interrupted run began would refuse a second.
  if ((await send("HEAD")).headers.get("x-ms-copy-status") !== "pending")
    await send("PUT", { headers: { "x-ms-copy-source": source } });
  const isDone = async (): Promise<boolean> => {
    const { headers } = await send("HEAD");
    const status = headers.get("x-ms-copy-status");
    if (status === "success" || status === "pending") return status === "success";
    throw new MusterError(`${subject} has ended as ${status}: ${headers.get("x-ms-copy-status-description")}`);
  };
  const onTimeout = (): Error => new MusterError(`${subject} has not finished after six hours.`);
  await poll(isDone, { timeoutSeconds: COPY_SECONDS, intervalMs: 5000, onTimeout });
}

/**
 * Undefined when the account is gone or has changed hands. Resource Manager signs the access, so the account's keys
 * are never fetched.
 */
async function open(
  client: ArmClient,
  { cloud, owner, accountId, container, blob }: State,
): Promise<{ url: string; send: Send } | undefined> {
  const account = await client.settled(accountId);
  const endpoint = endpointOf(account);
  if (!endpoint || !isHeldBy(account?.tags, owner ?? {})) return undefined;
  const { accountSasToken } = await client.post<{ accountSasToken: string }>(`${accountId}/ListAccountSas`, {
    signedServices: "b",
    signedResourceTypes: "co",
    signedPermission: "rwdc",
    signedProtocol: "https",
    ...sasWindow(COPY_SECONDS + 600),
  });
  const url = blob ? `${endpoint}${container}/${blob}` : `${endpoint}${container}`;
  const send: Send = async (method, { headers, body } = {}) => {
    const reply = await client.transport.send({
      method,
      url: `${url}?${blob ? "" : "restype=container&"}${accountSasToken}`,
      headers: { ...headers, "x-ms-version": serviceVersion(cloud, "blobs") },
      body,
    });
    const isHarmless = method === "PUT" ? errorCode(reply) === "ContainerAlreadyExists" : reply.status === 404;
    if (reply.status < 300 || isHarmless) return reply;
    throw new MusterError(`Azure refused ${method} ${url}: ${refusalText(reply)}`);
  };
  return { url, send };
}

/** The URL of an account's blob service, which ends in a slash. It is undefined when the account is gone. */
export async function blobEndpoint(client: ArmClient, accountId: string): Promise<string | undefined> {
  return endpointOf(await client.get(accountId));
}

function endpointOf(account: ArmObject | undefined): string | undefined {
  return (account?.properties?.primaryEndpoints as { blob: string } | undefined)?.blob;
}
