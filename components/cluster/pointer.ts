import { X509Certificate } from "node:crypto";

/** What a machine needs to fetch its Ignition config. */
export interface FetchOptions {
  /** The CAs to trust. Each entry is one certificate, as PEM. */
  certificates: string[];
  proxy?: { httpProxy?: string; httpsProxy?: string; noProxy?: string[] };
}

/** A small Ignition config that points at one that is too large for the cloud to hand to a machine. */
export function pointerConfig(source: string, sha512: string, { certificates, proxy }: FetchOptions): string {
  const certificateAuthorities = certificates.map((pem) => ({
    source: `data:text/plain;charset=utf-8;base64,${Buffer.from(pem).toString("base64")}`,
  }));
  return JSON.stringify({
    ignition: {
      version: "3.2.0",
      config: { replace: { source, verification: { hash: `sha512-${sha512}` } } },
      ...(certificates.length > 0 && { security: { tls: { certificateAuthorities } } }),
      proxy,
    },
  });
}

/** Returns a bundle's certificates without repeats, which Ignition refuses, or a text that says what is wrong. */
export function readCertificates(bundle: string): string[] | string {
  const blocks = bundle.match(/-----BEGIN [^-]+-----[^]*?(-----END [^-]+-----|$)/g) ?? [];
  if (blocks.length === 0) return "holds no certificate; it must be PEM, with -----BEGIN CERTIFICATE-----";
  const certificates = new Set<string>();
  for (const [i, block] of blocks.entries()) {
    try {
      certificates.add(new X509Certificate(block).toString());
    } catch {
      return `has something other than a certificate as its PEM block ${i + 1}; remove that block`;
    }
  }
  return [...certificates];
}
