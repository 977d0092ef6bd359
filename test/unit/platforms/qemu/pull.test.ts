import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { pullDisk, type PullOptions } from "../../../../components/platforms/qemu/image/cache";
import { findLogin } from "../../../../components/platforms/qemu/image/credentials";
import { formatReference, parseReference } from "../../../../components/platforms/qemu/image/reference";
import { hostArch } from "../../../../components/platforms/qemu/schema";
import { scratchFolder } from "../../../support/files";
import { BASIC, bootSector, layerOf, LOGIN, serve, startRegistry, tarOf } from "../../../support/registry";

const [DISK, OTHER] = [bootSector(), bootSector([1, 2, 3])];
const FOREIGN = hostArch() === "amd64" ? "arm64" : "amd64";

function newUser(files: Record<string, object | string> = {}, extra: object = {}) {
  const home = scratchFolder();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), typeof content === "string" ? content : JSON.stringify(content), { mode: 0o755 });
  }
  const [env, said] = [{ HOME: home, MUSTER_CACHE_DIR: home, PATH: `${home}/bin`, ...extra }, [] as string[]];
  const pull = (image: string, options: Partial<PullOptions> = {}) =>
    pullDisk(parseReference(image)!, { env, graceSeconds: 0, say: (text) => said.push(text), ...options });
  const disks = () =>
    (existsSync(join(home, "images")) ? readdirSync(join(home, "images"), { recursive: true }) : []).filter((it) =>
      /disk|part/.test(String(it)),
    );
  return { env, said, pull, disks };
}
const holds = ({ file }: { file: string }, disk: Buffer) => readFileSync(file).equals(disk);

test.each([
  ["debian", "docker.io/library/debian:latest"],
  ["index.docker.io/a/b:1", "docker.io/a/b:1"],
  ["localhost/a", "localhost/a:latest"],
  ["[::1]:5000/a/b/c:v1.2", "[::1]:5000/a/b/c:v1.2"],
  [`quay.io/a/b:1@sha256:${"a".repeat(64)}`, `quay.io/a/b@sha256:${"a".repeat(64)}`],
  ...["quay.io/A/b", "quay.io/a/../b", "a b", "quay.io/a@sha256:1", "host:99999/a", ""].map((bad) => [bad, undefined]),
])("the reference %j means %s", (given, meant) => {
  const reference = parseReference(given!);
  expect(reference && formatReference(reference)).toBe(meant);
});

test("an index gives this machine's image, the one that is asked for, or one to emulate", async () => {
  const [registry, { pull }] = [await startRegistry("anonymous token"), newUser()];
  const foreign = registry.push("os:foreign", [layerOf(OTHER)], { architecture: FOREIGN });
  const own = registry.push("os:own", [layerOf(DISK)], { architecture: hostArch() });
  registry.pushIndex("os:both", [foreign, own]);
  registry.pushIndex("os:one", [foreign]);
  registry.pushIndex("os:none", [{ ...own, platform: { architecture: "s390x" } }]);
  const image = (tag: string) => `${registry.host}/os:${tag}`;
  const pulled = [
    await pull(image("both")),
    await pull(image("both"), { arch: FOREIGN }),
    await pull(image("one")),
    await pull(image("foreign")),
  ];
  expect(pulled.map(({ digest, arch }) => [digest, arch])).toEqual([
    [own.digest, hostArch()],
    ...Array(3).fill([foreign.digest, FOREIGN]),
  ]);
  expect([holds(pulled[0]!, DISK), holds(pulled[1]!, OTHER), statSync(pulled[0]!.file).mode & 0o222]).toEqual([
    true,
    true,
    0,
  ]);
  await expect(pull(image("none"))).rejects.toThrow(`it is for s390x, and not for ${hostArch()}`);
  await expect(pull(image("typo"), { graceSeconds: 3600 })).rejects.toThrow(
    "does not have it. Check its name and its tag.",
  );
});

