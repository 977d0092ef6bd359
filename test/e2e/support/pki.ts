import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../../support/files";

export interface Pair {
  cert: string;
  key: string;
  certPath: string;
  keyPath: string;
}

export const AUTHORITY = ["basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign"];

/** A certificate from openssl with these extensions. Without an issuer it signs itself. */
export function issue(name: string, extensions: string[], issuer?: Pair): Pair {
  const folder = scratchFolder();
  const [certPath, keyPath, config] = [join(folder, "crt"), join(folder, "key"), join(folder, "config")];
  writeFileSync(config, "[req]\ndistinguished_name=name\n[name]\n");
  const args = [
    ...["req", "-x509", "-config", config, "-days", "2", "-subj", `/CN=${name}`, "-out", certPath],
    ...["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", keyPath],
    ...extensions.flatMap((extension) => ["-addext", extension]),
    ...(issuer ? ["-CA", issuer.certPath, "-CAkey", issuer.keyPath] : []),
  ];
  execFileSync("openssl", args, { stdio: "pipe" });
  return { cert: readFileSync(certPath, "utf8"), key: readFileSync(keyPath, "utf8"), certPath, keyPath };
}
