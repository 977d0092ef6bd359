import { rootCertificates } from "node:tls";
import * as rest from "@azure/core-rest-pipeline";
import { messageOf, MusterError } from "../../../../lib/errors";
import type { ArmCloud } from "./cloud";

export interface Request {
  method: rest.HttpMethods;
  url: string;
  headers?: Record<string, string>;
  body?: string;
  allowInsecureConnection?: boolean;
}

export type Reply = rest.PipelineResponse;

const RETRY_SECONDS = 300;
/** A cloud that has never answered is far more often a wrong address than a restart. */
const FIRST_CONTACT_SECONDS = 2;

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
    const options = { ...request, headers: rest.createHttpHeaders(headers), timeout: 120_000 };
    const reply = await rest
      .retryPolicy([this.retryStrategy()], { maxRetries: Infinity })
      .sendRequest(rest.createPipelineRequest(options), (attempt) => this.sendOnce(attempt))
      .catch((error: rest.RestError) => {
        if (!isUntrusted(error)) throw new MusterError(`Cannot reach ${origin}: ${messageOf(error)}`);
        throw new MusterError(`Cannot trust ${origin}: ${messageOf(error)}. Put its CA in the spec's trustBundleFile.`);
      });
    if (isTransient(reply)) throw new MusterError(`Cannot reach ${origin}: ${refusalText(reply)}`);
    return reply;
  }

  /** The retry policy handles only a RestError, which a timeout is not. */
  private sendOnce(request: rest.PipelineRequest): Promise<Reply> {
    return this.pipeline.sendRequest(this.http, request).catch((error: unknown) => {
      throw rest.isRestError(error) ? error : new rest.RestError(messageOf(error));
    });
  }

  /** The stock strategies have no deadline, and give up on a busy parent and on a 429 without Retry-After. */
  private retryStrategy(): rest.RetryStrategy {
    const start = performance.now();
    return {
      name: "untilDeadline",
      retry: ({ response, responseError }) => {
        this.hasAnswered ||= response !== undefined;
        const msLeft = start + (this.hasAnswered ? RETRY_SECONDS : FIRST_CONTACT_SECONDS) * 1000 - performance.now();
        const isFinal = response ? !isTransient(response) : isUntrusted(responseError);
        if (isFinal || msLeft <= 0) return { skipStrategy: true };
        const seconds = response ? (retryAfterSeconds(response) ?? 2) : 0;
        return { retryAfterInMs: Math.min(Math.max(500, seconds * 1000), msLeft) };
      },
    };
  }
}

/** These are Node's codes for a certificate that fails verification. */
function isUntrusted(error?: rest.RestError): boolean {
  return /CERT|LEAF_SIGNATURE|INVALID_(CA|PURPOSE)/.test(error?.code ?? "");
}

function isTransient({ status, bodyAsText }: Reply): boolean {
  if (status === 409) return /AnotherOperationInProgress|ContainerBeingDeleted/.test(bodyAsText ?? "");
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

export function retryAfterSeconds({ headers }: Reply): number | undefined {
  const seconds = Number(headers.get("retry-after") ?? NaN);
  return seconds >= 0 ? seconds : undefined;
}

export function errorCode(reply: Reply): string | undefined {
  return errorField(reply, "code");
}

export function refusalText(reply: Reply): string {
  return [errorCode(reply) ?? `HTTP ${reply.status}`, errorField(reply, "message")].filter(Boolean).join(": ");
}

/** Reads a field of an error from Resource Manager's JSON or from the blob service's XML. */
function errorField({ bodyAsText }: Reply, name: string): string | undefined {
  const pattern = new RegExp(`"${name}"\\s*:\\s*"((?:[^"\\\\]|\\\\.)*)"|<${name}>([^<\\n]*)`, "i");
  return pattern
    .exec(bodyAsText ?? "")
    ?.slice(1)
    .join("");
}

/** A URL that may be shown: its query can hold a token. */
export function withoutQuery(url: string): string {
  return url.replace(/\?.*/s, "");
}