test("the topmost disk is taken, from a layer with or without compression", async () => {
  const registry = await startRegistry();
  const layers = [
    { "disk/old": OTHER },
    { "./disk/.wh.old": Buffer.alloc(0), "./disk/new": DISK },
    { "etc/disk/x": OTHER },
  ];
  registry.push(
    "os:1",
    layers.map((files) => tarOf(files as never)),
    { compression: "" },
  );
  expect(holds(await newUser().pull(`${registry.host}/os:1`), DISK)).toBe(true);
});

test("several pulls at once download once, and the cache serves a digest, or a tag whose registry is down", async () => {
  const [registry, { pull, said }] = [await startRegistry(), newUser()];
  const { digest } = registry.push("os:1", [layerOf(DISK)]);
  let downloads = 0;
  registry.hooks.sendBlob = (blob, response) => (downloads++, response.end(blob));
  const [first] = await Promise.all([1, 2, 3].map(() => pull(`${registry.host}/os:1`)));
  expect([downloads, said.filter((it) => it.startsWith("was downloaded"))]).toEqual([1, ["was downloaded (1Mi)"]]);

  rmSync(first!.file);
  registry.push("os:1", [layerOf(OTHER)]);
  expect(holds(await pull(`${registry.host}/os@${digest}`, { arch: "amd64" }), DISK)).toBe(true);
  registry.close();
  expect(await pull(`${registry.host}/os@${digest}`, { arch: "amd64" })).toEqual(first);
  expect([await pull(`${registry.host}/os:1`), said.at(-1)]).toEqual([
    first,
    expect.stringContaining("may be out of date"),
  ]);
});

test("a download that breaks off is tried again, and clears what a killed one has left", async () => {
  const [registry, { pull, disks, env }] = [await startRegistry(), newUser()];
  const { digest } = registry.push("os:1", [layerOf(DISK)]);
  const folder = join(env.HOME, "images", digest.replace(":", "-"));
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "killed.part"), "half");
  registry.hooks.sendBlob = (blob, response) => {
    delete registry.hooks.sendBlob;
    response.write(blob.subarray(0, 100), () => response.destroy());
  };
  expect([holds(await pull(`${registry.host}/os:1`, { graceSeconds: 60 }), DISK), disks().length]).toEqual([true, 1]);
});

describe("nothing gets into the cache from", () => {
  const backed = Buffer.alloc(512);
  backed.write("QFI\xfb\0\0\0\x03\0\0\0\0\0\0\x01\0", "latin1");
  test.each([
    ["no disk", gzipSync(tarOf({ "bin/sh": DISK })), "it has no file in /disk"],
    ["two disks", gzipSync(tarOf({ "disk/a": DISK, "disk/b": DISK })), "it has 2 files in /disk"],
    ["a disk with a backing file", layerOf(backed), "has a backing file or a data file"],
    ["a compressed disk", layerOf(gzipSync(DISK)), "is compressed; unpack it with gunzip"],
    ["a cut archive", gzipSync(tarOf({ "disk/a": DISK }).subarray(0, 9000)), "ends in the middle of the disk"],
    ["no archive", Buffer.from("<html>".repeat(200)), "is damaged, or no tar archive"],
  ])("a layer with %s", async (_, layer, message) => {
    const [registry, { pull, disks }] = [await startRegistry(), newUser()];
    registry.push("os:1", [layer]);
    await expect(pull(`${registry.host}/os:1`)).rejects.toThrow(message);
    expect(disks()).toEqual([]);
  });

  test("a layer or a manifest that is not the one of its digest", async () => {
    const [registry, { pull, disks }] = [await startRegistry(), newUser()];
    const [good, other] = [registry.push("os:1", [layerOf(DISK)]), registry.push("os:2", [layerOf(OTHER)])];
    registry.manifests.set(`os ${good.digest}`, registry.manifests.get("os 2")!);
    await expect(pull(`${registry.host}/os@${good.digest}`)).rejects.toThrow(
      `has the digest ${other.digest}, not ${good.digest}`,
    );
    registry.hooks.sendBlob = (_, response) => response.end(layerOf(OTHER));
    await expect(pull(`${registry.host}/os:1`)).rejects.toThrow("what arrived has the digest");
    expect(disks()).toEqual([]);
  });
});

