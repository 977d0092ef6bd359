import { once } from "node:events";
import { createServer, type AddressInfo, type Socket } from "node:net";
import { grpcServer, type Service } from "./internals";

/** A port of this process at which the engine finds the program, muster's resources, or both. */
export interface InlineHost {
  port: number;
  /** Loads the code behind the port. The engine can start first, since its connections wait for this. */
  serve(services: Service[]): void;
  close(): void;
}

export async function openInlineHost(): Promise<InlineHost> {
  const connections = new Set<Socket>();
  const server = createServer({ noDelay: true }, (connection) => connections.add(connection));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    serve(services) {
      const inject = grpcServer(services);
      connections.forEach((connection) => inject(connection));
      server.on("connection", inject);
    },
    close() {
      server.close();
      for (const connection of connections) connection.destroy();
    },
  };
}
