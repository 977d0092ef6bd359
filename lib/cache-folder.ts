import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Env } from "./process";

/** Where muster keeps what it can make again. */
export function cacheFolder(env: Env = process.env): string {
  return resolve(env.MUSTER_CACHE_DIR || join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "muster"));
}
