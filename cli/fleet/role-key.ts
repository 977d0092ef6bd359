import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { deriveKeyPair } from "../../components/ssh-keys";
import { writeByRename } from "../../lib/files";
import { readDocument } from "../../stacks/document";
import { isKubesprayFile } from "../../stacks/fleet/kubespray";

/** Kubespray's role makes a key at ANSIBLE_PRIVATE_KEY_FILE when there is none, and later steps rely on it. */
export function createRoleKey(specPath: string): boolean {
  const path = process.env.ANSIBLE_PRIVATE_KEY_FILE;
  if (!path || existsSync(path) || !isKubesprayFile(readDocument(specPath))) return false;
  const { privateKey, publicKey } = deriveKeyPair(randomBytes(32).toString("base64"), "login");
  writeByRename(`${path}.pub`, `${publicKey}\n`);
  writeByRename(path, privateKey, 0o600);
  return true;
}
