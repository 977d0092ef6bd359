import { createRequire } from "node:module";
import { deferRareModules } from "./deferred-modules";

// The parts of Pulumi's SDK that the CLI uses and that are not public API. They are used only on the versions that
// tested.ts lists, and docs/speed.md says what each one saves.

type Handler = (call: unknown, reply: (error: null, message: unknown) => void) => void;

interface GrpcServer {
  addService: (this: GrpcServer, service: unknown, handlers: Record<string, Handler>) => void;
  bindAsync(address: string, credentials: unknown, done: (error: Error | null, port: number) => void): void;
  forceShutdown(): void;
}

interface Grpc {
  Server: { new (options: object): GrpcServer; prototype: GrpcServer };
  ServerCredentials: { createInsecure(): unknown };
}

const sdk = createRequire(require.resolve("@pulumi/pulumi"));

/** For each resource the SDK sends the engine three debug lines, and records a stack trace for each of its promises. */
export function skipDebugging(): void {
  (sdk("./log") as { debug: unknown }).debug = (): Promise<void> => Promise.resolve();
  (sdk("./runtime/debuggable") as { debuggablePromise: unknown }).debuggablePromise = <T>(promise: T): T => promise;
}

export interface InlineHost {
  /** The engine's flags for running the program here, in place of a language host. */
  flags: string[];
  /** Loads the SDK, which is best done while the engine is starting. */
  warmUp: () => void;
  close(): void;
}

export const HOST_METHODS = ["run", "getPluginInfo", "getRequiredPlugins"];

/** What the Automation API does for an inline program, without its further calls to `pulumi`. */
export async function serveProgram(program: () => Promise<unknown>): Promise<InlineHost> {
  const grpc = sdk("@grpc/grpc-js") as Grpc;
  const { LanguageRuntimeService } = sdk("./proto/language_grpc_pb") as { LanguageRuntimeService: unknown };
  let host: Record<string, Handler> | undefined;
  const loadHost = (): Record<string, Handler> => {
    deferRareModules();
    sdk("./index");
    skipDebugging();
    const { LanguageServer } = sdk("./automation/server") as {
      LanguageServer: new (run: unknown) => Record<string, Handler>;
    };
    return (host ??= new LanguageServer(program));
  };

  const server = new grpc.Server({ "grpc.max_receive_message_length": -1 });
  const forward = (method: string): [string, Handler] => [method, (call, reply) => loadHost()[method]!(call, reply)];
  server.addService(LanguageRuntimeService, Object.fromEntries(HOST_METHODS.map(forward)));
  const port = await new Promise<number>((resolve, reject) => {
    server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, bound) =>
      error ? reject(error) : resolve(bound),
    );
  });
  return {
    flags: [`--client=127.0.0.1:${port}`, "--exec-kind=auto.inline"],
    warmUp: loadHost,
    close: () => server.forceShutdown(),
  };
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
