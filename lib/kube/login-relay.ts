import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { messageOf, MusterError } from "../errors";
import type { Env } from "../process";
import type { Issued } from "./exec-plugin";
import { impersonationOf, kubeconfigPaths, selectUsable, type Selection } from "./kubeconfig";
import { loginOf } from "./login";
import type { Renewable } from "./renewable";
import { EXEC_V1 } from "./validation";

// The provider, Helm and muster's own resources run in a scratch folder and have no terminal. A login command could
// neither ask the user anything there nor find a file by a relative path, and each would log in by itself. So they are
// given a login command that fetches this process's credentials.

const USER = "muster-login-relay";
const FETCH_SCRIPT = `
const headers = { authorization: process.env.MUSTER_RELAY_KEY, asker: process.ppid };
require("http").get(process.argv[1], { headers, agent: false }, (reply) => {
  process.exitCode = reply.statusCode === 200 ? 0 : 1;
  reply.pipe(process.exitCode ? process.stderr : process.stdout);
}).on("error", () => { process.exitCode = 1; console.error("The muster command that logged in has ended."); });`;

/** The path of the kubeconfig that leads to each relay. */
const overlays = new Map<string, string>();

/** `env` for programs that are to share this process's login, for as long as it runs. */
export function withLoginRelay(env: Env): Env {
  const files = kubeconfigPaths({}, env);
  const selection = files.length > 0 ? usableOrNone(env) : undefined;
  if (!selection?.names) return env;
  const { user } = selection.context;
  // The relay's user would lack the certificate that an auth provider's user can have beside its tokens.
  const hasCertificate = user["client-certificate"] || user["client-certificate-data"];
  const login = hasCertificate ? undefined : loginOf(selection.context, env);
  if (!login) return env;
  const id = JSON.stringify([selection.names, selection.context]);
  if (!overlays.has(id)) overlays.set(id, startRelay(login, selection));
  return { ...env, KUBECONFIG: [overlays.get(id), ...files].join(delimiter) };
}

/** A spec for another platform needs no kubeconfig, and whoever does need it reports its fault. */
function usableOrNone(env: Env): Selection | undefined {
  try {
    return selectUsable({}, env);
  } catch (error) {
    if (error instanceof MusterError) return undefined;
    throw error;
  }
}

/** Returns the path of a kubeconfig that gives the context another user. It holds no credential of the cluster's. */
function startRelay(login: Renewable<Issued>, { names, context }: Selection): string {
  const folder = mkdtempSync(resolve(tmpdir(), "muster-login-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const [path, key] = [join(folder, "kubeconfig"), randomBytes(32).toString("hex")];
  const server = serve(login, key).unref();
  server.listen(0, "127.0.0.1", () => {
    const exec = {
      apiVersion: EXEC_V1,
      interactiveMode: "Never",
      command: process.execPath,
      args: ["-e", FETCH_SCRIPT, `http://127.0.0.1:${(server.address() as AddressInfo).port}`],
      env: [{ name: "MUSTER_RELAY_KEY", value: key }],
    };
    const overlay = {
      "current-context": names!.context,
      contexts: [
        { name: names!.context, context: { cluster: names!.cluster, user: USER, namespace: context.namespace } },
      ],
      users: [{ name: USER, user: { ...impersonationOf(context.user), exec } }],
    };
    writeFileSync(path, JSON.stringify(overlay), { mode: 0o600 });
  });
  return path;
}

function serve(login: Renewable<Issued>, key: string): Server {
  const given = new Map<unknown, Issued>();
  return createServer(({ headers }, response) => {
    if (headers.authorization !== key) return void response.writeHead(403).end();
    // A program asks a second time only when what it got has expired or was refused.
    const earlier = given.get(headers.asker);
    if (earlier) login.discard(earlier);
    login.get().then(
      (issued) => {
        given.set(headers.asker, issued);
        response.end(JSON.stringify(execCredential(issued)));
      },
      (error) => response.writeHead(500).end(`${messageOf(error)}\n`),
    );
  });
}

function execCredential({ token, cert, key, expiresAt }: Issued): object {
  const expirationTimestamp = expiresAt === undefined ? undefined : new Date(expiresAt).toISOString();
  const status = { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp };
  return { apiVersion: EXEC_V1, kind: "ExecCredential", status };
}
