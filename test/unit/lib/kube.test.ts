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
])("%s with NO_PROXY=%s uses the proxy: %s", (url, NO_PROXY, isProxied) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY: "proxy:3128", NO_PROXY })).toBe(
    isProxied ? "http://proxy:3128" : undefined,
  );
});
