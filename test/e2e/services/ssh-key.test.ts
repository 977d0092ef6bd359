import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { planValues } from "../../../components/services/nova/nova-plan";
import { scratchFolder } from "../../support/files";

const refuse = (_path: unknown, message: string) => {
  throw new Error(message);
};

test.each([
  ["ed25519"],
  ["rsa", "-b", "2048", "-m", "PEM"],
  ["rsa", "-b", "2048", "-m", "PKCS8"],
  ["ecdsa", "-m", "PKCS8"],
])("the public key is ssh-keygen's, and the private one is mended: %j", (...type) => {
  const path = join(scratchFolder(), "key");
  execFileSync("ssh-keygen", ["-q", "-N", "", "-C", "", "-f", path, "-t", ...type]);
  const privateKey = readFileSync(path, "utf8").trim().replaceAll("\n", "\r\n");
  const { ssh } = planValues({ ingress: false, ssh: { privateKey } }, refuse).values.network as any;
  expect(ssh.public_key).toBe(readFileSync(`${path}.pub`, "utf8").trim());
  writeFileSync(path, ssh.private_key);
  expect(execFileSync("ssh-keygen", ["-y", "-f", path]).toString().trim()).toBe(ssh.public_key);
});
