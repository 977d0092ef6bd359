import { readFileSync } from "node:fs";
import type { RequestOptions } from "node:https";
import { messageOf, MusterError } from "../errors";
import { capture } from "../process";
import type { KubeContext, User } from "./kubeconfig";

interface ExecStatus {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
}

export type Credentials = Pick<RequestOptions, "ca" | "cert" | "key" | "servername" | "rejectUnauthorized"> & {
  headers: Record<string, string | string[]>;
};

/** The TLS settings and headers of a context. Call again after a 401: token files and plugins hand out new ones. */
export async function loadCredentials({ cluster, user }: KubeContext): Promise<Credentials> {
  const issued = user.exec ? await runPlugin(user.exec) : {};
  const token =
    issued.token ??
    read(undefined, user.tokenFile)?.trim() ??
    user.token ??
    user["auth-provider"]?.config?.["id-token"];
  return {
    ca: read(cluster["certificate-authority-data"], cluster["certificate-authority"]),
    cert: issued.clientCertificateData ?? read(user["client-certificate-data"], user["client-certificate"]),
    key: issued.clientKeyData ?? read(user["client-key-data"], user["client-key"]),
    rejectUnauthorized: !cluster["insecure-skip-tls-verify"],
    ...(cluster["tls-server-name"] && { servername: cluster["tls-server-name"] }),
    headers: {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(user.as && { "impersonate-user": user.as, "impersonate-group": user["as-groups"] ?? [] }),
    },
  };
}

function read(base64: string | undefined, path: string | undefined): string | undefined {
  if (base64) return Buffer.from(base64, "base64").toString();
  try {
    return path ? readFileSync(path, "utf8") : undefined;
  } catch (error) {
    throw new MusterError(`Cannot read a file that the kubeconfig names: ${messageOf(error)}`);
  }
}

async function runPlugin({ apiVersion, command, args, env }: NonNullable<User["exec"]>): Promise<ExecStatus> {
  const request = JSON.stringify({ apiVersion, kind: "ExecCredential", spec: { interactive: false } });
  const extra = Object.fromEntries((env ?? []).map(({ name, value }) => [name, value]));
  const failed = (why: string): never => {
    throw new MusterError(`The kubeconfig's login command "${command}" failed: ${why}`);
  };
  const reply = await capture(command, args ?? [], {
    env: { ...process.env, ...extra, KUBERNETES_EXEC_INFO: request },
  }).catch((error) => failed(messageOf(error)));
  try {
    return (JSON.parse(reply) as { status?: ExecStatus }).status ?? {};
  } catch {
    return failed("it did not print JSON");
  }
}
