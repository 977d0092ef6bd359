import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { loadCloud } from "../../../lib/openstack/clouds";
import { ComputeClient } from "../../../components/services/nova/compute-client";
import { listenOnLoopback } from "../../../sandbox/ports";
import { ROOT, scratchFolder } from "../../support/files";
import { cleanEnv, launch, ok } from "../../support/program";

// The OpenStack CLI and muster read the same files, and a server notes how each logs in and where it asks for flavors.

const folder = scratchFolder();
const notes: unknown[][] = [];
let url: string;

const endpoint = (region: string, face: string) => ({
  interface: face,
  region,
  region_id: region,
  url: `${url}/${region}-${face}/v2.1`,
});

function answer(path: string): object {
  const links = (href: string) => [{ rel: "self", href: url + href }];
  const nova = (href: string) => ({
    id: "v2.1",
    status: "CURRENT",
    min_version: "2.1",
    version: "2.93",
    links: links(href),
  });
  if (path.endsWith("/openid")) return { token_endpoint: `${url}/oidc/token` };
  if (path === "/oidc/token") return { access_token: "access" };
  if (path.includes("/flavors")) return { flavors: [] };
  if (/\/v2\.1/.test(path)) return { version: nova(path) };
  if (path === "/bare") return { versions: [nova("/bare/v2.1")] };
  if (!path.includes("/auth"))
    return { version: { id: "v3.14", status: "stable", links: links(path.replace(/(\/v3)?\/?$/, "/v3")) } };
  const endpoints = ["One", "Two"].flatMap((region) => ["public", "internal"].map((face) => endpoint(region, face)));
  const catalog = [{ type: "compute", name: "nova", endpoints }];
  const domain = { id: "default", name: "Default" };
  const [user, project] = ["u1", "p1"].map((id) => ({ id, name: id, domain }));
  return { token: { expires_at: "2999-01-01T00:00:00Z", methods: ["password"], user, project, catalog } };
}

const server = createServer((request, response) => {
  void text(request).then((body) => {
    const path = request.url!.replace(/\?.*/, "");
    const { authorization, "x-auth-token": token } = request.headers;
    if (path === "/next-case") notes.push([]);
    else if (path.includes("/flavors")) notes.at(-1)!.push([path, token]);
    else if (request.method === "POST") {
      const given = body.startsWith("{") ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
      notes.at(-1)!.push([path, authorization, given]);
    }
    response.writeHead(200, { "content-type": "application/json", "x-subject-token": "issued" });
    response.end(JSON.stringify(answer(path)));
  });
});
beforeAll(async () => void (url = `http://127.0.0.1:${await listenOnLoopback(server)}`));
afterAll(() => void server.close());

function write(file: string, content: string) {
  mkdirSync(dirname(join(folder, file)), { recursive: true });
  writeFileSync(join(folder, file), content);
}

