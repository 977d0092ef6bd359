import { randomBytes } from "node:crypto";
import { linkSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { deriveKeyPair } from "../../lib/ssh-keys";
import { writeByRename } from "../../lib/files";
import { readDocument } from "../../stacks/document";
import { isKubesprayFile } from "../../stacks/fleet/kubespray";
import { roleKeyPath } from "../../stacks/fleet/kubespray-role";
import { isTaken, makeFolder } from "../files/disk";
import { say } from "../progress";

/** Kubespray's role makes a key at ANSIBLE_PRIVATE_KEY_FILE when there is none, and later steps rely on it. */
export function createRoleKey(specPath: string): boolean {
  const path = roleKeyPath(process.env);
  if (!path || isTaken(path) || !isKubesprayFile(readDocument(specPath))) return false;
  const { privateKey, publicKey } = deriveKeyPair(randomBytes(32).toString("base64"), "login");
  makeFolder(dirname(path));
  // If another run got there first, its key serves both.
  if (createFile(path, privateKey, 0o600) && !createFile(`${path}.pub`, `${publicKey}\n`, 0o644)) {
    say(`${path}.pub is left as it is, and does not match the new key. Move it away before ssh uses ${path}.`);
  }
  return true;
}

/** Writes a whole file, unless there is one. Unlike a rename, a link never replaces. */
function createFile(path: string, text: string, mode: number): boolean {
  const draft = `${path}.${process.pid}.new~`;
  writeByRename(draft, text, mode);
  try {
    linkSync(draft, path);
    return true;
  } catch (error) {
    if (isTaken(path)) return false;
    throw error;
  } finally {
    rmSync(draft);
  }
}
