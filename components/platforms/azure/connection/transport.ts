import { setTimeout as sleep } from "node:timers/promises";
import { rootCertificates } from "node:tls";
import * as rest from "@azure/core-rest-pipeline";
import { messageOf, MusterError } from "../../../../lib/errors";
import { poll } from "../../../../lib/poll";
import type { ArmCloud } from "./cloud";

export interface Request {
  method: rest.HttpMethods;
  url: string;
  headers?: Record<string, string>;
  body?: string;
}

export type Reply = rest.PipelineResponse;

const PATIENCE_SECONDS = 300;

export function tlsOptions({ trustBundle }: ArmCloud): rest.TlsSettings | undefined {
  return trustBundle ? { ca: [...rootCertificates, trustBundle] } : undefined;
}

/** HTTPS to one cloud. It tries again after a lost connection, a 429, a 5xx, or a parent resource that is busy. */
export class Transport {
  private readonly pipeline: rest.Pipeline;
  private readonly http = rest.createDefaultHttpClient();
  private hasAnswered = false;

  constructor(cloud: ArmCloud) {
    this.pipeline = rest.createPipelineFromOptions({ tlsOptions: tlsOptions(cloud), retryOptions: { maxRetries: 0 } });
    // With AZURE_LOG_LEVEL set it would print URLs, and some hold a token.
    this.pipeline.removePolicy({ name: rest.logPolicyName });
  }

  async send({ headers, ...request }: Request): Promise<Reply> {
    const { origin } = new URL(request.url);
    let trouble = "";
    const attempt = async (): Promise<Reply | undefined> => {
      const options = { ...request, headers: rest.createHttpHeaders(headers), timeout: 120_000 };
      const reply = await this.pipeline.sendRequest(this.http, rest.createPipelineRequest(options)).catch((error) => {
        trouble = messageOf(error);
        if (!/certificate/i.test(trouble)) return undefined;
        throw new MusterError(`Cannot trust ${origin}: ${trouble}. Put its CA in the spec's trustBundleFile.`);
      });
      if (!reply) return undefined;
      this.hasAnswered = true;
      if (!isPassing(reply)) return reply;
      trouble = refusalText(reply);
      await sleep(Math.min(retryAfterSeconds(reply) ?? 2, PATIENCE_SECONDS) * 1000);
      return undefined;
    };
    const onTimeout = (): Error => new MusterError(`Cannot reach ${origin}: ${trouble}`);
    // A cloud that has never answered is far more often a wrong address than a restart.
    const patience = (): number => (this.hasAnswered ? PATIENCE_SECONDS : 2);
    return (await attempt()) ?? poll(attempt, { timeoutSeconds: patience(), intervalMs: 500, onTimeout });
  }
}

function isPassing({ status, bodyAsText }: Reply): boolean {
  if (status === 409) return /AnotherOperationInProgress|ContainerBeingDeleted/.test(bodyAsText ?? "");
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

export function retryAfterSeconds({ headers }: Reply): number | undefined {
  const seconds = Number(headers.get("retry-after") ?? NaN);
  return seconds >= 0 ? seconds : undefined;
}

/** Azure's code and message, from Resource Manager's JSON or the blob service's XML. */
export function refusalText({ status, bodyAsText: body }: Reply): string {
  const field = (name: string): string | undefined =>
    new RegExp(`"${name}"\\s*:\\s*"((?:[^"\\\\]|\\\\.)*)"|<${name}>([^<\\n]*)`, "i")
      .exec(body ?? "")
      ?.slice(1)
      .join("");
  return [field("code") ?? `HTTP ${status}`, field("message")].filter(Boolean).join(": ");
}

/** A URL that may be shown: its query can hold a token. */
export function withoutQuery(url: string): string {
  return url.replace(/\?.*/s, "");
}
