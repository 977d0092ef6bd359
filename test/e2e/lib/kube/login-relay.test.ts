import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { withLoginRelay } from "../../../../lib/kube/login-relay";
import { scratchFolder } from "../../../support/files";
import { eventually, launch } from "../../../support/program";
import { serve } from "../../support/forward-proxies";
import { toolEnv } from "../../support/job";
import { issue } from "../../support/pki";

const V1 = "client.authentication.k8s.io/v1";
const tls = issue("server", ["subjectAltName=IP:127.0.0.1"]);
const seen: string[] = [];
let revoked = "";
let server = "";

beforeAll(async () => {
  const api = createServer(tls, ({ headers, url }, response) => {
    // The kubectl of Google's SDK first asks which version of itself to run.
    if (url!.startsWith("/version")) return void response.writeHead(404).end();
    seen.push(`${headers.authorization} as ${headers["impersonate-user"]} ${url}`);
    response.writeHead(headers.authorization === revoked ? 401 : 200).end("{}");
  });
  server = `https://127.0.0.1:${await serve(api)}`;
});
beforeEach(() => void seen.splice(0));

function envWith(user: (folder: string) => object) {
  const folder = scratchFolder();
  const config = {
    "current-context": "c",
    contexts: [{ name: "c", context: { cluster: "k", user: "u", namespace: "mine" } }],
    clusters: [{ name: "k", cluster: { server, "certificate-authority": tls.certPath } }],
    users: [{ name: "u", user: user(folder) }],
  };
  writeFileSync(join(folder, "config"), JSON.stringify(config));
  return { ...toolEnv(folder), KUBECONFIG: join(folder, "config") };
}

async function relayed(script: string) {
  const exec = { apiVersion: V1, command: "sh", interactiveMode: "Never" };
  const env = withLoginRelay(envWith((folder) => ({ as: "bob", exec: { ...exec, args: ["-c", script, folder] } })));
  const overlay = env.KUBECONFIG!.split(":")[0]!;
  await eventually(() => existsSync(overlay));
  return { overlay, kubectl: (...args: string[]) => launch(["kubectl", ...args], { env }).result };
}

const COUNTING = `printf x >> "$0/calls"; printf '{"status":{"token":"%s"}}' "$(cat "$0/calls")"`;

test("programs share one login, with the context's other settings, and a 401 renews it for all", async () => {
  const { kubectl, overlay } = await relayed(COUNTING);
  await kubectl("get", "--raw", "/1");
  await kubectl("get", "--raw", "/2");
  revoked = "Bearer x";
  await kubectl("get", "--raw", "/3");
  await kubectl("get", "--raw", "/4");
  expect(seen).toEqual(["Bearer x as bob /1", "Bearer x as bob /2", "Bearer x as bob /3", "Bearer xx as bob /4"]);
  expect((await kubectl("config", "view", "--minify", "-o=jsonpath={..namespace}")).stdout).toBe("mine");

  const address = JSON.parse(readFileSync(overlay, "utf8")).users[0].user.exec.args.at(-1);
  expect((await fetch(address)).status).toBe(403);
});

test("a program that asks is told why the login failed", async () => {
  const { kubectl } = await relayed("exit 3");
  expect((await kubectl("get", "--raw", "/")).stderr).toContain('login command "sh" failed: it ended with status 3');
  expect(seen).toEqual([]);
});

test.each([
  ["a token", { token: "t" }],
  ["a fault", { token: 1 }],
])("a kubeconfig with %s is passed on as it is", (_name, user) => {
  const env = envWith(() => user);
  expect(withLoginRelay(env)).toBe(env);
});
