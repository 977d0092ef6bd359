import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { Header } from "tar";

export const LOGIN = { username: "robot", password: "pass:word", identityToken: "refresh-me" };
export const BASIC = Buffer.from(`${LOGIN.username}:${LOGIN.password}`).toString("base64");

const closers: (() => void)[] = [];
afterAll(() => closers.forEach((close) => close()));

export async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => void server.close().closeAllConnections();
  closers.push(close);
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, close, server };
}

export const sha256 = (content: Buffer) => `sha256:${createHash("sha256").update(content).digest("hex")}`;

/** A raw disk whose boot sector runs this code. By default it halts, which costs no CPU. */
export function bootSector(code = [0xf4, 0xeb, 0xfd]) {
  const disk = Buffer.alloc(1024 * 1024);
  disk.set(code);
  disk.set([0x55, 0xaa], 510);
  return disk;
}

export function tarOf(files: Record<string, Buffer>) {
  const blocks = Object.entries(files).flatMap(([path, content]) => {
    const header = new Header({ path, size: content.length, type: "File", mode: 0o440 });
    header.encode();
    return [header.block!, content, Buffer.alloc(-content.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

export const layerOf = (disk: Buffer) => gzipSync(tarOf({ "disk/disk.img": disk }));

/** A registry on loopback. Like the public ones, it has blobs fetched from a store that refuses any login. */
export async function startRegistry(auth?: "basic" | "token" | "anonymous token") {
  const [blobs, manifests] = [new Map<string, Buffer>(), new Map<string, { type: string; body: Buffer }>()];
  const hooks: { sendBlob?: (blob: Buffer, response: ServerResponse) => void } = {};
  const requests: string[] = [];
  const store = await serve(({ url, headers }, response) => {
    const blob = blobs.get(url!.slice(1))!;
    if (headers.authorization) response.writeHead(400).end();
    else if (hooks.sendBlob && blob[0] !== "{".charCodeAt(0)) hooks.sendBlob(blob, response);
    else response.end(blob);
  });

  async function grant(request: IncomingMessage, query: URLSearchParams) {
    const form = request.method === "POST" ? new URLSearchParams(await text(request)) : query;
    const isKnown =
      request.headers.authorization === `Basic ${BASIC}` || form.get("refresh_token") === LOGIN.identityToken;
    return (isKnown || auth === "anonymous token") && form.get("service") === "test" ? form.get("scope") : null;
  }
  const { host, close } = await serve(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, "http://registry");
    requests.push(pathname);
    if (pathname === "/token") {
      const token = await grant(request, searchParams);
      return response.writeHead(token ? 200 : 401).end(JSON.stringify({ token }));
    }
    const [, name, kind, version] = /^\/v2\/(.+)\/(manifests|blobs)\/(.+)$/.exec(pathname) ?? [];
    const wanted = auth === "basic" ? `Basic ${BASIC}` : `Bearer repository:${name}:pull`;
    const challenge = auth === "basic" ? 'Basic realm="test"' : `Bearer realm="http://${host}/token",service="test"`;
    if (auth && request.headers.authorization !== wanted)
      return response.writeHead(401, { "www-authenticate": challenge }).end();
    if (kind === "blobs" && blobs.has(version!))
      return response.writeHead(307, { location: `http://${store.host}/${version}` }).end();
    const manifest = manifests.get(`${name} ${version}`);
    if (!manifest || !request.headers.accept?.includes(manifest.type)) return response.writeHead(404).end();
    response.writeHead(200, { "content-type": manifest.type }).end(manifest.body);
  });

  const blob = (content: Buffer, mediaType: string) => {
    blobs.set(sha256(content), content);
    return { mediaType, digest: sha256(content), size: content.length };
  };
  const publish = (image: string, mediaType: string, content: object) => {
    const body = Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType, ...content }));
    const [name, tag] = image.split(":");
    for (const version of [tag, sha256(body)]) manifests.set(`${name} ${version}`, { type: mediaType, body });
    return { mediaType, digest: sha256(body), size: body.length };
  };
  /** `image` is `name:tag`. */
  const push = (image: string, layers: Buffer[], { architecture = "amd64", compression = "+gzip" } = {}) => ({
    ...publish(image, "application/vnd.oci.image.manifest.v1+json", {
      config: blob(Buffer.from(JSON.stringify({ architecture })), "application/vnd.oci.image.config.v1+json"),
      layers: layers.map((layer) => blob(layer, `application/vnd.oci.image.layer.v1.tar${compression}`)),
    }),
    platform: { os: "linux", architecture },
  });
  const pushIndex = (image: string, entries: object[]) =>
    publish(image, "application/vnd.docker.distribution.manifest.list.v2+json", { manifests: entries });
  return { host, close, push, pushIndex, hooks, requests, manifests };
}
