import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { messageOf, MusterError } from "../../../../lib/errors";
import type { Env } from "../../../../lib/process";
import { certificatesIn, systemRoots } from "../../../../lib/trust";
import { webRequest, type WebRequest } from "../../../../lib/web-request";
import { findLogin, type RegistryLogin } from "./credentials";
import { DOCKER_HUB, isDigest, type Reference } from "./reference";

const MANIFEST_TYPES = [
  "oci.image.index.v1",
  "oci.image.manifest.v1",
  "docker.distribution.manifest.list.v2",
  "docker.distribution.manifest.v2",
].map((type) => `application/vnd.${type}+json`);
const MAX_JSON_BYTES = 4 * 1024 * 1024;
const ANSWER_SECONDS = 30;

/** A registry's refusal, which no further try would change. Any other error may pass. */
export class Refusal extends MusterError {}

/** Reads one repository of a registry. Each message is the rest of a sentence about the image. */
export class Registry {
  private origin?: string;
  private authorization?: string;
  private login?: RegistryLogin;
  private readonly troubles = new Set<string>();
  private readonly ca: string[] | undefined;

  constructor(
    private readonly image: Reference,
    private readonly env: Env,
  ) {
    const own = certificatesFor(image.registry, env);
    this.ca = own.length > 0 ? [...systemRoots(env), ...own] : undefined;
  }

  /** A manifest or a small blob, with its digest. What is asked for by a digest is held against that. */
  async json<T>(kind: "manifests" | "blobs", version: string): Promise<{ content: T; digest: string }> {
    const body = await bodyOf(await this.get(`${kind}/${version}`, { accept: MANIFEST_TYPES.join(", ") }));
    const digest = `sha256:${createHash("sha256").update(body).digest("hex")}`;
    if (isDigest(version) && digest !== version) throw damaged(version, digest);
    return { content: this.parse<T>(body), digest };
  }

  blob(digest: string, signal: AbortSignal): Promise<IncomingMessage> {
    return this.get(`blobs/${digest}`, { signal });
  }

  private async get(path: string, request: Partial<WebRequest>): Promise<IncomingMessage> {
    const url = `${(this.origin ??= await this.findOrigin())}/v2/${this.image.repository}/${path}`;
    let response = await this.send(url, { ...request, authorization: this.authorization });
    // A token may also have run out since the last request.
    if (response.statusCode === 401) {
      response.destroy();
      this.authorization = await this.answer(response.headers["www-authenticate"] ?? "");
      response = await this.send(url, { ...request, authorization: this.authorization });
    }
    return this.accepted(response);
  }

  private send(url: string, request: Partial<WebRequest> = {}): Promise<IncomingMessage> {
    return webRequest(url, { env: this.env, ca: this.ca, timeoutSeconds: ANSWER_SECONDS, ...request });
  }

  /** As for Docker, a registry on this machine may speak plain HTTP. */
  private async findOrigin(): Promise<string> {
    const { registry } = this.image;
    const secure = `https://${registry === DOCKER_HUB ? "registry-1.docker.io" : registry}`;
    if (!/^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/.test(registry)) return secure;
    const probe = (origin: string): Promise<string> =>
      this.send(`${origin}/v2/`).then((response) => (response.destroy(), origin));
    return probe(secure).catch((error: Error) => {
      if (/certificate/i.test(error.message)) throw error;
      return probe(`http://${registry}`);
    });
  }

  /** The Authorization header that a challenge asks for. */
  private async answer(challenge: string): Promise<string | undefined> {
    const login = (this.login ??= findLogin(this.image, this.env, (trouble) => this.troubles.add(trouble)));
    const basic = login && `Basic ${Buffer.from(`${login.username}:${login.password}`).toString("base64")}`;
    const parameter = (name: string): string | undefined =>
      new RegExp(`\\b${name}=(?:"([^"]*)"|([^\\s,]*))`, "i").exec(challenge)?.slice(1).join("");
    const realm = parameter("realm") ?? "";
    if (!/\bBearer\b/i.test(challenge) || !URL.canParse(realm)) return basic;

    const url = new URL(realm);
    if (url.protocol !== "https:" && this.origin!.startsWith("https:"))
      throw new Refusal(`${this.image.registry} asks for the login at ${url.origin}, which is not encrypted`);
    const service = parameter("service");
    const query = { ...(service && { service }), scope: `repository:${this.image.repository}:pull` };
    const form = login?.identityToken
      ? { ...query, grant_type: "refresh_token", refresh_token: login.identityToken, client_id: "muster" }
      : undefined;
    if (!form) for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
    const response = this.accepted(await this.send(url.href, form ? { form } : { authorization: basic }));
    const { token, access_token } = this.parse<{ token?: string; access_token?: string }>(await bodyOf(response));
    return `Bearer ${token || access_token}`;
  }

  private accepted(response: IncomingMessage): IncomingMessage {
    const [{ statusCode = 0 }, { registry }] = [response, this.image];
    if (statusCode === 200) return response;
    response.destroy();
    const said = `${registry} answered ${statusCode}`;
    if (statusCode >= 500 || [408, 429].includes(statusCode)) throw new Error(said);
    if (statusCode === 404) throw new Refusal(`${registry} does not have it. Check its name and its tag`);
    if (![401, 403].includes(statusCode)) throw new Refusal(said);
    const given = this.login ? `to the login from ${this.login.source}` : "and muster has no login for it";
    const troubles = this.troubles.size > 0 ? ` (${[...this.troubles].join(", ")})` : "";
    throw new Refusal(`${said} ${given}${troubles}. Check the image's name, or run docker login ${registry}`);
  }

  private parse<T>(body: Buffer): T {
    try {
      return Object(JSON.parse(body.toString())) as T;
    } catch {
      throw new Refusal(`${this.image.registry} does not answer as a registry does`);
    }
  }
}

export function damaged(expected: string, actual: string): Refusal {
  return new Refusal(`what arrived has the digest ${actual}, not ${expected}`);
}

async function bodyOf(response: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > MAX_JSON_BYTES) throw new Refusal("its manifest is larger than 4 MiB");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** The CAs that Podman and Docker trust for this registry alone. */
function certificatesFor(registry: string, env: Env): string[] {
  const roots = [join(env.HOME || homedir(), ".config", "containers"), "/etc/containers", "/etc/docker"];
  const folders = roots.map((root) => join(root, "certs.d", registry)).filter(existsSync);
  try {
    const files = folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)));
    return files.filter((file) => file.endsWith(".crt")).flatMap((file) => certificatesIn(readFileSync(file, "utf8")));
  } catch (error) {
    throw new Refusal(`the certificates for ${registry} cannot be read: ${messageOf(error)}`);
  }
}
