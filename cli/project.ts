import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { MusterError } from "../lib/errors";
import type { Env } from "../lib/process";
import { readDocument } from "../stacks/document";
import { findBackend, type Backend } from "./engine/backend";
import { choosePassphrase } from "./engine/passphrase";
import { Stack } from "./engine/stack";
import { namesIn, textOf } from "./files/disk";
import type { StateOptions } from "./options";

/** The file that makes a folder a Pulumi project, if it is one. */
export function projectFileIn(folder: string): string | undefined {
  return ["yaml", "yml", "json"].map((ending) => join(folder, `Pulumi.${ending}`)).find(existsSync);
}

/** An existing stack that plain Pulumi drives, with its passphrase. Without a folder, it is one of the CLI's. */
export async function openProjectStack(folder: string | undefined, options: StateOptions): Promise<Stack> {
  const backend = folder === undefined ? findBackend(options) : findProjectBackend(folder, options);
  const stack = new Stack(options.stack, backend, { project: folder, readOnly: true });
  const checkpoint = await stack.read();
  if (!checkpoint) {
    throw new MusterError(
      `There is no stack${options.stack ? ` named ${options.stack}` : ""} in ${withoutLogin(backend.url)}.\n` +
        "pulumi stack ls lists the stacks. If they are kept elsewhere, set PULUMI_BACKEND_URL.",
    );
  }
  await choosePassphrase(stack, checkpoint.deployment?.secrets_providers?.type === "passphrase", false);
  return stack;
}

/** Where `pulumi` would look in this folder, except that a stack in the CLI's own state wins over a login. */
export function findProjectBackend(folder: string, options: StateOptions, env: Env = process.env): Backend {
  const usual = findBackend(options, env);
  if (env.PULUMI_BACKEND_URL || options.state !== undefined) return usual;
  const { name, backend } = readDocument(projectFileIn(folder)!).data as {
    name?: unknown;
    backend?: { url?: unknown };
  };
  const kept = namesIn(join(usual.stateFolder, ".pulumi", "stacks", String(name)));
  const isKept = kept.some((file) => file.startsWith(`${options.stack}.json`));
  const url = isKept ? undefined : backend?.url || loggedInTo(env);
  if (typeof url !== "string") return usual;
  const fromProject = url.replace(/(?<=^file:\/\/)[^/~?][^?]*/, (path) => resolve(folder, path));
  return findBackend(options, { PULUMI_BACKEND_URL: fromProject });
}

/** The backend of the last `pulumi login`. */
function loggedInTo(env: Env): unknown {
  const folder = env.PULUMI_CREDENTIALS_PATH || env.PULUMI_HOME || join(homedir(), ".pulumi");
  try {
    return (JSON.parse(textOf(join(folder, "credentials.json")) ?? "") as { current?: unknown }).current || undefined;
  } catch {
    return undefined;
  }
}

function withoutLogin(url: string): string {
  return url.replace(/(?<=:\/\/)[^/]*@/, "").replace(/\?.*/, "");
}
