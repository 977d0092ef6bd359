import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { text } from "node:stream/consumers";
import { isatty } from "node:tty";
import { parseDocument } from "yaml";
import { messageOf, MusterError } from "../errors";
import { findOnPath } from "../files";
import { isRecord } from "../merge";
import type { Env } from "../process";
import { findAliasFault, toData } from "../yaml";
import type { Cluster, Exec } from "./kubeconfig-file";
import { readData } from "./named-data";
import type { Expiring } from "./renewable";

/** What a login gives: a token, a client certificate with its key, or both. */
export interface Issued extends Expiring {
  token?: string;
  cert?: string;
  key?: string;
}

const EXTENSION = "client.authentication.k8s.io/exec";

/** Runs a credential plugin. Its stderr is the user's to read, since it may ask for a code, and goes into no error. */
export async function runPlugin(exec: Exec, cluster: Cluster, env: Env): Promise<Issued> {
  try {
    return readReply(await run(exec, cluster, env), exec.apiVersion);
  } catch (error) {
    throw new MusterError(`The kubeconfig's login command "${exec.command}" failed: ${messageOf(error)}`);
  }
}

async function run(exec: Exec, cluster: Cluster, env: Env): Promise<string> {
  const { apiVersion, command, args = [], interactiveMode, installHint } = exec;
  const interactive = interactiveMode !== "Never" && isatty(0);
  if (interactiveMode === "Always" && !interactive)
    throw new Error("its interactiveMode is Always, and standard input is not a terminal");
  // It is looked up on the user's PATH, even if the kubeconfig gives it another.
  const program = command.includes("/") ? command : findOnPath(command, env.PATH);
  if (!program || !existsSync(program)) {
    const hint = installHint?.replace(/[^\P{Cc}\t\n]/gu, "").trim();
    throw new Error(`it is not installed${hint ? `\n${hint}` : ""}`);
  }
  const spec = { ...(exec.provideClusterInfo && { cluster: clusterInfo(cluster) }), interactive };
  const own = Object.fromEntries((exec.env ?? []).map(({ name, value = "" }) => [name, value]));
  const child = spawn(program, args, {
    env: { ...env, ...own, KUBERNETES_EXEC_INFO: JSON.stringify({ kind: "ExecCredential", apiVersion, spec }) },
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
  });
  const kill = (): void => void child.kill();
  process.once("exit", kill);
  try {
    const [reply] = await Promise.all([text(child.stdout), once(child, "exit")]);
    if (child.exitCode !== 0) throw new Error(`it ended with ${child.signalCode ?? `status ${child.exitCode}`}`);
    return reply;
  } finally {
    process.off("exit", kill);
  }
}

function clusterInfo(cluster: Cluster): object {
  const authorities = readData(cluster["certificate-authority-data"], cluster["certificate-authority"]);
  return {
    server: cluster.server,
    "tls-server-name": cluster["tls-server-name"] || undefined,
    "insecure-skip-tls-verify": cluster["insecure-skip-tls-verify"] || undefined,
    "certificate-authority-data": authorities ? Buffer.from(authorities).toString("base64") : undefined,
    "proxy-url": cluster["proxy-url"] || undefined,
    "disable-compression": cluster["disable-compression"] || undefined,
    config: cluster.extensions?.find(({ name }) => name === EXTENSION)?.extension ?? null,
  };
}

/** No error quotes the reply, since it holds the credential. kubectl takes it in YAML too. */
function readReply(printed: string, apiVersion: string): Issued {
  const document = parseDocument(printed, { logLevel: "silent", uniqueKeys: false });
  const reply = document.errors.length || findAliasFault(document) ? undefined : toData(document);
  if (!isRecord(reply)) throw new Error("it did not print JSON");
  if ((reply.apiVersion ?? apiVersion) !== apiVersion || (reply.kind ?? "ExecCredential") !== "ExecCredential")
    throw new Error(`it did not print an ExecCredential of ${apiVersion}, which is the kubeconfig's apiVersion for it`);
  const status = isRecord(reply.status) ? reply.status : {};
  const [token, cert, key, expiry] = ["token", "clientCertificateData", "clientKeyData", "expirationTimestamp"].map(
    (name) => (typeof status[name] === "string" && status[name]) || undefined,
  );
  if (!cert !== !key) throw new Error("it printed only one of a certificate and its key");
  if (!token && !cert) throw new Error("it printed neither a token nor a certificate");
  const expiresAt = expiry ? Date.parse(expiry) : undefined;
  if (Number.isNaN(expiresAt)) throw new Error("its expirationTimestamp is not a time such as 2030-01-31T12:00:00Z");
  return { token, cert, key, expiresAt };
}