const cloudsFile = () => `
login: &login { auth_url: ${url}/id, username: ann, password: "file", user_domain_name: Users }
scoped: &scoped { <<: *login, project_name: lab, project_domain_id: default }
oidc: &oidc { auth_url: ${url}/id/v3, identity_provider: sso, protocol: openid, project_id: p1 }
clouds:
  plain: { auth: *scoped, region_name: Two, interface: internal, cacert: null, verify: yes }
  open: { auth: *login }
  dashes:
    auth: { auth-url: ${url}/id/v3/, user-name: ann, password: "no", tenant-name: lab, domain-name: Both }
    region-name: Two
    endpoint_type: internalURL
  outside: { auth: { <<: *scoped, username: inner }, username: outer, project_name: outer }
  secured: { auth: { auth_url: ${url}/id, user_id: u1, project_id: p1 } }
  profiled: { profile: vendor, auth: { username: ann, password: a, project_id: p1, user_domain_id: default } }
  regions:
    auth: *scoped
    regions: [{ name: Two, values: { interface: internal } }, One]
  service: { auth: *scoped, region_name: One, compute_region_name: Two, compute_interface: internal }
  system: { auth: { <<: *login, system_scope: all } }
  domain: { auth: { <<: *login, domain_name: Users } }
  trust: { auth: { <<: *login, trust_id: t1 } }
  token: { auth_type: v3token, auth: { auth_url: ${url}/id/v3, token: t, project_id: p1 } }
  application:
    auth_type: v3applicationcredential
    auth: { auth_url: ${url}/id/v3, application_credential_id: a, application_credential_secret: s }
  override: { auth: *scoped, compute_endpoint_override: ${url}/own/v2.1/p1 }
  bare: { auth: *scoped, compute_endpoint_override: ${url}/bare }
  fixed: { auth_type: admin_token, auth: { endpoint: ${url}/fixed/v2.1, token: t } }
  sso:
    auth_type: v3oidcpassword
    auth: { <<: *oidc, discovery_endpoint: ${url}/oidc/openid, client_id: c, client_secret: s, username: ann, password: a&b }
  robot:
    auth_type: v3oidcclientcredentials
    auth: { <<: *oidc, access_token_endpoint: ${url}/oidc/token, client_id: c, client_secret: s, openid_scope: openid }
  bearer: { auth_type: v3oidcaccesstoken, auth: { <<: *oidc, access_token: given } }
`;

test("muster logs in as the OpenStack CLI does, and asks the same endpoint", async () => {
  write("clouds.yaml", cloudsFile());
  write(".config/openstack/clouds.yaml", "clouds: { plain: { region_name: One } }");
  write(".config/openstack/secure.yml", "clouds: { secured: { auth: { password: hidden } } }");
  const vendor = { auth: { auth_url: `${url}/{region_name}/v3` }, regions: ["Two", "One"] };
  write("site/openstack/clouds-public.json", JSON.stringify({ "public-clouds": { vendor } }));
  const named = [...cloudsFile().matchAll(/^ {2}(\w+):/gm)].map(([, name]) => ({ OS_CLOUD: name! }));
  const cases: Record<string, string>[] = [
    ...named,
    { OS_CLOUD: "plain", OS_USERNAME: "bob", OS_PASSWORD: "env", OS_PROJECT_NAME: "other", OS_INTERFACE: "public" },
    { OS_CLOUD: "open", OS_PROJECT_ID: "p1", OS_REGION_NAME: "Two", OS_USER_DOMAIN_NAME: "Other" },
    { OS_CLOUD: "regions", OS_REGION_NAME: "One" },
    { OS_CLOUD: "profiled", OS_REGION_NAME: "One" },
    {
      OS_AUTH_URL: `${url}/env`,
      OS_USERNAME: "bob",
      OS_PASSWORD: "env",
      OS_TENANT_NAME: "lab",
      OS_DOMAIN_NAME: "Both",
    },
  ];

  const env = { ...cleanEnv(folder), XDG_CONFIG_DIRS: join(folder, "site") };
  const command = ["/usr/bin/python3", join(ROOT, "test/e2e/services/openstack-cli.py"), url, JSON.stringify(cases)];
  const { stderr } = await ok(launch(command, { cwd: folder, env }).result);
  expect(stderr).toBe("");
  for (const variables of cases) {
    notes.push([]);
    const cloud = loadCloud(undefined, { ...env, ...variables, MUSTER_WORKING_DIR: folder });
    await new ComputeClient(cloud, { timeoutSeconds: 0 }).call("GET", "/flavors/detail");
  }
  // The CLI may log in more than once.
  const distinct = (seen: unknown[]) => [...new Map(seen.map((it) => [JSON.stringify(it), it])).values()];
  const byCase = (from: number) =>
    Object.fromEntries(cases.map((it, i) => [JSON.stringify(it), distinct(notes[from + i]!)]));
  expect(byCase(cases.length)).toEqual(byCase(0));
});