describe("a login", () => {
  const helper = (answer: object) => `#!/bin/sh\nread server; [ "$1" = get ] && echo '${JSON.stringify(answer)}'`;
  const files: Record<string, (host: string) => Record<string, object | string>> = {
    "Docker's file": (host) => ({ ".docker/config.json": { auths: { [`https://${host}/v2/`]: { auth: BASIC } } } }),
    "Podman's file, for the repository": (host) => ({
      ".config/containers/auth.json": {
        auths: { [host]: { auth: "d3Jvbmc6d3Jvbmc=" }, [`${host}/team`]: { auth: BASIC } },
      },
    }),
    "a helper": (host) => ({
      ".docker/config.json": { credsStore: "absent", credHelpers: { [host]: "mine" } },
      "bin/docker-credential-mine": helper({ Username: LOGIN.username, Secret: LOGIN.password }),
    }),
    "a store's refresh token": (host) => ({
      ".docker/config.json": { credsStore: "mine", auths: { [host]: {} } },
      "bin/docker-credential-mine": helper({ Username: "<token>", Secret: LOGIN.identityToken }),
    }),
  };
  test.each([...Object.keys(files).map((source) => [source, "token"] as const), ["Docker's file", "basic"] as const])(
    "from %s passes %s auth",
    async (source, auth) => {
      const registry = await startRegistry(auth);
      registry.push("team/os:1", [layerOf(DISK)]);
      expect(holds(await newUser(files[source]!(registry.host)).pull(`${registry.host}/team/os:1`), DISK)).toBe(true);
    },
  );

  test("that is missing, wrong or unreadable is named, and never shown", async () => {
    const { host } = await startRegistry("token");
    const refusal = (config: object | string) =>
      newUser({ ".docker/config.json": config })
        .pull(`${host}/os:1`)
        .catch((error) => error.message);
    expect(await refusal({ credsStore: "desktop" })).toContain(
      `muster has no login for it (docker-credential-desktop is not on PATH). Check the image's name, or run docker login ${host}.`,
    );
    expect(await refusal({ auths: { [host]: { username: "u", password: "hunter2" } } })).toMatch(
      /401 to the login from \S+config\.json\. Check/,
    );
    expect(await refusal('{"auths": hunter2')).toMatch(
      /^\S+config\.json is not valid JSON, so its registry logins cannot be read\. Mend or remove it\.$/,
    );
  });

  test("goes to its own registry alone", () => {
    const auths = { "https://index.docker.io/v1/": { auth: BASIC }, "quay.io/team": { auth: BASIC } };
    const { env } = newUser({}, { DOCKER_AUTH_CONFIG: JSON.stringify({ auths }) });
    const images = [
      "debian",
      "quay.io/team/os",
      "quay.io/team-b/os",
      "quay.io:5000/team/os",
      "docker.io.example.com/os",
    ];
    const logins = images.map((image) => findLogin(parseReference(image)!, env, () => undefined)?.password);
    expect(logins).toEqual([LOGIN.password, LOGIN.password, undefined, undefined, undefined]);
  });
});

test("a pull goes through HTTPS_PROXY", async () => {
  const proxy = await serve(() => undefined);
  const asked: string[] = [];
  proxy.server.on("connect", ({ url }, socket) => (asked.push(url!), socket.end("HTTP/1.1 403 No\r\n\r\n")));
  await expect(newUser({}, { HTTPS_PROXY: proxy.host }).pull("registry.invalid/os:1")).rejects.toThrow(
    "it answered HTTP 403",
  );
  expect(asked).toEqual(["registry.invalid:443"]);
});
