import { readFileSync } from "node:fs";
import { createServer, request as forward } from "node:https";
import type { TLSSocket } from "node:tls";
import { shellQuote } from "../../../../lib/process";
import { ok } from "../../../support/program";
import { proxied, serve, socksProxy } from "../../support/forward-proxies";
import { MUSTER, useSandbox, type Job } from "../../support/job";
import { AUTHORITY, issue } from "../../support/pki";

const newJob = useSandbox();
const V1 = "client.authentication.k8s.io/v1";
const root = issue("root", AUTHORITY);
const middle = issue("middle", AUTHORITY, root);
const leaf = issue("gateway", ["subjectAltName=DNS:inner.test"], middle);

/**
 * Puts the API server behind a gateway with a path prefix, which only a SOCKS proxy reaches, and spreads the job's
 * kubeconfig over two files. Its user runs `exec`, and the token is in login.json.
 */
async function behindGateway(job: Job, exec: object) {
  const { clusters, users } = JSON.parse(readFileSync(job.env.KUBECONFIG!, "utf8"));
  const { token } = users[0].user;
  const ca = job.sandbox.controlPlane.tls().cert;
  const callers = new Set<string>();
  const gateway = createServer({ key: leaf.key, cert: leaf.cert }, (request, response) => {
    const { method, headers, url, socket } = request;
    const caller = headers["user-agent"]?.includes("pulumi") ? "provider" : "muster";
    callers.add(`${caller} ${(socket as TLSSocket).servername} ${url!.slice(0, 4)}`);
    const options = { method, headers: { ...headers, host: "127.0.0.1" }, ca };
    const passed = forward(clusters[0].cluster.server + url!.slice(4), options, (answer) => {
      response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      answer.pipe(response);
    });
    request.pipe(passed).on("error", () => response.destroy());
    response.on("close", () => passed.destroy());
  });
  const cluster = {
    server: `https://api.test:${await serve(gateway)}/k8s`,
    "tls-server-name": "inner.test",
    "certificate-authority": "middle.pem",
    "proxy-url": `socks5://me:hunter2@127.0.0.1:${await serve(socksProxy())}`,
  };
  job.write("a/middle.pem", middle.cert);
  job.write("a/config", { "current-context": "c", clusters: [{ name: "k", cluster }] });
  job.write("b/config", {
    contexts: [{ name: "c", context: { cluster: "k", user: "u" } }],
    users: [{ name: "u", user: { exec: { apiVersion: V1, ...exec } } }],
  });
  job.write("login.json", JSON.stringify({ apiVersion: V1, kind: "ExecCredential", status: { token } }));
  job.env.KUBECONFIG = "a/config:b/config";
  return { callers, token };
}

test("up and down work through a proxy, a gateway and a login command, and store no credential", async () => {
  const job = (await newJob()).fleet({ a: {} });
  const exec = { command: "cat", args: [job.path("login.json")], interactiveMode: "Never" };
  const { callers, token } = await behindGateway(job, exec);

  const up = await ok(job.up());
  expect(job.addresses()).toEqual({ "a-0": await job.ownAddress("a-0") });
  expect([...callers].sort()).toEqual(["muster inner.test /k8s", "provider inner.test /k8s"]);
  expect([...new Set(proxied)]).toEqual([expect.stringMatching(/^socks api\.test:\d+ as me:hunter2$/)]);
  expect(up.output).not.toMatch(new RegExp(`hunter2|${token}`));
  expect((await job.run("grep", "-rlF", "api.test", ".muster")).stdout).toContain("stacks");
  expect(await job.run("grep", "-rlF", "-e", "hunter2", "-e", token, ".muster")).toMatchObject({ status: 1 });

  await ok(job.muster("down", "fleet.yaml"));
  expect(await job.objects()).toEqual([]);
});

test("a login command runs once in a whole up, on the user's terminal and in the user's folder", async () => {
  const job = (await newJob()).fleet({ a: {} });
  const script = "[ -t 0 ] && echo called >> calls && cat login.json";
  await behindGateway(job, { command: "sh", args: ["-c", script], interactiveMode: "Always" });
  await ok(job.run("script", "-qec", [...MUSTER, "up", "fleet.yaml"].map(shellQuote).join(" "), "/dev/null"));
  expect(job.addresses()).toEqual({ "a-0": await job.ownAddress("a-0") });
  expect(job.read("calls")).toBe("called\n");
  expect(await job.run("grep", "-rlF", "muster-login", ".muster")).toMatchObject({ status: 1 });
});
