import { createRequire } from "node:module";

// The only file that uses parts of Pulumi that are not public API. The public Automation API would do the same with
// several more calls to `pulumi`, at 0.4 s each. test/unit/pulumi-internals.test.ts fails if these parts change.

type Handler = (call: unknown, reply: unknown) => void;

interface Grpc {
  Server: new (options: object) => {
    addService(service: unknown, handlers: Record<string, Handler>): void;
    bindAsync(address: string, credentials: unknown, done: (error: Error | null, port: number) => void): void;
    forceShutdown(): void;
  };
  ServerCredentials: { createInsecure(): unknown };
}

export interface InlineHost {
  /** The engine's flags for running the program here, in place of a language host. */
  flags: string[];
  /** Loads the SDK, which is best done while the engine is starting. */
  warmUp(): void;
  close(): void;
}

export const HOST_METHODS = ["run", "getPluginInfo", "getRequiredPlugins"];

export async function serveProgram(program: () => Promise<unknown>): Promise<InlineHost> {
  const sdk = createRequire(require.resolve("@pulumi/pulumi"));
  const grpc = sdk("@grpc/grpc-js") as Grpc;
  const { LanguageRuntimeService } = sdk("./proto/language_grpc_pb") as { LanguageRuntimeService: unknown };
  let host: Record<string, Handler> | undefined;
  const loadHost = (): Record<string, Handler> => {
    sdk("./index");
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
