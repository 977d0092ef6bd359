import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { messageOf, MusterError } from "../errors";
import { certificatesIn } from "../trust";

/** What a kubeconfig gives either in base64 or as the path of a file. */
export function readData(base64: string | undefined, path: string | undefined): string | undefined {
  if (base64) return Buffer.from(base64, "base64").toString();
  try {
    return path ? readFileSync(path, "utf8") : undefined;
  } catch (error) {
    // The key for a path is easily mistaken for the key for data, and then the path is the credential itself.
    const isData = /\n|LS0tLS1CRUdJT|eyJ[\w-]+\.eyJ/.test(path!);
    const reason = isData
      ? "it has the data where the path belongs; use token, or the key with -data"
      : messageOf(error);
    throw new MusterError(`Cannot read a file that the kubeconfig names: ${reason}`);
  }
}

/** The certificates of a CA bundle. Undefined when there is none, and so the system's roots count. */
export function readAuthorities(base64: string | undefined, path: string | undefined): string[] | undefined {
  const bundle = readData(base64, path);
  if (!bundle) return undefined;
  const certificates = certificatesIn(bundle).filter(isCertificate);
  if (certificates.length) return certificates;
  const what = base64
    ? "The kubeconfig's certificate-authority-data"
    : `The kubeconfig's certificate authority ${path}`;
  throw new MusterError(`${what} holds no certificate. It must be PEM, with a line -----BEGIN CERTIFICATE-----.`);
}

function isCertificate(pem: string): boolean {
  try {
    return Boolean(new X509Certificate(pem));
  } catch {
    return false;
  }
}
