import fs from "node:fs";
import { createServer, type RequestListener, type Server } from "node:http";
import { KubeClient, NoAnswer, Refused } from "../../../lib/kube/client";
import { loadContext } from "../../../lib/kube/kubeconfig";
import { proxyFor } from "../../../lib/proxy";
import { watch } from "../../../lib/kube/watch";
import { listenOnLoopback } from "../../../sandbox/ports";
import { writeBeside } from "../../support/specs";

const servers: Server[] = [];
afterAll(() => servers.forEach((server) => server.close().closeAllConnections()));

/** A client of a server that gives these answers in turn. */
async function clientOf(answers: RequestListener[], user: object = {}) {
  const requests: { url?: string; authorization?: string }[] = [];
  const server = createServer((request, response) => {
    requests.push({ url: request.url, authorization: request.headers.authorization });
    answers.shift()?.(request, response);
  });
  servers.push(server);
  return {
    requests,
    client: new KubeClient({ cluster: { server: `http://127.0.0.1:${await listenOnLoopback(server)}` }, user }),
  };
}

const reply =
  (status: number, ...bodies: object[]): RequestListener =>
  (_request, response) =>
    response.writeHead(status).end(bodies.map((body) => `${JSON.stringify(body)}\n`).join(""));

test("a 403 is final, but not just after a lost connection, and a 429 and a 503 are tried again", async () => {
  const forbidden = reply(403, { message: "cannot list secrets" });
  const { client } = await clientOf([
    forbidden,
    reply(429),
    reply(503),
    (request) => request.socket.destroy(),
    forbidden,
    reply(200, { a: 1 }),
  ]);
  await expect(client.get("/x")).rejects.toThrow("cannot list secrets");
  expect(await client.get("/x")).toEqual({ a: 1 });
});

test("a refusal has its status, and a server that gives no answer has a code", async () => {
  const { client } = await clientOf([reply(403), reply(503)]);
  const failure = () => client.request("GET", "/x", { retrySeconds: 0 }).catch((error) => error);
  const [refused, unanswered] = [await failure(), await failure()];
  expect([refused instanceof Refused, refused.status]).toEqual([true, 403]);
  expect([unanswered instanceof NoAnswer, unanswered.failure]).toEqual([true, { code: "unreachable" }]);
});

test("a login plugin is asked again after a 401", async () => {
  const script = `fs.appendFileSync(process.argv[1], "x");
    console.log(JSON.stringify({ status: { token: "t" + fs.statSync(process.argv[1]).size } }));`;
  const exec = { apiVersion: "v1", command: process.execPath, args: ["-e", script, writeBeside("calls", "")] };
  const { client, requests } = await clientOf([reply(401), reply(200, {})], { exec });
  await client.get("/x");
  expect(requests.map(({ authorization }) => authorization)).toEqual(["Bearer t1", "Bearer t2"]);
});

/** A login command that counts its calls, and gives tokens with this expiry. */
function countingLogin(expirationTimestamp?: string) {
  const script = `fs.appendFileSync(process.argv[1], "x");
    const token = "t" + fs.statSync(process.argv[1]).size;
    console.log(JSON.stringify({ status: { token, expirationTimestamp: process.argv[2] } }));`;
  const args = ["-e", script, writeBeside(`calls-${servers.length}`, ""), expirationTimestamp ?? ""];
  return { exec: { apiVersion: "v1", command: process.execPath, args, interactiveMode: "Never" } };
}

const tokensOf = (requests: { authorization?: string }[]) => requests.map((it) => it.authorization?.split(" ")[1]);
const setClock = (time: string) => jest.spyOn(Date, "now").mockReturnValue(Date.parse(time));
afterEach(() => jest.restoreAllMocks());

test("clients share one login until it expires, with no 401", async () => {
  const { client, requests } = await clientOf(Array(3).fill(reply(200, {})), countingLogin("2030-01-01T00:10:00Z"));
  setClock("2030-01-01T00:00:00Z");
  await client.get("/x");
  setClock("2030-01-01T00:09:59Z");
  await new KubeClient(client.context).get("/x");
  setClock("2030-01-01T00:10:01Z");
  await client.get("/x");
  expect(tokensOf(requests)).toEqual(["t1", "t1", "t2"]);
});

test("many requests that are refused at once cost one more login", async () => {
  const onlySecond: RequestListener = (request, response) =>
    reply(request.headers.authorization === "Bearer t1" ? 401 : 200, {})(request, response);
  const { client, requests } = await clientOf(Array(10).fill(onlySecond), countingLogin());
  await Promise.all([1, 2, 3, 4, 5].map(() => client.get("/x")));
  expect(tokensOf(requests)).toEqual([...Array(5).fill("t1"), ...Array(5).fill("t2")]);
});

test("a login that failed is tried again by the next request", async () => {
  const script = writeBeside("login.js", "process.exit(3)");
  const exec = { apiVersion: "v1", command: process.execPath, args: [script] };
  const { client, requests } = await clientOf([reply(200, {})], { exec });
  await expect(client.get("/x")).rejects.toThrow("it ended with status 3");
  fs.writeFileSync(script, `console.log('{"status":{"token":"t"}}')`);
  await client.get("/x");
  expect(tokensOf(requests)).toEqual(["t"]);
});

test("a token file is read again after a minute, and the last token serves while it is empty", async () => {
  const tokenFile = writeBeside("rotated", "");
  const { client, requests } = await clientOf(Array(3).fill(reply(200, {})), { tokenFile });
  for (const [i, token] of ["a", "b", ""].entries()) {
    fs.writeFileSync(tokenFile, token);
    setClock(`2030-01-01T00:0${2 * i}:00Z`);
    await client.get("/x");
  }
  expect(tokensOf(requests)).toEqual(["a", "b", "b"]);
});

