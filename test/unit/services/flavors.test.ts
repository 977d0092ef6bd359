import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { loadCloud } from "../../../lib/openstack/clouds";
import { flavorChanges } from "../../../components/services/nova/flavor-changes";
import { flavorsProvider } from "../../../components/services/nova/flavors-provider";
import { FAILURE_LOG, takeFailures } from "../../../lib/failure-log";
import { listenOnLoopback } from "../../../sandbox/ports";
import { scratchFolder } from "../../support/files";

const wanted = { name: "a", vcpus: 1, ram: 64 };
const live = {
  ...wanted,
  id: "u",
  disk: 5,
  ephemeral: 0,
  swap: 8,
  isPublic: true,
  rxtxFactor: 1.1,
  description: "",
  extraSpecs: {},
};
const changes = (flavors: any[], history: object = {}) =>
  flavorChanges(flavors, [live], { flavors: [], created: [], ...history });

test.each([
  [{}, "keep"],
  [{ id: "auto", rxtxFactor: 1.1000000238 }, "keep"],
  [{ description: "new" }, "update"],
  [{ extraSpecs: { a: "b" } }, "update"],
  [{ id: "other" }, "replace"],
  [{ isPublic: false }, "replace"],
  [{ swap: 0 }, "replace"],
])("%j means %s", (edit, action) => expect(changes([{ ...wanted, ...edit }])).toMatchObject([{ action }]));

test("a replacement keeps what the list never set, resets what it no longer sets, and gets a new id", () => {
  const [change] = changes([wanted], { flavors: [{ ...wanted, swap: 8 }] });
  expect(change).toMatchObject({ action: "replace", target: { disk: 5, swap: 0, id: undefined } });
});

test("only a flavor that muster created is deleted, and first, so that its id is free for a new name", () => {
  const created = [{ name: "a", id: "u" }];
  expect([changes([]), changes([], { created: [{ name: "a", id: "earlier" }] })]).toEqual([[], []]);
  expect(changes([{ ...wanted, name: "b", id: "u" }], { created })).toMatchObject([
    { action: "delete" },
    { action: "create" },
  ]);
});

function cloudsEnv(clouds: string, secure = "") {
  const folder = scratchFolder();
  writeFileSync(join(folder, "clouds.yaml"), clouds);
  writeFileSync(join(folder, "secure.yaml"), secure);
  writeFileSync(join(folder, "ca.pem"), "a certificate");
  return { MUSTER_WORKING_DIR: folder, HOME: folder };
}

test("a named cloud is merged with secure.yaml, read as text, and not overridden by the variables of another", () => {
  const env = cloudsEnv(
    "clouds:\n  a: {}\n  b:\n    cacert: ~/ca.pem\n    auth: { auth_url: 'https://id.invalid/', username: u, project_id: 007 }",
    "clouds: { b: { auth: { password: 1e3 } } }",
  );
  expect(
    loadCloud(undefined, { ...env, OS_CLOUD: "b", OS_AUTH_URL: "http://other.invalid", OS_PASSWORD: "other" }),
  ).toMatchObject({
    authUrl: "https://id.invalid/v3",
    auth: { identity: { password: { user: { password: "1e3" } } }, scope: { project: { id: "007" } } },
    tls: { ca: "a certificate", rejectUnauthorized: true },
  });
  expect(() => loadCloud(undefined, env)).toThrow("to one of: a, b");
});

test("bad credentials name all that is missing, and quote no line", () => {
  expect(() => loadCloud(undefined, { OS_AUTH_URL: "id.invalid", OS_USERNAME: "u" })).toThrow(
    "OS_AUTH_URL is not an http(s) URL; OS_PASSWORD is missing; OS_PROJECT_NAME is missing.",
  );
  expect(() => loadCloud("a", cloudsEnv("clouds: { a: { password: 'hunter2 }"))).toThrow(/not valid YAML \(\w+\)$/);
});

const AUTH = "auth: { auth_url: 'https://id.invalid', username: u, password: p, project_id: a }";
const cloudWith = (settings: string, env: object = {}) =>
  loadCloud("a", { ...cloudsEnv(`\ufeffclouds:\r\n  a: { ${AUTH}, ${settings} }`), ...env });

test.each([
  ["verify: off, cacert: gone.pem", {}, { rejectUnauthorized: false }],
  ["insecure: True, verify: true", {}, { rejectUnauthorized: false }],
  ["verify: ca.pem", {}, { rejectUnauthorized: true, ca: "a certificate" }],
  ["cacert: ~, cert: ca.pem", {}, { rejectUnauthorized: true, cert: "a certificate", key: "a certificate" }],
  ["cacert: gone.pem", { OS_CACERT: "ca.pem", OS_INSECURE: "true" }, { rejectUnauthorized: true, ca: "a certificate" }],
])("TLS with %s and %j", (settings, env, tls) => expect(cloudWith(settings, env).tls).toEqual(tls));

test("messages name the variables that won, a region that the cloud lacks, and a profile that no file has", () => {
  expect(cloudWith("", { OS_PASSWORD: "other" }).origin).toMatch(/clouds.yaml, with OS_PASSWORD over it$/);
  expect(() => cloudWith("regions: [One, Two]", { OS_REGION_NAME: "one" })).toThrow("Choose from: One, Two");
  expect(() => cloudWith("auth_type: v3websso")).toThrow('the auth type "v3websso" is not supported');
  expect(() => loadCloud("a", cloudsEnv("clouds: { a: { profile: ovh } }"))).toThrow('has its profile "ovh"');
});

test("a delete that Nova fails halfway lists only the flavors that are left, also for a state with no region", async () => {
  const flavors = ["deleted", "left"].map((name) => ({ id: name, name }));
  const server = createServer(({ method, url }, response) => {
    response.writeHead(method === "DELETE" && url!.endsWith("left") ? 503 : 200).end(JSON.stringify({ flavors }));
  });
  const site = `http://127.0.0.1:${await listenOnLoopback(server)}/v2.1`;
  const env = cloudsEnv(`clouds: { a: { regions: [One], auth_type: admin_token, endpoint: ${site}, token: t } }`);
  const log = join(env.HOME, "log");
  const replaced = jest.replaceProperty(process, "env", { ...env, [FAILURE_LOG]: log });
  const printed = jest.spyOn(console, "log").mockImplementation();
  const created = [...flavors, { id: "gone", name: "gone" }];
  try {
    await flavorsProvider.delete!("flavors", { flavors: [], ids: [], created, site, timeoutSeconds: 0 });
  } finally {
    replaced.restore();
    printed.mockRestore();
    server.close();
  }
  expect(takeFailures(log).leftBehind).toEqual([expect.stringContaining("the flavor left:")]);
});
