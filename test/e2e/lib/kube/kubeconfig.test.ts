import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import type { TLSSocket } from "node:tls";
import { parse, stringify } from "yaml";
import { shellQuote } from "../../../../lib/process";
import { ROOT, scratchFolder } from "../../../support/files";
import { launch } from "../../../support/program";
import { httpProxy, proxied, serve, socksProxy } from "../../support/forward-proxies";
import { toolEnv } from "../../support/job";
import { AUTHORITY, issue } from "../../support/pki";

// Each case runs kubectl and then muster's client on the same files, and compares what the servers saw of the two.

const SECRET = "hunter2hunter2";
const NAMES = ["subjectAltName=DNS:api.test,DNS:*.wild.test,IP:127.0.0.1,IP:::1,IP:0.0.0.0,IP:127.0.0.9"];
const root = issue("root", AUTHORITY);
const middle = issue("middle", AUTHORITY, root);
const stranger = issue("stranger", AUTHORITY);
const leaf = issue("leaf", NAMES, middle);
const selfSigned = issue("self", [...NAMES, "basicConstraints=CA:FALSE", "keyUsage=digitalSignature"]);
const commonNameOnly = issue("api.test", ["basicConstraints=CA:FALSE"], root);
const NO_KEY_IDS = ["subjectKeyIdentifier=none", "authorityKeyIdentifier=none"];
const namesakes = [1, 2, 3].map(() => issue("kubernetes", [...AUTHORITY, ...NO_KEY_IDS]));
const alice = issue("alice", ["extendedKeyUsage=clientAuth"], middle);
const base64 = (data: string) => Buffer.from(data).toString("base64");
const jwt = (exp: number) => `e30.${Buffer.from(JSON.stringify({ exp })).toString("base64url")}.${SECRET}`;
const [EXPIRED, FRESH] = [jwt(1), jwt(4e9)];

let requests: Record<string, unknown>[] = [];
let refreshes: string[] = [];

const apiServer: http.RequestListener = ({ url, headersDistinct, socket }, response) => {
  const tls = socket as Partial<TLSSocket>;
  const headers = Object.entries(headersDistinct)
    .filter(([name]) => /^(authorization|impersonate-|host)/.test(name))
    .map(([name, values]) => [name, Buffer.from(values!.join("|"), "latin1").toString()]);
  const client = tls.authorized ? tls.getPeerCertificate!().subject.CN : undefined;
  requests.push({ path: url!.split("?")[0], ...Object.fromEntries(headers), client, sni: tls.servername });
  if (url!.startsWith("/quoting")) return void response.writeHead(400).end(`bad: ${headersDistinct.authorization}`);
  response.writeHead(200, { "content-type": "application/json" }).end('{"gitVersion":"v1.34.0"}');
};

/** It wants the client "in-form" to name itself in the form, and any other in the header. */
const issuer: http.RequestListener = async (request, response) => {
  const reply = (status: number, body: object) =>
    void response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  if (request.method === "GET") return reply(200, { token_endpoint: `https://${request.headers.host}/token` });
  const form = new URLSearchParams(await text(request));
  const login = form.has("client_id")
    ? `${form.get("client_id")}:${form.get("client_secret")}`
    : atob(request.headers.authorization!.slice("Basic ".length));
  if (login.startsWith("in-form") !== form.has("client_id")) return reply(401, { error: "invalid_client" });
  const spent = form.get("refresh_token");
  if (spent !== "first") return reply(400, { error: "invalid_grant", error_description: `${spent} is unknown` });
  refreshes.push(login);
  reply(200, { access_token: "a", token_type: "Bearer", id_token: FRESH, refresh_token: "second" });
};

const port: Record<string, number> = {};
beforeAll(async () => {
  const chain = { key: leaf.key, cert: leaf.cert + middle.cert };
  const asking = { requestCert: true, rejectUnauthorized: false, ca: root.cert };
  const servers = {
    chain: https.createServer({ ...chain, ...asking }, apiServer),
    leafOnly: https.createServer(leaf, apiServer),
    selfSigned: https.createServer(selfSigned, apiServer),
    commonNameOnly: https.createServer(commonNameOnly, apiServer),
    rotated: https.createServer(issue("leaf", [...NAMES, ...NO_KEY_IDS], namesakes[1]), apiServer),
    plain: http.createServer(apiServer),
    issuer: https.createServer(chain, issuer),
    http: httpProxy(),
    https: httpProxy(chain),
    socks: socksProxy(),
  };
  for (const [name, server] of Object.entries(servers)) port[name] = await serve(server);
  port.ipv6 = await serve(https.createServer(chain, apiServer), "::1");
  port.httpIpv6 = await serve(httpProxy(), "::1");
});

