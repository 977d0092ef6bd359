import { X509Certificate } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { isIP } from "node:net";
import { delimiter, join } from "node:path";
import { createSecureContext, rootCertificates, type ConnectionOptions, type SecureContext } from "node:tls";
import type { Env } from "./process";

/** Whom a TLS connection trusts, and who it says it is. */
export type TlsOptions = Pick<
  ConnectionOptions,
  "secureContext" | "ca" | "cert" | "key" | "servername" | "rejectUnauthorized" | "checkServerIdentity"
>;

/** Where Linux distributions and macOS keep their roots. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const FOLDERS = ["/etc/ssl/certs", "/etc/pki/tls/certs"];

/** Each certificate of a bundle by itself, since OpenSSL would stop at the first one that it cannot read. */
export function certificatesIn(bundle: string): string[] {
  return bundle.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
}

/** The roots that a Go program trusts on this machine, and those that Node does. */
export function systemRoots(env: Env): string[] {
  const read = (path: string): string => orElse(() => readFileSync(path, "latin1"), "");
  const filesIn = (folder: string): string[] => orElse(() => readdirSync(folder), []).map((it) => join(folder, it));
  const files = [
    ...(env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : BUNDLES),
    ...(env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : FOLDERS).flatMap(filesIn),
    ...(env.NODE_EXTRA_CA_CERTS ? [env.NODE_EXTRA_CA_CERTS] : []),
  ];
  const found = [...files.map(read), ...rootCertificates].flatMap(certificatesIn);
  return [...new Map(found.map((pem) => [pem.replace(/\s/g, ""), pem])).values()];
}

function orElse<T>(read: () => T, fallback: T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

const contexts = new Map<string, SecureContext>();
const MAX_CONTEXTS = 8;

/**
 * Trusts each certificate of `ca` as Go does, whether it is a root, an intermediate or the server's own. The result is
 * kept, because reading the system's roots takes far longer than a handshake.
 */
export function trusting(ca: string[], cert?: string, key?: string): SecureContext {
  const id = [...ca, cert, key].join();
  if (contexts.size > MAX_CONTEXTS) contexts.clear();
  if (!contexts.has(id)) contexts.set(id, createSecureContext({ ca, cert, key, allowPartialTrustChain: true }));
  return contexts.get(id)!;
}

/**
 * The bundle, and then one for each CA that shares its name with others, without those. Where certificates have no key
 * identifiers, OpenSSL tries one CA of a name and Go tries all, which matters while a cluster's CA is being replaced.
 */
export function bundlesToTry(ca: string[]): string[][] {
  const names = ca.map((pem) => new X509Certificate(pem).subject);
  const alone = names.map((name, i) => ca.filter((_, other) => other === i || names[other] !== name));
  return [ca, ...alone.filter((bundle) => bundle.length < ca.length)];
}

/** Checks the server's names as Go does: never its common name. `name` replaces the host's, and may be an address. */
export function expectingName(name?: string): TlsOptions {
  return {
    // Neither an address nor a final dot is allowed in the handshake's server name.
    ...(name && { servername: isIP(name) ? "" : name.replace(/\.$/, "") }),
    checkServerIdentity(host, { raw }) {
      const [certificate, wanted] = [new X509Certificate(raw), (name || host).replace(/\.$/, "")];
      const match = isIP(wanted)
        ? certificate.checkIP(wanted)
        : certificate.checkHost(wanted, { subject: "never", partialWildcards: false });
      if (match) return undefined;
      return new Error(`its certificate is for ${certificate.subjectAltName ?? "no host"}, not for ${wanted}`);
    },
  };
}
