import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { servePlugin } from "./plugin";
import { Providers, type Launch } from "./providers";

// Serves a plugin for each launcher that connects. Arguments: the socket's path, and moto's URL if it runs.

const [path, moto] = process.argv.slice(2);
const providers = new Providers(dirname(path!), moto);

async function attend(launcher: Socket): Promise<void> {
  const closed = new AbortController();
  launcher.on("close", () => closed.abort());
  const [line] = (await once(
    createInterface(launcher).on("error", () => undefined),
    "line",
  )) as [string];
  const warn = (message: string): unknown => launcher.write(`warning: ${message}\n`);
  launcher.write(`${await servePlugin(JSON.parse(line) as Launch, providers, closed.signal, warn)}\n`);
}

createServer((launcher) => void attend(launcher).catch(() => launcher.destroy())).listen(path, () =>
  console.log("ready"),
);