interface Case {
  /** Laid over a cluster that works. `{name}` in any text stands for that server's port. */
  cluster?: object;
  /** In place of a user with a token. */
  user?: object;
  /** Default: conf/config. */
  path?: string;
  /** Changes the text of the kubeconfig. */
  saved?: (yaml: string) => string | Buffer;
  files?: Record<string, string>;
  env?: Record<string, string | undefined>;
  terminal?: boolean;
}

const withPorts = (given: string) => given.replace(/\{(\w+)\}/g, (all, name) => String(port[name] ?? all));
const filled = <T>(value: T): T => JSON.parse(withPorts(JSON.stringify(value)));

function kubeconfig({ cluster, user = { token: SECRET } }: Case) {
  const working = { server: "https://127.0.0.1:{chain}", "certificate-authority-data": base64(root.cert) };
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "c",
    contexts: [{ name: "c", context: { cluster: "k", user: "u" } }],
    clusters: [{ name: "k", cluster: { ...working, ...cluster } }],
    users: [{ name: "u", user }],
  };
  return stringify(filled(config), { lineWidth: 0 });
}

const MUSTER_CLIENT = `(async () => require(${JSON.stringify(join(ROOT, "dist/lib/kube/client"))}).KubeClient.connect()
  .request("GET", "/version", { retrySeconds: 0, tolerate: [404] }))()
  .catch((error) => { console.error(error.stack || error.message); process.exitCode = 1; })`;

async function run(command: string[], given: Case) {
  const home = scratchFolder();
  const yaml = kubeconfig(given);
  const files = { [given.path ?? "conf/config"]: given.saved?.(yaml) ?? yaml, ...filled(given.files ?? {}) };
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), content, { mode: 0o700 });
  }
  // Without KUBERNETES_MASTER, a kubectl that finds no cluster would try port 8080.
  const own = { KUBECONFIG: "conf/config", KUBERNETES_MASTER: withPorts("http://127.0.0.1:{plain}/nowhere") };
  const env = { ...toolEnv(home), ...own, ...filled(given.env ?? {}) };
  [requests, refreshes] = [[], []];
  proxied.splice(0);
  const onTerminal = ["script", "-qec", command.map(shellQuote).join(" "), "/dev/null"];
  const { status, output } = await launch(given.terminal ? onTerminal : command, { cwd: home, env }).result;
  const plugin = existsSync(join(home, "asked")) ? JSON.parse(readFileSync(join(home, "asked"), "utf8")) : undefined;
  const seen = { ...requests[0], proxied: [...new Set(proxied)], plugin, refreshes };
  return { status, output, seen, home };
}

async function both(given: Case) {
  const kubectl = await run(["kubectl", "version"], given);
  return { kubectl, muster: await run([process.execPath, "-e", MUSTER_CLIENT], given) };
}

async function expectTaken(given: Case, seen: object = {}) {
  const { kubectl, muster } = await both(given);
  expect(kubectl.status && kubectl.output).toBe(0);
  expect([muster.status, muster.output]).toEqual([0, ""]);
  expect(muster.seen).toEqual(kubectl.seen);
  expect(muster.seen).toMatchObject({ path: "/version", ...filled(seen) });
  return { kubectl, muster };
}

async function expectRefused(given: Case, message: string) {
  const { kubectl, muster } = await both(given);
  expect([kubectl.status, muster.status]).toEqual([1, 1]);
  expect(muster.output).toContain(withPorts(message));
  expect(muster.output).not.toMatch(/hunter2|LS0tLS1|PRIVATE KEY|\n +at /);
}

/** With an object, what the servers must have seen. With a text, both refuse, and this is in muster's message. */
function cases(title: string, table: Record<string, [Case, (object | string)?]>) {
  describe(title, () => {
    for (const [name, [given, result]] of Object.entries(table)) {
      if (typeof result === "string") test(`both refuse ${name}`, () => expectRefused(given, result));
      else test(`both take ${name}`, async () => void (await expectTaken(given, result)));
    }
  });
}

