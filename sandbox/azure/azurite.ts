import { MusterError } from "../../lib/errors";
import { poll } from "../../lib/poll";
import { start } from "../../lib/process";

export interface Azurite {
  origin: string;
  stop(): Promise<void>;
}

/** Microsoft's emulator of the blob service, with one account and its data in memory. Without `tlsFiles`, plain http. */
export async function startAzurite(
  account: { name: string; key: string },
  folder: string,
  tlsFiles?: { cert: string; key: string },
): Promise<Azurite> {
  const flags = [
    "--blobHost",
    "127.0.0.1",
    "--blobPort",
    "0",
    "--inMemoryPersistence",
    "--disableTelemetry",
    "--silent",
  ];
  const tlsFlags = tlsFiles ? ["--cert", tlsFiles.cert, "--key", tlsFiles.key, "--oauth", "basic"] : [];
  const env = { AZURITE_ACCOUNTS: `${account.name}:${account.key}` };
  const server = start(process.execPath, [findAzurite(), ...flags, ...tlsFlags], { cwd: folder, env });
  let [printed, hasEnded] = ["", false];
  server.child.stdout.on("data", (chunk: Buffer) => (printed += chunk.toString()));
  void server.ended.then(() => (hasEnded = true));
  const failure = (): Error => new MusterError(`The sandbox's Azurite did not start: ${server.errorTail()}`);
  const isListening = (): string | undefined => {
    if (hasEnded) throw failure();
    return /successfully listens on (\S+)\s/.exec(printed)?.[1];
  };
  try {
    return { origin: await poll(isListening, { timeoutSeconds: 120, onTimeout: failure }), stop: () => server.stop() };
  } catch (error) {
    await server.stop();
    throw error;
  }
}

function findAzurite(): string {
  try {
    return require.resolve("azurite/dist/src/blob/main.js");
  } catch {
    throw new MusterError("The sandbox's Azure needs Azurite. Run: npm install --save-dev azurite@3.35.0");
  }
}
