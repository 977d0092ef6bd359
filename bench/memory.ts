import { readdirSync, readFileSync } from "node:fs";

export const SAMPLE_MS = 100;

/** Samples the summed RSS of a process and its descendants. The result ends that, and gives the peak in bytes. */
export function watchMemory(root: number): () => number {
  // By parentage, since children may have process groups of their own. An orphan stays a member.
  const tree = new Set([String(root)]);
  const seen = new Set<string>();
  let peak = 0;
  const timer = setInterval(() => {
    const fresh = readdirSync("/proc").filter((name) => /^\d+$/.test(name) && !seen.has(name));
    const parents = new Map(fresh.map((pid) => [pid, statusField(pid, "PPid")]));
    for (const pid of fresh) seen.add(pid);
    for (const member of tree) for (const [pid, parent] of parents) if (parent === Number(member)) tree.add(pid);
    const kibibytes = [...tree].reduce((sum, pid) => sum + statusField(pid, "VmRSS"), 0);
    peak = Math.max(peak, kibibytes * 1024);
  }, SAMPLE_MS);
  return () => {
    clearInterval(timer);
    return peak;
  };
}

/** 0 for a process that has ended. */
function statusField(pid: string, name: string): number {
  try {
    return Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0);
  } catch {
    return 0;
  }
}