const trust = (ca: string, server = "chain") => ({
  cluster: { server: `https://127.0.0.1:{${server}}`, "certificate-authority-data": base64(ca) },
});
const NO_CA = { "certificate-authority-data": undefined };
const BROKEN = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";

cases("authorities", {
  "the root": [{}, { authorization: `Bearer ${SECRET}` }],
  "the intermediate alone": [trust(middle.cert)],
  "the server's certificate alone": [trust(leaf.cert)],
  "the same from a server that sends no chain": [trust(leaf.cert, "leafOnly")],
  "a bundle with the intermediate that the server leaves out": [trust(root.cert + middle.cert, "leafOnly")],
  "a self-signed certificate that is no CA": [trust(selfSigned.cert, "selfSigned")],
  "a bundle with text, a key and a broken entry": [
    trust(`# ours\n${stranger.cert}${BROKEN}${stranger.key}${root.cert}`),
  ],
  "several CAs of one name": [trust(namesakes.map(({ cert }) => cert).join(""), "rotated")],
  "a file beside the kubeconfig, with CRLF": [
    {
      cluster: { ...NO_CA, "certificate-authority": "ca.pem" },
      files: { "conf/ca.pem": root.cert.replaceAll("\n", "\r\n") },
    },
  ],
  SSL_CERT_FILE: [{ cluster: NO_CA, env: { SSL_CERT_FILE: middle.certPath } }],
  SSL_CERT_DIR: [{ cluster: NO_CA, files: { "roots/any-name": root.cert }, env: { SSL_CERT_DIR: "absent:roots" } }],
  "insecure-skip-tls-verify": [
    { cluster: { ...NO_CA, "insecure-skip-tls-verify": true, "tls-server-name": "x.test" } },
  ],
  "another CA, whatever the system trusts": [
    { ...trust(stranger.cert), env: { SSL_CERT_FILE: root.certPath } },
    "unable to get local issuer certificate",
  ],
  "a CA that the system does not have": [{ cluster: NO_CA }, "unable to get local issuer certificate"],
  "CAs that have only the name of the right one": [
    trust(namesakes[0]!.cert + namesakes[2]!.cert, "rotated"),
    "certificate signature failure",
  ],
  "a chain with a gap": [trust(root.cert, "leafOnly"), "unable to get local issuer certificate"],
  "data that holds no certificate": [trust(BROKEN), "certificate-authority-data holds no certificate"],
  "a missing file": [{ cluster: { ...NO_CA, "certificate-authority": "ca.pem" } }, "conf/ca.pem"],
  "a file and data": [{ cluster: { "certificate-authority": root.certPath } }, "cannot be used together"],
  "a CA that is not to be checked": [
    { cluster: { "insecure-skip-tls-verify": true } },
    "conf/config:14: clusters[0].cluster.insecure-skip-tls-verify: cannot be used together",
  ],
});

const at = (server: string, rest: object = {}) => ({ cluster: { server, ...rest } });

cases("servers", {
  "tls-server-name": [{ cluster: { "tls-server-name": "a.wild.test" } }, { sni: "a.wild.test" }],
  "an address as tls-server-name": [{ cluster: { "tls-server-name": "127.0.0.9" } }, { sni: false }],
  IPv6: [at("https://[::1]:{ipv6}"), { host: "[::1]:{ipv6}" }],
  "a path prefix": [at("https://127.0.0.1:{chain}/k8s/clusters/c-1/"), { path: "/k8s/clusters/c-1/version" }],
  "a query and doubled slashes": [at("HTTPS://127.0.0.1:{chain}//a//?b=c#d"), { path: "/a/version" }],
  "plain HTTP, and send no token": [at("http://127.0.0.1:{plain}")],
  "no scheme as plain HTTP": [at("127.0.0.1:{plain}")],
  "a login in the URL": [at("https://me:p%40ss@127.0.0.1:{chain}"), { authorization: `Basic ${base64("me:p@ss")}` }],
  "a name that the certificate lacks": [
    at(`https://me:${SECRET}@127.0.0.1:{chain}`, { "tls-server-name": "a.b.wild.test" }),
    "not for a.b.wild.test",
  ],
  "a certificate with a common name alone": [
    at("https://127.0.0.1:{commonNameOnly}", { "tls-server-name": "api.test" }),
    "its certificate is for no host",
  ],
  "a path with no scheme": [at("127.0.0.1:{plain}/prefix"), "server: must be a URL"],
  "a port that is no number": [at("https://127.0.0.1:port"), "server: must be a URL"],
  "a gateway's error that quotes the token": [at("https://127.0.0.1:{chain}/quoting"), "bad: Bearer [redacted]"],
});

