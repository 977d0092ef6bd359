import { randomBytes } from "node:crypto";
import { existsSync, linkSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { MusterError } from "../../lib/errors";
import { writeByRename } from "../../lib/files";
import { ignoreInGit } from "../files/disk";
import { createFolder } from "./backend";
import { PASSPHRASE_HELP } from "./errors";
import type { Stack } from "./stack";

/**
 * Gives a stack its passphrase: the user's, else the one in the state's folder. One is made up only for a stack that has
 * no secrets yet, only with `create`, and never for a read-only stack.
 */
export async function choosePassphrase(stack: Stack, isEncrypted: boolean, create: boolean): Promise<void> {
  const { env, backend, options } = stack;
  const file = join(backend.stateFolder, "passphrase");
  const hasOwn = env.PULUMI_CONFIG_PASSPHRASE !== undefined || Boolean(env.PULUMI_CONFIG_PASSPHRASE_FILE);
  // The stack may have been made while the user's was not set.
  if (hasOwn && (!isEncrypted || !existsSync(file) || (await stack.canDecrypt()))) return;
  if (!existsSync(file)) {
    if (isEncrypted)
      throw new MusterError(
        `The stack ${stack.name} has a passphrase, and there is none in ${file}.\n${PASSPHRASE_HELP}`,
      );
    if (!create || options.readOnly) return;
    createPassphrase(backend.stateFolder, file);
  }
  if (!options.readOnly) ignoreInGit(backend.stateFolder, ["/passphrase", "/passphrase.*~"]);
  env.PULUMI_CONFIG_PASSPHRASE = readFileSync(file, "utf8").trim();
}

function createPassphrase(folder: string, file: string): void {
  createFolder(folder);
  const draft = `${file}.${process.pid}.new~`;
  writeByRename(draft, `${randomBytes(32).toString("base64url")}\n`, 0o600);
  try {
    // Unlike a rename, a link fails when another run got there first.
    linkSync(draft, file);
  } catch (error) {
    if (!existsSync(file)) throw error;
  } finally {
    rmSync(draft);
  }
}
