import { messageOf, MusterError } from "../lib/errors";
import { FULL_DISK_HELP } from "../lib/files";

/** Progress goes to stderr, so that stdout holds only results. */
export function say(line: string): void {
  process.stderr.write(`${line}\n`);
}

/** Prints an error and returns its exit status. Only muster's own bugs show a stack trace. */
export function reportError(error: unknown): number {
  const isExpected = error instanceof MusterError || typeof (error as NodeJS.ErrnoException).syscall === "string";
  say(`error: ${isExpected ? messageOf(error) : ((error as Error).stack ?? messageOf(error))}`);
  if ((error as NodeJS.ErrnoException).code === "ENOSPC") say(FULL_DISK_HELP);
  return error instanceof MusterError ? error.exitStatus : 1;
}

export interface Screen {
  isTTY?: boolean;
  columns?: number;
  rows?: number;
  write(text: string): unknown;
}

/** On a terminal, one live line for each subject. Anywhere else, one plain line for each change. */
export class Progress {
  private readonly lines = new Map<string, string>();
  private readonly isLive: boolean;
  private drawn = 0;

  constructor(
    subjects: string[] = [],
    private readonly screen: Screen = process.stderr,
    env: NodeJS.ProcessEnv = process.env,
  ) {
    this.isLive = screen.isTTY === true && !env.CI && env.TERM !== "dumb";
    for (const subject of subjects) this.lines.set(subject, "...");
  }

  update(subject: string, text: string): void {
    if (this.lines.get(subject) === text) return;
    this.lines.set(subject, text);
    if (this.isLive) this.draw();
    else this.screen.write(`[${process.uptime().toFixed(1).padStart(5)}s] ${subject} ${text}\n`);
  }

  /** A line that stays, above the live ones. */
  note(line: string): void {
    if (this.isLive) this.draw(`${line}\n`);
    else this.screen.write(`${line}\n`);
  }

  private draw(above: string = ""): void {
    const width = Math.max(...[...this.lines.keys()].map((subject) => subject.length));
    const all = [...this.lines].map(([subject, text]) => `${subject.padEnd(width)}  ${text}`);
    // The cursor cannot go back over lines that have wrapped or scrolled away.
    const room = Math.max(2, (this.screen.rows || 24) - 2);
    const shown = all.length > room ? [...all.slice(0, room - 1), `and ${all.length - room + 1} more`] : all;
    const clipped = shown.map((line) => `${line.slice(0, (this.screen.columns || 80) - 1)}\n`);
    this.screen.write(`${this.drawn ? `\x1b[${this.drawn}F\x1b[J` : ""}${above}${clipped.join("")}`);
    this.drawn = shown.length;
  }
}