const NAMED = "https://api.test:{chain}";
const via = (proxy: string, server = NAMED) => at(server, { "proxy-url": proxy });
const asked = (...lines: string[]) => ({ proxied: lines });
const HTTPS_PROXY = "http://127.0.0.1:{http}";
// 0.0.0.0 leads to loopback, and yet Go does not exempt it from the proxy.
const exempting = (NO_PROXY: string) => ({ ...at("https://0.0.0.0:{chain}"), env: { HTTPS_PROXY, NO_PROXY } });

cases("proxies", {
  http: [via(HTTPS_PROXY), { ...asked("connect api.test:{chain}"), sni: "api.test" }],
  "http with a login": [via("http://me:p%40ss%2F@127.0.0.1:{http}"), asked("connect api.test:{chain} as me:p@ss/")],
  "https, with the cluster's CA": [via("https://127.0.0.1:{https}"), asked("connect api.test:{chain}")],
  "https to plain HTTP, with the system's roots": [
    { ...via("https://127.0.0.1:{https}", "http://api.test:{plain}"), env: { SSL_CERT_FILE: root.certPath } },
    asked("forward api.test:{plain}"),
  ],
  "a name with a final dot": [via(HTTPS_PROXY, "https://api.test.:{chain}"), { sni: "api.test" }],
  "IPv6 on both sides": [via("http://[::1]:{httpIpv6}", "https://[::1]:{chain}"), asked("connect [::1]:{chain}")],
  socks5: [via("socks5://127.0.0.1:{socks}"), asked("socks api.test:{chain}")],
  "socks5 with a login, to an address": [
    via("socks5://me:p%40ss@127.0.0.1:{socks}", "https://127.0.0.9:{chain}"),
    asked("socks 127.0.0.9:{chain} as me:p@ss"),
  ],
  "socks5 to plain HTTP": [
    via("socks5://127.0.0.1:{socks}", "http://api.test:{plain}"),
    asked("socks api.test:{plain}"),
  ],
  "proxy-url over the environment": [
    { ...via("socks5://127.0.0.1:{socks}"), env: { HTTPS_PROXY, NO_PROXY: "*" } },
    asked("socks api.test:{chain}"),
  ],
  "HTTPS_PROXY beside an empty proxy-url": [{ ...via(""), env: { HTTPS_PROXY } }, asked("connect api.test:{chain}")],
  "https_proxy with no scheme": [
    { ...at(NAMED), env: { https_proxy: "me:pw@127.0.0.1:{http}" } },
    asked("connect api.test:{chain} as me:pw"),
  ],
  "socks5h in the environment": [
    { ...at(NAMED), env: { HTTPS_PROXY: "socks5h://127.0.0.1:{socks}" } },
    asked("socks api.test:{chain}"),
  ],
  "HTTP_PROXY for plain HTTP": [
    { ...at("http://api.test:{plain}"), env: { HTTP_PROXY: "http://me:pw@127.0.0.1:{http}" } },
    asked("forward api.test:{plain} as me:pw"),
  ],
  "no proxy for loopback": [{ env: { HTTPS_PROXY } }, asked()],
  "NO_PROXY with a CIDR": [exempting("x.test, 0.0.0.0/8"), asked()],
  "NO_PROXY with the port": [exempting("0.0.0.0:{chain}"), asked()],
  "NO_PROXY with another port, or an address's end": [exempting("0.0.0.0:1,.0,0.0"), asked("connect 0.0.0.0:{chain}")],
  "NO_PROXY for subdomains alone": [
    { ...at(NAMED), env: { HTTPS_PROXY, NO_PROXY: ".api.test,*.api.test,pi.test" } },
    asked("connect api.test:{chain}"),
  ],
  "a wrong login": [via(`http://${SECRET}:wrong@127.0.0.1:{http}`), "The proxy 127.0.0.1:{http} wants another login"],
  "a wrong SOCKS login": [via(`socks5://${SECRET}:wrong@127.0.0.1:{socks}`), "Authentication failed"],
  "the proxy's own 404": [via(HTTPS_PROXY, "https://unknown.test:{chain}"), "failed: it answered HTTP 404"],
  "a name that the certificate lacks": [via(HTTPS_PROXY, "https://127.0.0.8:{chain}"), "not for 127.0.0.8"],
  "an https proxy of another CA": [
    { cluster: { ...trust(selfSigned.cert, "selfSigned").cluster, "proxy-url": "https://127.0.0.1:{https}" } },
    "the proxy 127.0.0.1:{https} failed: unable to get local issuer",
  ],
  "another scheme": [via(`socks4://me:${SECRET}@127.0.0.1:{socks}`), "proxy-url: is not a proxy's URL"],
});

