import { createServer, type Server } from "node:https";
import { json } from "node:stream/consumers";
import { pluralOf } from "../kubevirt/crd";
import { listenOnLoopback } from "../ports";
import type { Cluster, Kind, Resource } from "./cluster";

export interface Request {
  uid: string;
  operation: string;
  object: Resource | null;
  oldObject: Resource | null;
}

/** Returns the reason for a denial, if there is one. */
export type Judge = (request: Request) => Promise<string | undefined> | string | undefined;

export const VALIDATING: Kind = {
  apiVersion: "admissionregistration.k8s.io/v1",
  kind: "ValidatingWebhookConfiguration",
};

/** The stand-in operators' validating webhooks. One that is registered and has no judge yet is down. */
export class Webhooks {
  readonly judges = new Map<string, Judge>();
  private readonly server: Server;
  private port = 0;

  constructor(
    private readonly cluster: Cluster,
    private readonly tls: { cert: string; key: string },
  ) {
    this.server = createServer({ ...tls, keepAliveTimeout: 0 }, (incoming, response) => {
      const judge = this.judges.get(/[\w.-]+/.exec(incoming.url ?? "")?.[0] ?? "");
      if (!judge) return void response.writeHead(503).end();
      const answer = async (): Promise<void> => {
        const { request, ...review } = (await json(incoming)) as { request: Request };
        const message = await judge(request);
        const verdict = { uid: request.uid, allowed: !message, status: { code: message ? 400 : 200, message } };
        response.setHeader("content-type", "application/json").end(JSON.stringify({ ...review, response: verdict }));
      };
      answer().catch(() => response.destroy());
    });
  }

  async start(): Promise<void> {
    this.port = await listenOnLoopback(this.server);
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  register(name: string, kind: Kind, operations: string[]): Promise<void> {
    const rule = {
      apiGroups: [kind.apiVersion.split("/")[0]],
      apiVersions: ["*"],
      resources: [pluralOf(kind.kind)],
      operations,
    };
    const caBundle = Buffer.from(this.tls.cert).toString("base64");
    const webhook = {
      name,
      clientConfig: { url: `https://127.0.0.1:${this.port}/${name}`, caBundle },
      rules: [rule],
      failurePolicy: "Fail",
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
    };
    return this.cluster.create(VALIDATING, { name }, { webhooks: [webhook] });
  }

  unregister(name: string): Promise<void> {
    this.judges.delete(name);
    return this.cluster.remove(VALIDATING, name);
  }
}
