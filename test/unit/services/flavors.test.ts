import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadCloud } from "../../../components/services/nova/clouds";
import { flavorChanges } from "../../../components/services/nova/flavor-changes";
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

test("a named cloud is merged with secure.yaml, read as text, and not overridden by variables", () => {
  const env = cloudsEnv(
    "clouds:\n  a: {}\n  b:\n    cacert: ~/ca.pem\n    auth: { auth_url: 'https://id.invalid/', username: u, project_id: 007 }",
    "clouds: { b: { auth: { password: 1e3 } } }",
  );
  expect(loadCloud(undefined, { ...env, OS_CLOUD: "b", OS_AUTH_URL: "http://other.invalid" })).toMatchObject({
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
