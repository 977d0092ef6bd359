import { once } from "node:events";
import { connect, createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream";
import { PACKAGE_ROOT } from "../../lib/files";
import { start, type Env, type StartOptions } from "../../lib/process";
import { attachResourceHost } from "./internals";

const HOST_MAIN = join(PACKAGE_ROOT, "dist", "cli", "engine", "host-main.js");

export interface ResourceHost {
  /** What the engine must have in its environment. */
  env: Promise<Env>;
  /** Passes on each line that a resource prints. */
  onLine(listener: (line: string) => void): void;
  /** The end of its stderr, if it has ended by itself. */
  crash(): string | undefined;
  stop(): Promise<void>;
}

/** Starts the process that runs muster's own resources, and has it load the code of these types. */
export function startResourceHost(options: StartOptions, preload: string[]): ResourceHost {
  const host = start(process.execPath, [HOST_MAIN, ...preload], options);
  const lines = createInterface({ input: host.child.stdout });
  const hostPort = once(lines, "line").then(([port]) => Number(port));
  // The engine gets the port of this relay at once, so that it and the host can start side by side.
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
    onLine: (listener) => void hostPort.then(() => lines.on("line", listener)),
    crash: () => (host.child.exitCode === null ? undefined : host.errorTail()),
    stop: () => host.stop(),
  };
}
