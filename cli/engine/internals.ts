import { createRequire } from "node:module";
import type { Duplex } from "node:stream";
import { deferRareModules } from "./deferred-modules";

// The parts of Pulumi's SDK that the CLI uses and that are not public API. They are used only on the versions that
// tested.ts lists, and docs/speed.md says what each one saves.

export type Handler = (call: { request: never }, reply: (error: object | null, message?: unknown) => void) => void;

interface GrpcServer {
  addService: (this: GrpcServer, service: unknown, handlers: Record<string, Handler>) => void;
  createConnectionInjector(credentials: unknown): { injectConnection: (connection: Duplex) => void };
}

interface Grpc {
  Server: { new (options: object): GrpcServer; prototype: GrpcServer };
  ServerCredentials: { createInsecure(): unknown };
}

export const sdk = createRequire(require.resolve("@pulumi/pulumi"));

/** For each resource the SDK sends the engine three debug lines, and records a stack trace for each of its promises. */
export function skipDebugging(): void {
  (sdk("./log") as { debug: unknown }).debug = (): Promise<void> => Promise.resolve();
  (sdk("./runtime/debuggable") as { debuggablePromise: unknown }).debuggablePromise = <T>(promise: T): T => promise;
}

export const HOST_METHODS = ["run", "getPluginInfo", "getRequiredPlugins"];

/** A gRPC service of the SDK's, with the handlers that serve it. */
export type Service = [definition: unknown, handlers: Record<string, Handler>];

/** What the Automation API does for an inline program, without its further calls to `pulumi`. */
export function programService(program: () => Promise<unknown>): Service {
  const { LanguageRuntimeService } = sdk("./proto/language_grpc_pb") as { LanguageRuntimeService: unknown };
  deferRareModules();
  sdk("./index");
  skipDebugging();
  const { LanguageServer } = sdk("./automation/server") as {
    LanguageServer: new (run: unknown) => Record<string, Handler>;
  };
  const host = new LanguageServer(program);
  return [LanguageRuntimeService, Object.fromEntries(HOST_METHODS.map((name) => [name, host[name]!.bind(host)]))];
}

/** The engine's flags for running the program at this port, in place of a language host. */
export function attachProgram(port: number): string[] {
  return [`--client=127.0.0.1:${port}`, "--exec-kind=auto.inline"];
}

/** Returns a function that serves the services on a connection. */
export function grpcServer(services: Service[]): (connection: Duplex) => void {
  const grpc = sdk("@grpc/grpc-js") as Grpc;
  const server = new grpc.Server({ "grpc.max_receive_message_length": -1, "grpc.enable_channelz": 0 });
  for (const [definition, handlers] of services) server.addService(definition, handlers);
  return server.createConnectionInjector(grpc.ServerCredentials.createInsecure()).injectConnection;
}

/** Has the engine use that host. Left to itself, it would start one only when the first resource is waiting for it. */
export function attachResourceHost(port: number): Record<string, string> {
  return { PULUMI_DEBUG_PROVIDERS: `pulumi-nodejs:${port}` };
}

/** Starts the SDK's host for dynamic resources, which prints its port first, and loads the code of these types. */
export function runResourceHost(types: string[]): void {
  const { prototype } = (sdk("@grpc/grpc-js") as Grpc).Server;
  const { addService } = prototype;
  const { Empty } = sdk("google-protobuf/google/protobuf/empty_pb") as { Empty: new () => unknown };
  // The SDK's host refuses to be attached to, though it has nothing to do for it.
  prototype.addService = function (service, handlers) {
    handlers.attach = (_call, reply) => reply(null, new Empty());
    addService.call(this, service, handlers);
  };
  // It wants the address of an engine, and never calls it.
  process.argv[2] = "no-engine";
  sdk("./cmd/dynamic-provider");
  // The host is idle until the engine is up, so this is the time to load the resources' code.
  const { provider } = createRequire(`${process.cwd()}/`)(
    "@muster-ci/muster/runtime",
  ) as typeof import("../../components/runtime");
  setImmediate(() => types.forEach(provider));
}