const CERTIFICATE = {
  "client-certificate-data": base64(alice.cert + middle.cert),
  "client-key-data": base64(alice.key),
};
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

cases("users", {
  "a certificate with its chain, and a token": [
    { user: { ...CERTIFICATE, token: "t" } },
    { client: "alice", ...bearer("t") },
  ],
  "one file for the certificate and the key": [
    {
      user: { "client-certificate": "../me.pem", "client-key": "../me.pem" },
      files: { "me.pem": alice.key + alice.cert + middle.cert },
    },
    { client: "alice" },
  ],
  "a token file over a token": [
    { user: { token: "t", tokenFile: "token" }, files: { "conf/token": " stored\r\n" } },
    bearer("stored"),
  ],
  "the token when its file is missing": [{ user: { token: "t", tokenFile: "token" } }, bearer("t")],
  "basic auth": [{ user: { username: "zoë", password: "a:b" } }, { authorization: `Basic ${base64("zoë:a:b")}` }],
  impersonation: [
    {
      user: {
        token: "t",
        as: "Łucja",
        "as-uid": "7",
        "as-groups": ["a", "b,c"],
        "as-user-extra": { "x.io/a b%": ["1", "2"] },
      },
    },
    { "impersonate-user": "Łucja", "impersonate-group": "a|b,c", "impersonate-extra-x.io%2fa%20b%25": "1|2" },
  ],
  "a missing token file": [{ user: { tokenFile: "token" } }, "Cannot read a file that the kubeconfig names"],
  "a token with a line break": [{ user: { token: `${SECRET}\n` } }, "token has a line break"],
  "a token and a password": [{ user: { token: SECRET, username: "me", password: SECRET } }, "cannot be used together"],
  "a certificate with no key": [{ user: { "client-certificate": alice.certPath } }, "client-key: is missing"],
  "another certificate's key": [{ user: { ...CERTIFICATE, "client-key-data": base64(leaf.key) } }, "must be a pair"],
  "a key that is not in base64": [{ user: { ...CERTIFICATE, "client-key-data": alice.key } }, "is not base64"],
  "a key where its path belongs": [
    { user: { "client-certificate": alice.certPath, "client-key": base64(alice.key) } },
    "the data where the path belongs",
  ],
  "groups with no user": [{ user: { token: "t", "as-groups": ["a"] } }, "user.as: is missing"],
});

const [V1, V1BETA1] = ["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"];
const RECORD = `[ -t 0 ] && tty=true || tty=false
printf '{"info":%s,"args":"%s","own":"%s","tty":%s}' "$KUBERNETES_EXEC_INFO" "$*" "$OWN" $tty > asked`;

/** A user whose login command records how it was called and then runs `script`. */
const running = (script: string, exec: object = {}, user: object = {}): Case => ({
  user: { exec: { apiVersion: V1, command: "./bin/login", interactiveMode: "Never", ...exec }, ...user },
  files: { "conf/bin/login": `#!/bin/sh\n${RECORD}\n${script}\n` },
});
const printing = (status: object, apiVersion = V1) =>
  `printf %s ${shellQuote(JSON.stringify({ apiVersion, kind: "ExecCredential", status }))}`;
const TOKEN = printing({ token: "issued" });
const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: "a", deep: [1, null] } }];

