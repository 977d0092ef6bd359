import { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

const PAUSE_MS = 2000;
/** Enough of a log's end to find the same place in a later log whose start the cloud has dropped. */
const OVERLAP = 400;

/** A console that shows a VM's log and what is added to it. What is typed goes nowhere. */
export async function followLog(readLog: () => Promise<string>, signal: AbortSignal): Promise<Duplex> {
  let shown = await readLog();
  const stream = new Duplex({ read: () => undefined, write: (_chunk, _encoding, done) => done() });
  stream.push(`This is the console's log, which takes no input.\r\n${withReturns(shown)}`);
  const follow = async (): Promise<void> => {
    for (;;) {
      await sleep(PAUSE_MS, undefined, { signal, ref: false });
      if (stream.destroyed) return;
      const log = await readLog();
      const added = addedTo(shown, log);
      if (added) stream.push(withReturns(added));
      shown = log || shown;
    }
  };
  follow().catch(() => stream.destroy());
  return stream;
}

export function addedTo(earlier: string, log: string): string {
  if (log.startsWith(earlier)) return log.slice(earlier.length);
  const end = earlier.slice(-OVERLAP);
  const at = log.lastIndexOf(end);
  return at < 0 ? log : log.slice(at + end.length);
}

/** A terminal in raw mode does not go back to the line's start by itself. */
function withReturns(text: string): string {
  return text.replace(/\r?\n/g, "\r\n");
}
