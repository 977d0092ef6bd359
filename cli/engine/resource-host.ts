import { once } from "node:events";
import { connect, createServer, type AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream";
import { start, type Env, type StartOptions } from "../../lib/process";
import { attachResourceHost, RESOURCE_HOST } from "./internals";

export interface ResourceHost {
  /** What the engine must have in its environment. */
  env: Promise<Env>;
  /** What it said, if it has ended by itself. */
  crash(): string | undefined;
  stop(): Promise<void>;
}

/** Starts the process that runs muster's own resources. `onLine` gets what they print. */
export function startResourceHost(options: StartOptions, onLine: (line: string) => void): ResourceHost {
  const host = start(process.execPath, RESOURCE_HOST, options);
  const lines = createInterface({ input: host.child.stdout });
  const hostPort = new Promise<number>((resolve) => {
    lines.once("line", (port) => {
      lines.on("line", onLine);
      resolve(Number(port));
    });
  });
  // The engine gets a port at once, so that the two can start side by side.
  const relay = createServer({ noDelay: true }, (engine) => {
    engine.on("error", () => undefined);
    void hostPort.then((port) =>
      pipeline(engine, connect({ port, host: "127.0.0.1", noDelay: true }), engine, () => undefined),
    );
  });
  void host.ended.finally(() => relay.close());
  return {
    env: once(relay.listen(0, "127.0.0.1"), "listening").then(() =>
      attachResourceHost((relay.address() as AddressInfo).port),
    ),
    crash: () => (host.child.exitCode === null ? undefined : host.errorTail()),
    stop: () => host.stop(),
  };
}
