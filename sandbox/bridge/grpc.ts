import { createRequire } from "node:module";
import type { Server, ServerUnaryCall, sendUnaryData } from "@grpc/grpc-js";

/** The copy that Pulumi's SDK uses. */
export const grpc = createRequire(require.resolve("@pulumi/pulumi"))("@grpc/grpc-js") as typeof import("@grpc/grpc-js");

export const CHANNEL_OPTIONS = { "grpc.max_receive_message_length": -1, "grpc.enable_http_proxy": 0 };

/** Messages are bytes, so that one which is only passed on is never parsed. */
export type Handler = (request: Buffer, signal: AbortSignal) => Promise<Uint8Array> | Uint8Array;

export const asBytes = (message: Uint8Array): Buffer => Buffer.from(message.buffer, message.byteOffset, message.length);

/** Serves methods, by their paths, on a free loopback port. Any other method is answered as unimplemented. */
export async function serve(handlers: Record<string, Handler>): Promise<{ server: Server; port: number }> {
  const server = new grpc.Server(CHANNEL_OPTIONS);
  for (const [path, handle] of Object.entries(handlers)) {
    const answer = (call: ServerUnaryCall<Buffer, Uint8Array>, reply: sendUnaryData<Uint8Array>): void => {
      const cancelled = new AbortController();
      call.on("cancelled", () => cancelled.abort());
      Promise.resolve()
        .then(() => handle(call.request, cancelled.signal))
        .then((response) => reply(null, response), reply);
    };
    server.register(path, answer, asBytes, asBytes, "unary");
  }
  const port = await new Promise<number>((resolve, reject) => {
    const credentials = grpc.ServerCredentials.createInsecure();
    server.bindAsync("127.0.0.1:0", credentials, (error, bound) => (error ? reject(error) : resolve(bound)));
  });
  return { server, port };
}
