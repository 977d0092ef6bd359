import { createHmac, randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { request } from "node:https";
import { startAzurite, type Azurite } from "./azurite";
import { call, listen, type Listener, type Tls } from "./http";

export interface StorageOptions {
  tls: Tls;
  tlsFiles: Tls;
  folder: string;
  isStamp: boolean;
}

/** The arguments of ListAccountSas and ListServiceSas. */
export type SasRequest = Record<string, string | undefined>;

const SAS_VERSION = "2015-04-05";
const NEWEST_ON_A_STAMP = "2019-07-07";
/** What every copy from outside the account yields. */
const STAND_IN_VHD = "sandbox/any.vhd";

/**
 * A storage account: an Azurite of its own, which checks every signature, behind a front. The front does the two
 * things that Azurite cannot: refuse the versions that a stamp lacks, and copy from a URL elsewhere.
 */
export class StorageAccount {
  readonly key = randomBytes(64).toString("base64");
  private azurite?: Azurite;
  private front?: Listener;

  constructor(
    readonly name: string,
    private readonly options: StorageOptions,
  ) {}

  get endpoint(): string {
    return `${this.front?.origin}/${this.name}/`;
  }

  async start(): Promise<void> {
    const { tls, tlsFiles, folder } = this.options;
    this.azurite = await startAzurite(this, folder, tlsFiles);
    this.front = await listen(tls, (incoming, response) => this.forward(incoming, response));
    await this.send("PUT", "sandbox?restype=container");
    await this.send("PUT", `${STAND_IN_VHD}?`, { "x-ms-blob-type": "PageBlob", "x-ms-blob-content-length": "512" });
  }

  async stop(): Promise<void> {
    this.front?.close();
    await this.azurite?.stop();
  }

  /** A request with every right. `path` has a query, if only an empty one. */
  send(method: string, path: string, headers: Record<string, string> = {}): ReturnType<typeof call> {
    const rights = { signedServices: "b", signedResourceTypes: "sco", signedPermission: "rwdlc" };
    const token = this.accountSas({ ...rights, signedExpiry: "2999-01-01T00:00:00Z" });
    return call(`${this.endpoint}${path}&${token}`, { method, headers, ca: this.options.tls.cert });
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

  private forward(incoming: IncomingMessage, response: ServerResponse): void {
    const { method, url, headers } = incoming;
    if (this.options.isStamp && String(headers["x-ms-version"] ?? "") > NEWEST_ON_A_STAMP) {
      const message = `A stamp knows no x-ms-version after ${NEWEST_ON_A_STAMP}.`;
      response.writeHead(400).end(`<Error><Code>InvalidHeaderValue</Code><Message>${message}</Message></Error>`);
      return;
    }
    if (headers["x-ms-copy-source"]) headers["x-ms-copy-source"] = this.endpoint + STAND_IN_VHD;
    const options = { method, headers, path: url, ca: this.options.tls.cert, agent: false };
    const outgoing = request(this.azurite!.origin, options, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
    );
    incoming.pipe(outgoing.on("error", () => response.destroy()));
  }
}
