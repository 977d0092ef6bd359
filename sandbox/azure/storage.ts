import { createHmac, randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { request } from "node:https";
import { startAzurite, type Azurite } from "./azurite";
import { call, listen, Refusal, type Listener, type Tls } from "./http";
import { STORAGE_AUDIENCE, type Login } from "./login";
import type { Properties } from "./resource";

export interface StorageOptions {
  tls: Tls;
  tlsFiles: Tls;
  folder: string;
  isStamp: boolean;
  login: Login;
}

/** The arguments of ListAccountSas and ListServiceSas. */
export type SasRequest = Record<string, string | undefined>;

const SAS_VERSION = "2015-04-05";
const NEWEST_ON_A_STAMP = "2019-07-07";
/** What a copy yields. No source is fetched, so its file name says what it is: `block.vhd` is no page blob. */
const STAND_INS = { page: "sandbox/any.vhd", block: "sandbox/block.vhd" };
/** Has the account's key in the sandbox's own requests, which no setting of the account refuses. */
const OWN_REQUEST = "x-sandbox-key";

/**
 * A storage account: an Azurite of its own, which checks every signature, behind a front. The front does what
 * Azurite cannot: refuse the versions that a stamp lacks, shared keys and tokens without a role, and copy from elsewhere.
 */
export class StorageAccount {
  readonly key = randomBytes(64).toString("base64");
  private allowsSharedKey = true;
  private azurite?: Azurite;
  private front?: Listener;

  constructor(
    readonly name: string,
    private readonly options: StorageOptions,
  ) {}

  get endpoint(): string {
    return `${this.front?.origin}/${this.name}/`;
  }

  configure({ allowSharedKeyAccess }: Properties): void {
    this.allowsSharedKey = allowSharedKeyAccess !== false;
  }

  async start(): Promise<void> {
    const { tls, tlsFiles, folder } = this.options;
    this.azurite = await startAzurite(this, folder, tlsFiles);
    this.front = await listen(tls, (incoming, response) => this.forward(incoming, response));
    await this.send("PUT", "sandbox?restype=container");
    await this.send("PUT", `${STAND_INS.page}?`, { "x-ms-blob-type": "PageBlob", "x-ms-blob-content-length": "512" });
    await this.send("PUT", `${STAND_INS.block}?`, { "x-ms-blob-type": "BlockBlob" });
  }

  async stop(): Promise<void> {
    this.front?.close();
    await this.azurite?.stop();
  }

  /** A request with every right. `path` has a query, if only an empty one. */
  send(method: string, path: string, headers: Record<string, string> = {}): ReturnType<typeof call> {
    const rights = { signedServices: "b", signedResourceTypes: "sco", signedPermission: "rwdlc" };
    const token = this.accountSas({ ...rights, signedExpiry: "2999-01-01T00:00:00Z" });
    return call(`${this.endpoint}${path}&${token}`, {
      method,
      headers: { ...headers, [OWN_REQUEST]: this.key },
      ca: this.options.tls.cert,
    });
  }

  accountSas(given: SasRequest): string {
    const { signedPermission: sp, signedServices: ss, signedResourceTypes: srt } = given;
    const { signedStart: st, signedExpiry: se, signedProtocol: spr } = given;
    return this.sign({ ss, srt, sp, st, se, spr }, [this.name, sp, ss, srt, st, se, "", spr, SAS_VERSION, ""]);
  }

  serviceSas(given: SasRequest): string {
    const { signedPermission: sp, signedResource: sr, canonicalizedResource } = given;
    const { signedStart: st, signedExpiry: se, signedProtocol: spr } = given;
    const headerOverrides = ["", "", "", "", ""];
    const fields = [sp, st, se, canonicalizedResource, "", "", spr, SAS_VERSION, ...headerOverrides];
    return this.sign({ sr, sp, st, se, spr }, fields);
  }

  private sign(query: SasRequest, fields: (string | undefined)[]): string {
    const sig = createHmac("sha256", Buffer.from(this.key, "base64")).update(fields.join("\n")).digest("base64");
    const given = Object.entries({ sv: SAS_VERSION, ...query, sig }).filter(([, value]) => value !== undefined);
    return new URLSearchParams(given).toString();
  }

  private findRefusal({ url, headers }: IncomingMessage): Refusal | undefined {
    const { isStamp, login } = this.options;
    if (isStamp && String(headers["x-ms-version"] ?? "") > NEWEST_ON_A_STAMP)
      return new Refusal(400, "InvalidHeaderValue", `A stamp knows no x-ms-version after ${NEWEST_ON_A_STAMP}.`);
    if (headers.authorization && !login.accepts(headers.authorization, STORAGE_AUDIENCE))
      return new Refusal(401, "InvalidAuthenticationInfo", "The token is not one for storage, or has expired.");
    if (headers.authorization && !login.hasBlobRole)
      return new Refusal(403, "AuthorizationPermissionMismatch", "This request is not authorized.");
    const query = new URL(url!, this.endpoint).searchParams;
    if (!this.allowsSharedKey && query.has("sig") && !query.has("skoid") && headers[OWN_REQUEST] !== this.key)
      return new Refusal(403, "KeyBasedAuthenticationNotPermitted", "This account takes no shared key.");
    if (/\/redirect\.vhd/.test(String(headers["x-ms-copy-source"])))
      return new Refusal(409, "CannotVerifyCopySource", "Found");
    return undefined;
  }

  private forward(incoming: IncomingMessage, response: ServerResponse): void {
    const { method, url, headers } = incoming;
    const refusal = this.findRefusal(incoming);
    if (refusal) {
      const { status, code, message } = refusal;
      response.writeHead(status, { "x-ms-error-code": code });
      response.end(`<Error><Code>${code}</Code><Message>${message}</Message></Error>`);
      return;
    }
    const source = headers["x-ms-copy-source"];
    if (source)
      headers["x-ms-copy-source"] = this.endpoint + STAND_INS[source.includes("/block.vhd") ? "block" : "page"];
    const options = { method, headers, path: url, ca: this.options.tls.cert, agent: false };
    const outgoing = request(this.azurite!.origin, options, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
    );
    incoming.pipe(outgoing.on("error", () => response.destroy()));
  }
}
