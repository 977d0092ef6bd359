import type { Duplex } from "node:stream";
import { MusterError } from "../lib/errors";
import { findFleet } from "./fleet/find";
import { catchInterrupts, interruptedError, unlessInterrupted } from "./interrupt";
import type { FleetOptions } from "./options";
import { say } from "./progress";

const CTRL_BRACKET = 0x1d;
/** A console never ends by itself, so once the input has, this much silence counts as the end of the answer. */
const QUIET_MS = 2000;

export async function attachConsole(host: string, options: FleetOptions): Promise<number> {
  const { fleet } = await findFleet(options, { host, mayGuess: true });
  const { stdin } = process;
  const interrupt = catchInterrupts();
  const serial = await unlessInterrupted(interrupt, () => fleet.openConsole(host, interrupt));
  if (stdin.isTTY) stdin.setRawMode(true);
  const keys = stdin.isTTY ? " Press Enter for a prompt, and Ctrl+] to leave." : "";
  say(`Connected to the serial console of ${host}.${keys}`);
  const ending = await relay(serial, interrupt);
  if (stdin.isTTY) stdin.setRawMode(false);
  serial.destroy();
  say("");
  if (ending === "interrupted") throw interruptedError(interrupt);
  if (ending === "left") return 0;
  throw new MusterError(`The console of ${host} was closed: its VM has stopped, or someone else has connected to it.`);
}

function relay(serial: Duplex, interrupt: AbortSignal): Promise<"left" | "closed" | "interrupted"> {
  const { stdin, stdout } = process;
  return new Promise((resolve) => {
    let silence: NodeJS.Timeout | undefined;
    interrupt.addEventListener("abort", () => resolve("interrupted"));
    for (const event of ["end", "error", "close"]) serial.on(event, () => resolve("closed"));
    serial.on("data", (chunk: Buffer) => {
      stdout.write(chunk);
      silence?.refresh();
    });
    stdin.on("end", () => (silence = setTimeout(resolve, QUIET_MS, "left")));
    stdin.on("data", (chunk: Buffer) => {
      const escape = chunk.indexOf(CTRL_BRACKET);
      if (escape < 0) serial.write(chunk);
      else serial.write(chunk.subarray(0, escape), () => resolve("left"));
    });
  });
}