cases("login commands", {
  "one beside the kubeconfig, with arguments and variables": [
    running(TOKEN, { args: ["a b", "."], env: [{ name: "OWN", value: "mine" }] }),
    { ...bearer("issued"), plugin: { args: "a b .", own: "mine", info: { spec: { interactive: false } } } },
  ],
  "one on PATH, whatever PATH it is given": [
    running("", { command: "sh", args: ["-c", TOKEN], env: [{ name: "PATH", value: "/absent" }] }),
    bearer("issued"),
  ],
  "v1beta1 with no interactiveMode, and null for its lists": [
    running(printing({ token: "t" }, V1BETA1), {
      apiVersion: V1BETA1,
      interactiveMode: undefined,
      args: null,
      env: null,
    }),
    { plugin: { info: { apiVersion: V1BETA1 } } },
  ],
  provideClusterInfo: [running(TOKEN, { provideClusterInfo: true }), { plugin: { info: { spec: { cluster: {} } } } }],
  "provideClusterInfo with an extension and every setting": [
    {
      ...running(TOKEN, { provideClusterInfo: true }),
      cluster: {
        ...{ ...NO_CA, "certificate-authority": root.certPath, "tls-server-name": "api.test" },
        ...{ "proxy-url": HTTPS_PROXY, "disable-compression": true, extensions: [{ name: "x" }, ...extensions] },
      },
    },
    { plugin: { info: { spec: { cluster: { config: { audience: "a" } } } } } },
  ],
  "a certificate": [
    running(printing({ clientCertificateData: alice.cert + middle.cert, clientKeyData: alice.key })),
    { client: "alice" },
  ],
  "a reply in YAML": [running(`printf 'apiVersion: ${V1}\\nkind: ExecCredential\\nstatus: {token: t}'`), bearer("t")],
  "a token in its place": [running("exit 1", {}, { token: "t" }), bearer("t")],
  "a certificate in its place": [running("exit 1", {}, CERTIFICATE), { client: "alice" }],
  "Always on a terminal": [
    { ...running(TOKEN, { interactiveMode: "Always" }), terminal: true },
    { plugin: { tty: true, info: { spec: { interactive: true } } } },
  ],
  "Never on a terminal": [{ ...running(TOKEN), terminal: true }, { plugin: { tty: false } }],
  "IfAvailable with no terminal": [running(TOKEN, { interactiveMode: "IfAvailable" }), { plugin: { tty: false } }],
  "Always with no terminal": [running(TOKEN, { interactiveMode: "Always" }), "standard input is not a terminal"],
  "v1 with no interactiveMode": [running(TOKEN, { interactiveMode: undefined }), "interactiveMode: must be one of"],
  v1alpha1: [running(TOKEN, { apiVersion: `${V1}alpha1` }), `exec.apiVersion: must be ${V1} or`],
  "one that is not installed": [
    running("", { command: "absent-login", installHint: "Get it from us." }),
    'command "absent-login" failed: it is not installed\nGet it from us.',
  ],
  "one that fails, and show its stderr": [
    running(`echo ${SECRET}; echo "Run login first." >&2; exit 3`),
    "Run login first.\nThe kubeconfig's login command",
  ],
  "a bare token": [running(`echo ${SECRET}`), "it did not print JSON"],
  "a reply of another version": [running(printing({ token: SECRET }, V1BETA1)), `an ExecCredential of ${V1},`],
  "an empty status": [running(printing({})), "neither a token nor a certificate"],
  "a key alone": [running(printing({ clientKeyData: alice.key })), "only one of a certificate and its key"],
  "an expiry that is no time": [running(printing({ token: SECRET, expirationTimestamp: "soon" })), "is not a time"],
});

function oidc(config: object): Case {
  const known = { "idp-issuer-url": "https://127.0.0.1:{issuer}/", "idp-certificate-authority": root.certPath };
  const client = { "client-id": "me", "client-secret": "s/1" };
  return { user: { "auth-provider": { name: "oidc", config: { ...known, ...client, ...config } } } };
}
const STALE = { "id-token": EXPIRED, "refresh-token": "first" };

cases("auth providers", {
  "an ID token that is still valid": [oidc({ "id-token": FRESH }), { ...bearer(FRESH), refreshes: [] }],
  "an issuer that wants the client in the form": [
    oidc({ ...STALE, "client-id": "in-form" }),
    { refreshes: ["in-form:s/1"] },
  ],
  "an expired ID token alone": [oidc({ "id-token": EXPIRED }), "no valid id-token, and no refresh-token"],
  "a spent refresh token": [oidc({ "refresh-token": SECRET }), "(HTTP 401, invalid_client)"],
  gcp: [{ user: { "auth-provider": { name: "gcp" } } }, "use the login command gke-gcloud-auth-plugin"],
  azure: [{ user: { "auth-provider": { name: "azure" } } }, "use the login command kubelogin"],
});

const asJson = (yaml: string) => JSON.stringify(parse(yaml), null, "\t");

