import type { dynamic } from "@pulumi/pulumi";
import { MusterError } from "../../../../lib/errors";
import { poll } from "../../../../lib/poll";
import { ArmClient } from "../connection/client";
import type { ArmCloud } from "../connection/cloud";
import { blobEndpoint, blobSender } from "./blob-access";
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
const SOURCE_HELP =
  "image.vhd must be the direct URL of a page blob in Azure's storage, such as: az storage blob upload --type page";

/** For what azure-native cannot do: copy a page blob from a URL, speak a stamp's blob version, and do without keys. */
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
  const copiedType = async (): Promise<string | undefined> => {
    const { headers } = await send("HEAD");
    const status = headers.get("x-ms-copy-status");
    if (status === "success") return headers.get("x-ms-blob-type") ?? "unknown type";
    if (status === "pending") return undefined;
    throw new MusterError(`${subject} has ended as ${status}: ${headers.get("x-ms-copy-status-description")}`);
  };
  const onTimeout = (): Error => new MusterError(`${subject} has not finished after six hours.`);
  const type = await poll(copiedType, { timeoutSeconds: COPY_SECONDS, intervalMs: 5000, onTimeout });
  if (type === "PageBlob") return;
  // A blob cannot change its type, so it would refuse the next copy.
  await send("DELETE");
  throw new MusterError(`${subject} is a ${type}, of which Azure makes no image. ${SOURCE_HELP}`);
}

/** Undefined when the account is gone or has changed hands. */
async function open(
  client: ArmClient,
  { owner, accountId, container, blob }: State,
): Promise<{ url: string; send: Send } | undefined> {
  const account = await client.settled(accountId);
  const endpoint = blobEndpoint(account);
  if (!account || !endpoint || !isHeldBy(account.tags, owner ?? {})) return undefined;
  const sendToAccount = await blobSender(client, account, COPY_SECONDS + 600);
  const url = blob ? `${endpoint}${container}/${blob}` : `${endpoint}${container}`;
  const send: Send = async (method, request) => {
    const reply = await sendToAccount({ ...request, method, url: blob ? url : `${url}?restype=container` });
    const isHarmless = method === "PUT" ? errorCode(reply) === "ContainerAlreadyExists" : reply.status === 404;
    if (reply.status < 300 || isHarmless) return reply;
    const help = errorCode(reply) === "CannotVerifyCopySource" ? `. ${SOURCE_HELP}` : "";
    throw new MusterError(`Azure refused ${method} ${url}: ${refusalText(reply)}${help}`);
  };
  return { url, send };
}
