import { createHmac } from "node:crypto";
import { MusterError } from "../../../../lib/errors";
import type { ArmClient, ArmObject } from "../connection/client";
import { serviceVersion } from "../connection/cloud";
import { errorCode, refusalText, withoutQuery, type Reply, type Request } from "../connection/transport";

// Access to an account's blobs. With shared keys, Resource Manager signs it, so the keys are never fetched. Without
// them, muster's own login is used, and needs a role on the data.

export type BlobSend = (request: Request) => Promise<Reply>;

const STORAGE_AUDIENCE = "https://storage.azure.com";
/** Azure's clock may be behind this machine's. */
const SKEW_SECONDS = 15 * 60;
/** The version whose fields `delegatedSas` signs. */
const DELEGATED_VERSION = "2020-02-10";

/** The URL of an account's blob service, which ends in a slash. */
export function blobEndpoint(account: ArmObject | undefined): string | undefined {
  return (account?.properties?.primaryEndpoints as { blob: string } | undefined)?.blob;
}

/** Sends requests that may read, write and delete in the account, for at least this long. */
export async function blobSender(client: ArmClient, account: ArmObject, seconds: number): Promise<BlobSend> {
  const version = { "x-ms-version": serviceVersion(client.cloud, "blobs") };
  if (hasSharedKeys(account)) {
    const { accountSasToken } = await client.post<{ accountSasToken: string }>(`${account.id}/ListAccountSas`, {
      signedServices: "b",
      signedResourceTypes: "co",
      signedPermission: "rwdc",
      signedProtocol: "https",
      ...sasWindow(seconds),
    });
    return ({ url, headers, ...rest }) =>
      client.transport.send({
        ...rest,
        url: `${url}${url.includes("?") ? "&" : "?"}${accountSasToken}`,
        headers: { ...headers, ...version },
      });
  }
  return async ({ headers, ...rest }) => {
    const authorization = `Bearer ${await client.token(STORAGE_AUDIENCE)}`;
    const reply = await client.transport.send({ ...rest, headers: { ...headers, ...version, authorization } });
    if ((errorCode(reply) ?? reply.headers.get("x-ms-error-code")) !== "AuthorizationPermissionMismatch") return reply;
    throw new MusterError(
      `The storage account ${account.name} takes no shared keys, and this login may not use its blobs. Give it the role ` +
        "Storage Blob Data Contributor on the subscription or the group, wait a few minutes, and run this again.",
    );
  };
}

/** A read-only, https-only link to one blob, given as `container/blob`. */
export async function readLink(
  client: ArmClient,
  account: ArmObject,
  blobPath: string,
  seconds: number,
): Promise<{ url: string; expires: string }> {
  const request = {
    canonicalizedResource: `/blob/${account.name}/${blobPath}`,
    signedResource: "b",
    signedPermission: "r",
    signedProtocol: "https",
    ...sasWindow(seconds),
  };
  const token = hasSharedKeys(account)
    ? (await client.post<{ serviceSasToken: string }>(`${account.id}/ListServiceSas`, request)).serviceSasToken
    : await delegatedSas(await blobSender(client, account, seconds), blobEndpoint(account)!, request);
  return { url: `${blobEndpoint(account)}${blobPath}?${token}`, expires: request.signedExpiry };
}

/** A user delegation SAS, which is signed with a key that the blob service lends to the login. */
async function delegatedSas(send: BlobSend, endpoint: string, request: Record<string, string>): Promise<string> {
  const { signedPermission: sp, signedStart: st, signedExpiry: se, signedProtocol: spr, signedResource: sr } = request;
  const url = `${endpoint}?restype=service&comp=userdelegationkey`;
  const body = `<?xml version="1.0" encoding="utf-8"?><KeyInfo><Start>${st}</Start><Expiry>${se}</Expiry></KeyInfo>`;
  const reply = await send({ method: "POST", url, body, headers: { "content-type": "application/xml" } });
  if (reply.status !== 200) throw new MusterError(`Azure refused POST ${withoutQuery(url)}: ${refusalText(reply)}`);
  const field = (name: string): string => new RegExp(`<${name}>([^<]*)`).exec(reply.bodyAsText!)?.[1] ?? "";
  const key = {
    skoid: field("SignedOid"),
    sktid: field("SignedTid"),
    skt: field("SignedStart"),
    ske: field("SignedExpiry"),
    sks: field("SignedService"),
    skv: field("SignedVersion"),
  };
  const unset = (count: number): string[] => Array<string>(count).fill("");
  // The fields that are not set are two further principals, a correlation id and an address range, and then a
  // snapshot and five response headers.
  const signed = [
    sp,
    st,
    se,
    request.canonicalizedResource,
    ...Object.values(key),
    ...unset(4),
    spr,
    DELEGATED_VERSION,
    sr,
    ...unset(6),
  ];
  const sig = createHmac("sha256", Buffer.from(field("Value"), "base64"))
    .update(signed.join("\n"))
    .digest("base64");
  return new URLSearchParams({ sv: DELEGATED_VERSION, sr, sp, st, se, spr, ...key, sig } as Record<
    string,
    string
  >).toString();
}

function hasSharedKeys({ properties }: ArmObject): boolean {
  return properties?.allowSharedKeyAccess !== false;
}

/** A SAS window that opens now. Both ends are always given, in the whole seconds that a signature holds. */
function sasWindow(lifetimeSeconds: number): { signedStart: string; signedExpiry: string } {
  const at = (seconds: number): string => new Date(Date.now() + seconds * 1000).toISOString().replace(/\.\d+/, "");
  return { signedStart: at(-SKEW_SECONDS), signedExpiry: at(lifetimeSeconds) };
}