test("in a pod, a context that has only a namespace uses the pod's account, and a mistyped cluster does not", () => {
  const token = "/var/run/secrets/kubernetes.io/serviceaccount/token";
  jest.spyOn(fs, "existsSync").mockImplementation((path) => path === token);
  const inPod = (context: string) =>
    loadContext(
      { kubeconfig: `current-context: c\ncontexts: [{ name: c, context: { ${context} } }]` },
      { KUBERNETES_SERVICE_HOST: "::1", KUBERNETES_SERVICE_PORT: "443" },
    );
  expect(inPod("namespace: mine, cluster: ''")).toEqual({
    cluster: { server: "https://[::1]:443" },
    user: { tokenFile: token },
    namespace: "mine",
  });
  expect(() => inPod("cluster: typo")).toThrow('no cluster for the context "c"');
});

test("a kubeconfig with no current context is told from none at all", () => {
  const connect = (text: string) => () => KubeClient.connect({}, { KUBECONFIG: writeBeside("unchosen", text) });
  expect(connect("contexts: [{ name: c }]")).toThrow("kubectl config use-context");
  expect(connect("")).toThrow("Set KUBECONFIG");
});

test("the server's URL is recorded as it was written, without its login", () => {
  const { server } = new KubeClient({ cluster: { server: "https://me:pw@API.test:443/k8s/" }, user: {} });
  expect(server).toBe("https://API.test:443/k8s");
});

test("a watch goes on from its last event after a cut, and lists again after a 410", async () => {
  const at = (resourceVersion: string) => ({ metadata: { resourceVersion } });
  const cut: RequestListener = (request, response) =>
    response.write(`${JSON.stringify({ type: "ADDED", object: at("2") })}\n{"type":"MOD`, () =>
      setTimeout(() => request.socket.destroy(), 50),
    );
  const { client, requests } = await clientOf([
    reply(200, { ...at("1"), items: [] }),
    cut,
    reply(200, { type: "ERROR", object: { code: 410 } }),
    reply(200, { ...at("9"), items: [] }),
    reply(200, { type: "DELETED", object: at("10") }),
  ]);
  const [seen, stop] = [[] as string[], new AbortController()];
  const onChange = ({ metadata }: any, deleted: boolean) => (
    seen.push(metadata.resourceVersion),
    deleted && stop.abort()
  );
  await watch(client, "/x", {}, { onList: () => void seen.push("list"), onChange }, stop.signal);
  expect(seen).toEqual(["list", "2", "list", "10"]);
  expect(requests.map(({ url }) => /resourceVersion=(\d+)/.exec(url!)?.[1])).toEqual([
    undefined,
    "1",
    "2",
    undefined,
    "9",
  ]);
});

test("kubeconfig files merge, the first winning, with paths relative to their own file", () => {
  const first = writeBeside("first", "current-context: c\nusers: [{ name: u, user: { tokenFile: token } }]");
  const second = writeBeside(
    "second",
    "current-context: x\ncontexts: [{ name: c, context: { cluster: k, user: u } }]\nclusters: [{ name: k, cluster: { server: s } }]\nusers: [{ name: u }]",
  );
  const env = { KUBECONFIG: `${first}:/absent:${second}` };
  expect(loadContext({}, env)).toEqual({
    cluster: { server: "s" },
    user: { tokenFile: first.replace(/first$/, "token") },
  });
  expect(() => loadContext({ context: "nope" }, env)).toThrow('no cluster for the context "nope"');
});

test.each([
  ["https://api.example.com", "", true],
  ["https://api.example.com", "localhost, .example.com", false],
  ["https://notexample.com", "example.com", true],
  ["https://10.96.0.1", "10.0.0.0/8", false],
  ["https://127.0.0.1:6443", "", false],
  ["https://[::1]", "", false],
  ["https://api.localhost", "", true],
  ["https://example.com", "EXAMPLE.com", false],
  ["https://example.com", ".example.com,*.example.com", true],
  ["https://a.b.example.com", "*.example.com", false],
  ["https://api.example.com", "example.com:443", false],
  ["https://api.example.com:6443", "example.com:443,:6443", true],
  ["https://api.example.com", "a.test, * ", false],
  ["https://bücher.example", "bücher.example", false],
  ["https://10.96.0.1", "96.0.1,10.96.0.1:80,10/8,fd00::/8", true],
  ["https://[fd00::1]", "fd00::/8", false],
  ["https://[fd00::1]", "fd00:0:0:0:0:0:0:1", false],
  ["https://[fd00::1]:6443", "[fd00::1]:6443", false],
  ["https://[::ffff:10.0.0.1]", "10.0.0.0/8", false],
  ["http://example.com", "", false],
])("%s with NO_PROXY=%s uses the proxy: %s", (url, NO_PROXY, isProxied) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY: "proxy:3128", NO_PROXY })).toBe(
    isProxied ? "http://proxy:3128" : undefined,
  );
});

test.each(["http://me:hunter2#x@proxy:3128", "http://hunter2:12/x@proxy:3128", "ftp://me:hunter2@proxy"])(
  "the proxy %s is refused without being quoted",
  (https_proxy) => {
    const find = () => proxyFor(new URL("https://example.com"), { https_proxy });
    expect(find).toThrow("https_proxy is not a proxy's URL");
    expect(find).not.toThrow("hunter2");
  },
);
