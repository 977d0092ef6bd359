import { once } from "node:events";
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import type { Client, ServiceError } from "@grpc/grpc-js";
import { LogRequest, LogSeverity } from "@pulumi/pulumi/proto/engine_pb";
import { GetSchemaResponse, ParameterizeRequest } from "@pulumi/pulumi/proto/provider_pb";
import { findOnPath } from "../../lib/files";
import { start, type Env, type Started } from "../../lib/process";
import { asBytes, CHANNEL_OPTIONS, grpc, serve } from "./grpc";
import type { PackageSchema } from "./inputs";
import { terraformNames, type Cloud } from "./tokens";

export const PROVIDER_SERVICE = "/pulumirpc.ResourceProvider";

/** A HealthCheckResponse whose status is SERVING. */
const SERVING = Uint8Array.of(8, 1);
const NOTHING = new Uint8Array();

export interface CallOptions {
  /** The resource that the call is about. */
  urn?: string;
  signal?: AbortSignal;
  onWarning?: (message: string) => void;
}

/** A running Terraform provider behind Pulumi's terraform-provider plugin, which takes this object for its engine. */
export class BridgedProvider {
  private readonly listeners = new Set<(log: LogRequest) => void>();
  private plugin!: Started;
  private client!: Client;

  static async start(cloud: Cloud, cwd: string, env: Env): Promise<BridgedProvider> {
    const provider = new BridgedProvider();
    const name = `terraform-provider-${cloud}`;
    const [plugin, program] = ["pulumi-resource-terraform-provider", name].map((it) => locate(it, cloud));
    await provider.launch(plugin!, cwd, env);
    // A local provider is never looked for in a registry. The plugin runs the file in that folder that starts so.
    const parameter = { local: { path: join(dirname(program!), name) }, includes: terraformNames(cloud) };
    const value = new ParameterizeRequest.ParametersValue().setName(cloud).setVersion("0.0.0");
    value.setValue(Buffer.from(JSON.stringify(parameter)));
    await provider
      .call("Parameterize", new ParameterizeRequest().setValue(value).serializeBinary())
      .catch(async (error) => {
        await provider.stop();
        throw error;
      });
    return provider;
  }

  get ended(): Promise<unknown> {
    return this.plugin.ended;
  }

  stop(): Promise<void> {
    return this.plugin.stop();
  }

  async schema(): Promise<PackageSchema> {
    const response = GetSchemaResponse.deserializeBinary(await this.call("GetSchema", NOTHING));
    return JSON.parse(response.getSchema()) as PackageSchema;
  }

  async call(method: string, request: Uint8Array, { urn = "", signal, onWarning }: CallOptions = {}): Promise<Buffer> {
    signal?.throwIfAborted();
    const errors: string[] = [];
    const listen = (log: LogRequest): void => {
      if (log.getUrn() !== urn) return;
      if (log.getSeverity() === LogSeverity.ERROR) errors.push(log.getMessage().replace(/^\[ERROR\] (: )?/, ""));
      if (log.getSeverity() === LogSeverity.WARNING) onWarning?.(log.getMessage());
    };
    this.listeners.add(listen);
    try {
      return await new Promise<Buffer>((resolve, reject) => {
        const done = (error: ServiceError | null, response?: Buffer): void =>
          error ? reject(error) : resolve(response!);
        const call = this.client.makeUnaryRequest(`${PROVIDER_SERVICE}/${method}`, asBytes, asBytes, request, done);
        signal?.addEventListener("abort", () => call.cancel());
      });
    } catch (error) {
      // Node drops a header that ends in a space, as the message of an error with no detail does.
      const { code, details } = error as ServiceError;
      const crash = code === grpc.status.UNAVAILABLE ? this.plugin.errorTail() : "";
      throw new Error([details || errors.join("\n"), crash].join("\n").trim(), { cause: error });
    } finally {
      this.listeners.delete(listen);
    }
  }

  private async launch(program: string, cwd: string, env: Env): Promise<void> {
    const engine = await serve({
      "/pulumirpc.Engine/Log": (request) => {
        const log = LogRequest.deserializeBinary(request);
        for (const listen of this.listeners) listen(log);
        return NOTHING;
      },
      // A plugin ends itself when its engine fails this check.
      "/grpc.health.v1.Health/Check": () => SERVING,
    });
    this.plugin = start(program, [`127.0.0.1:${engine.port}`], { cwd, env });
    const ended = this.plugin.ended.then(() => {
      engine.server.forceShutdown();
      this.client?.close();
    });
    const [port] = ((await Promise.race([once(createInterface(this.plugin.child.stdout), "line"), ended])) ??
      []) as string[];
    if (!port) throw new Error(`Pulumi's terraform-provider plugin did not start: ${this.plugin.errorTail()}`);
    this.client = new grpc.Client(`127.0.0.1:${port}`, grpc.credentials.createInsecure(), CHANNEL_OPTIONS);
  }
}

function locate(program: string, cloud: Cloud): string {
  const path = findOnPath(program);
  if (!path) throw new Error(`The sandbox needs ${program}. Run: muster toolchain sandbox-${cloud}`);
  return realpathSync(path);
}
