import { MusterError } from "../errors";
import type { Env } from "../process";
import { bundlesToTry, expectingName, systemRoots, trusting, type TlsOptions } from "../trust";
import type { Issued } from "./exec-plugin";
import type { Cluster, KubeContext, User } from "./kubeconfig";
import { loginOf } from "./login";
import { readAuthorities, readData } from "./named-data";
import type { Expiring } from "./renewable";
import { serverOf } from "./server-url";

type Headers = Record<string, string | string[]>;

export interface Credentials extends Expiring {
  /** At least one. The next is worth a try when the server's certificate has a signature that does not match. */
  tls: TlsOptions[];
  headers: Headers;
  token?: string;
  /** Call it after a 401, so that the next credentials come from a new login. */
  discard(): void;
}

/** How soon a token or a certificate that was replaced in its file is noticed, if the old one is not refused. */
const REREAD_MS = 60_000;

/** The TLS settings and headers of a context. The `earlier` token serves while a token file is being replaced. */
export async function loadCredentials(
  context: KubeContext,
  env: Env = process.env,
  earlier?: Credentials,
): Promise<Credentials> {
  const { cluster, user } = context;
  const login = loginOf(context, env);
  const issued = await login?.get();
  const written = writtenIn(user.tokenFile && earlier ? { ...user, token: earlier.token } : user);
  const { token, cert, key } = { ...written, ...issued };
  const basic = serverOf(cluster).login || (user.username && `${user.username}:${user.password ?? ""}`);
  const authorization = basic ? `Basic ${Buffer.from(basic).toString("base64")}` : token && `Bearer ${token}`;
  return {
    tls: tlsOf(cluster, { cert, key }, env),
    headers: encoded({ ...(authorization && { authorization }), ...impersonationHeaders(user) }),
    token,
    expiresAt: Math.min(issued?.expiresAt ?? Infinity, Date.now() + REREAD_MS),
    discard: () => issued && login?.discard(issued),
  };
}

function writtenIn(user: User): Issued {
  const cert = readData(user["client-certificate-data"], user["client-certificate"]);
  return { token: tokenOf(user), cert, key: cert && readData(user["client-key-data"], user["client-key"]) };
}

/** The file wins, and the token beside it stands in while the file is missing or empty. */
function tokenOf({ token, tokenFile }: User): string | undefined {
  try {
    const stored = readData(undefined, tokenFile)?.trim();
    if (stored === "") throw new MusterError(`The kubeconfig's tokenFile ${tokenFile} is empty.`);
    return stored ?? token;
  } catch (error) {
    if (token) return token;
    throw error;
  }
}

function tlsOf(cluster: Cluster, { cert, key }: Issued, env: Env): TlsOptions[] {
  if (serverOf(cluster).url.startsWith("http:")) return [{}];
  const rejectUnauthorized = !cluster["insecure-skip-tls-verify"];
  const own = readAuthorities(cluster["certificate-authority-data"], cluster["certificate-authority"]);
  const bundles = own ? bundlesToTry(own) : [rejectUnauthorized ? systemRoots({ ...process.env, ...env }) : []];
  const checks = { rejectUnauthorized, ...expectingName(cluster["tls-server-name"]) };
  try {
    return bundles.map((ca) => ({ secureContext: trusting(ca, cert, key), ...checks }));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new MusterError(
      `The kubeconfig's client certificate cannot be used (${code}). It and its key must be a pair, in PEM, with no passphrase.`,
    );
  }
}

function impersonationHeaders(user: User): Headers {
  if (!user.as) return {};
  const escaped = (name: string): string =>
    name.replace(/[^\w!#$&'*+.^`|~-]/gu, (it) => Buffer.from(it).toString("hex").toUpperCase().replace(/../g, "%$&"));
  const extras = Object.entries(user["as-user-extra"] ?? {});
  return {
    "impersonate-user": user.as,
    ...(user["as-uid"] && { "impersonate-uid": user["as-uid"] }),
    "impersonate-group": user["as-groups"] ?? [],
    ...Object.fromEntries(extras.map(([name, values]) => [`impersonate-extra-${escaped(name)}`, values])),
  };
}

/** Node sends each character of a header as one byte, and the server reads UTF-8. */
function encoded(headers: Headers): Headers {
  const encode = (name: string, value: string): string => {
    if (!/[^\P{Cc}\t]/u.test(value)) return Buffer.from(value).toString("latin1");
    const what = name === "authorization" ? "token" : `value for ${name}`;
    throw new MusterError(`The kubeconfig's ${what} has a line break or another control character in it. Remove that.`);
  };
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [
      name,
      Array.isArray(value) ? value.map((it) => encode(name, it)) : encode(name, value),
    ]),
  );
}
