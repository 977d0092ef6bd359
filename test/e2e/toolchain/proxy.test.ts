import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { ROOT, scratchFolder } from "../../support/files";
import { cleanEnv, launch } from "../../support/program";
import { httpProxy, proxied, serve, socksProxy } from "../support/forward-proxies";
import { AUTHORITY, issue } from "../support/pki";

const PROGRAM = "#!/bin/sh\n";
const root = issue("root", AUTHORITY);
const site = issue("site", ["subjectAltName=DNS:makers.test,IP:0.0.0.0,IP:127.0.0.1"], root);
const port = { site: 0, http: 0, https: 0, socks: 0 };

beforeAll(async () => {
  // As on GitHub, the file itself is on another host. 0.0.0.0 leads to loopback, yet is not exempt from a proxy.
  const server = createServer(site, ({ url }, response) => {
    if (url === "/sum") response.end(createHash("sha256").update(PROGRAM).digest("hex"));
    else if (url === "/stored") response.end(PROGRAM);
    else response.writeHead(302, { location: `https://0.0.0.0:${port.site}/stored` }).end();
  });
  port.site = await serve(server);
  port.http = await serve(httpProxy());
  port.https = await serve(httpProxy(site));
  port.socks = await serve(socksProxy());
});

/** In a process of its own, since the proxy and the roots come from the environment. */
async function install(env: object, way = "download({ url: `${base}/muster-test-tool`, checksumUrl: `${base}/sum` })") {
  const script = `const { download } = require("./ways"), base = "https://makers.test:${port.site}";
    const tool = { name: "tool", version: "1", programs: ["muster-test-tool"], ways: [${way}] };
    require("./install").ensureTools([tool], console.log).catch((error) => console.error(error.message));`;
  const cache = scratchFolder();
  const { output } = await launch([process.execPath, "-e", script], {
    cwd: join(ROOT, "dist", "toolchain"),
    env: { ...cleanEnv(cache), MUSTER_CACHE_DIR: cache, SSL_CERT_FILE: root.certPath, ...env },
  }).result;
  return { output, isInstalled: existsSync(join(cache, "toolchain", "bin", "muster-test-tool")) };
}

test.each([
  ["http", "http", "connect"],
  ["https", "https", "connect"],
  ["socks5", "socks", "socks"],
] as const)("a download and its redirect go through HTTPS_PROXY=%s://", async (scheme, server, how) => {
  expect(await install({ HTTPS_PROXY: `${scheme}://me:pw@127.0.0.1:${port[server]}` })).toMatchObject({
    isInstalled: true,
  });
  expect([...new Set(proxied)]).toEqual(["makers.test", "0.0.0.0"].map((it) => `${how} ${it}:${port.site} as me:pw`));
});

test("NO_PROXY is asked anew after a redirect, and NODE_EXTRA_CA_CERTS still counts", async () => {
  const roots = { SSL_CERT_FILE: undefined, NODE_EXTRA_CA_CERTS: root.certPath };
  const env = { https_proxy: `127.0.0.1:${port.http}`, no_proxy: "0.0.0.0", ...roots };
  expect(await install(env)).toMatchObject({ isInstalled: true });
  expect([...new Set(proxied)]).toEqual([`connect makers.test:${port.site}`]);
});

test("a site that is not trusted installs nothing", async () => {
  const result = await install({ HTTPS_PROXY: `127.0.0.1:${port.http}`, SSL_CERT_FILE: undefined });
  expect(result).toEqual({ isInstalled: false, output: expect.stringContaining("unable to") });
});

test("a proxy's refusal names it, and neither that nor an installer's error shows a login", async () => {
  const refused = await install({ HTTPS_PROXY: `hunter2:wrong@127.0.0.1:${port.http}` });
  const quoted = await install({}, `{ description: "x", install() { throw Error("bad http://me:hunter2@proxy:1") } }`);
  expect(refused.output).toContain(`The proxy 127.0.0.1:${port.http} wants another login`);
  expect(quoted.output).toContain("bad http://proxy:1");
  expect(refused.output + quoted.output).not.toContain("hunter2");
});