test.each([
  ["YAML", (yaml: string) => `# mine\n${yaml}`, /^# mine\n/],
  ["JSON", asJson, /^\{\n {2}"apiVersion": "v1"/],
])("both refresh an expired ID token, and save the new tokens in a kubeconfig in %s", async (_name, saved, start) => {
  const { kubectl, muster } = await expectTaken(
    { ...oidc(STALE), saved },
    { ...bearer(FRESH), refreshes: ["me:s%2F1"] },
  );
  const [theirs, ours] = [kubectl, muster].map(({ home }) => readFileSync(join(home, "conf/config"), "utf8"));
  expect(parse(ours!).users).toEqual(parse(theirs!).users);
  expect(ours).toMatch(start);
  expect([ours!.includes("second"), statSync(join(muster.home, "conf/config")).mode & 0o777]).toEqual([true, 0o700]);
});

test("of several processes that find the ID token expired, as a playbook's tunnels do, one refreshes it", async () => {
  const together = `for i in 1 2 3 4; do "$0" -e "$1" & done; wait`;
  const { output, seen } = await run(["sh", "-c", together, process.execPath, MUSTER_CLIENT], oidc(STALE));
  expect([output, seen.refreshes, requests.length]).toEqual(["", ["me:s%2F1"], 4]);
});

const replacing = (from: string | RegExp, to: string) => ({ saved: (yaml: string) => yaml.replace(from, to) });
const OTHER_USER = "users: [{ name: u, user: { tokenFile: token } }]";

cases("files", {
  "JSON with tabs": [{ saved: asJson }],
  "a byte order mark and CRLF": [{ saved: (yaml) => `\ufeff${yaml.replaceAll("\n", "\r\n")}` }],
  "UTF-16": [{ saved: (yaml) => Buffer.from(`\ufeff${yaml}`, "utf16le") }],
  "a second document": [{ saved: (yaml) => `---\n${yaml}---\ncurrent-context: other\n` }],
  "no apiVersion or kind, and unknown keys": [replacing(/^.*\n.*\n/, "preferences: {}\nmine: [1]\n")],
  "a key twice": [replacing(/token: .*/, "token: a\n      token: b"), bearer("b")],
  "a merge key": [{ saved: (yaml) => `x: &x { token: m }\n${yaml.replace(/token: .*/, "<<: *x")}` }, bearer("m")],
  "yes for true": [replacing(/certificate-authority-data: .*/, "insecure-skip-tls-verify: yes")],
  "a token like a date": [replacing(SECRET, "2030-01-31"), bearer("2030-01-31")],
  "a token like a huge number": [replacing(SECRET, "12e345678"), bearer("12e345678")],
  "base64 in several lines": [
    { cluster: { "certificate-authority-data": base64(root.cert).replace(/.{76}/g, "$&\n") } },
  ],
  "more than a mebibyte": [{ saved: (yaml) => `${yaml}# ${"x".repeat(1 << 20)}\n` }],
  "~/.kube/config": [{ path: ".kube/config", env: { KUBECONFIG: "" } }],
  "a list in which the first file gives the whole user": [
    {
      user: { token: "t", as: "other" },
      files: { "a/first": OTHER_USER, "a/token": "from-a", empty: "", remark: "# none\n", last: "current-context: x" },
      env: { KUBECONFIG: ":absent:empty:remark:a/first::conf/config:last:a/first" },
    },
    bearer("from-a"),
  ],
  "a folder": [{ env: { KUBECONFIG: "conf:conf/config" } }, "conf: it is a folder"],
  "a number as a name": [replacing("name: u", "name: 2024"), "conf/config:15: users[0].name: must be text"],
  "true in quotes": [{ cluster: { "disable-compression": "true" } }, "must be true or false"],
  "a name twice": [{ saved: (yaml) => `${yaml}  - name: u\n` }, 'config:18: users[1].name: "u" is in this list twice'],
  "a map for a list": [replacing(/users:[^]*/, `users: { u: ${SECRET} }`), "users: must be a list"],
  "broken YAML": [replacing(SECRET, `|${SECRET}`), "is not valid YAML: line 17"],
  "a template that was not filled in": [replacing(SECRET, `{{ ${SECRET} }}`), "token: must be text"],
  "a file that is still in base64": [{ saved: base64 }, "if it is in base64, decode it"],
  "another kind of file": [replacing("kind: Config", "kind: Pod"), "kind: must be Config"],
});
