import { spawn, type ChildProcess } from "node:child_process";
import { poll } from "../../lib/poll";

export { cleanEnv } from "./clean-env";

export interface Result {
  status: number | null;
  stdout: string;
  stderr: string;
  /** Both streams. */
  output: string;
}

const children = new Map<ChildProcess, { output: string }>();
// What a failed test has left running. After a timeout, its output is the only clue.
afterEach(() => {
  for (const [child, { output }] of children) {
    if (!child.killed) console.error(`Still running: ${child.spawnargs.join(" ")}\n${output}`);
    child.kill("SIGKILL");
  }
});

export function launch(command: string[], options: { cwd?: string; env: Record<string, string | undefined> }) {
  const child = spawn(command[0]!, command.slice(1), { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const seen = { stdout: "", stderr: "", output: "" };
  children.set(child, seen);
  child.on("exit", () => children.delete(child));
  for (const name of ["stdout", "stderr"] as const) {
    child[name].on("data", (chunk) => {
      seen[name] += chunk;
      seen.output += chunk;
    });
  }
  const result = new Promise<Result>((resolve, reject) => {
    child.on("error", reject).on("close", (status) => resolve({ status, ...seen }));
  });
  const printed = (pattern: RegExp) =>
    eventually(
      () => pattern.test(seen.output),
      () => `${pattern} in:\n${seen.output}`,
    );
  return { child, result, printed };
}

/** Fails with the program's output unless it exits with 0. */
export async function ok(running: Promise<Result>) {
  const result = await running;
  if (result.status !== 0) throw new Error(`exit status ${result.status}\n${result.output}`);
  return result;
}

export function eventually<T>(ask: () => T | Promise<T>, what = () => String(ask)) {
  return poll(ask as () => T, { timeoutSeconds: 120, onTimeout: () => new Error(`never happened: ${what()}`) });
}
