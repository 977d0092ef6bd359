import { createServer } from "node:http";
import { handOver, openClient } from "../../../../components/platforms/openstack/connection/login";
import { createProvider } from "../../../../components/platforms/openstack/connection/provider";
import { listenOnLoopback } from "../../../../sandbox/ports";
import { scratchFolder } from "../../../support/files";
import { underMocks } from "../../../support/mocks";

let logins: number;
let minutesLeft: number;
let federated: Record<string, string>;
let password: Record<string, string>;

/** Plays Keystone. Each scoped token is new, and ends at a time with no zone, as an application credential's can. */
const keystone = createServer((request, response) => {
  const isScoped = request.url === "/v3/auth/tokens";
  const endpoints = [{ interface: "public", region: "One", url: "https://nova.invalid/v2.1" }];
  const token = {
    expires_at: new Date(Date.now() + minutesLeft * 60_000).toISOString().replace("Z", ""),
    project: { id: "p", name: "lab" },
    catalog: [{ type: "compute", endpoints }],
  };
  response.writeHead(201, { "x-subject-token": isScoped ? `token-${++logins}` : "unscoped" });
  response.end(JSON.stringify({ token }));
});

beforeAll(async () => {
  const url = `http://127.0.0.1:${await listenOnLoopback(keystone)}`;
  const shared = { HOME: scratchFolder(), OS_AUTH_URL: url, OS_PROJECT_ID: "p", OS_REGION_NAME: "One" };
  const oidc = { OS_IDENTITY_PROVIDER: "ci", OS_PROTOCOL: "openid", OS_ACCESS_TOKEN: "the-secret" };
  federated = { ...shared, ...oidc, OS_AUTH_TYPE: "v3oidcaccesstoken" };
  password = { ...shared, OS_USERNAME: "ann", OS_PASSWORD: "the-secret" };
});
beforeEach(() => void ([logins, minutesLeft] = [0, 60]));
afterAll(() => void keystone.close());

const providerInputs = async (env: Record<string, string | undefined>) =>
  (await underMocks(() => createProvider("fleet", {}, env, {}))).named("fleet").inputs;

test("the engine gets a token in the place of a federated login, and the provider's settings hold neither", async () => {
  const engine = { ...federated, ...(await handOver(openClient({}, federated), federated)) };
  expect(engine).toMatchObject({ OS_TOKEN: "token-1", OS_PROJECT_ID: undefined, OS_ALLOW_REAUTH: "false" });
  expect(JSON.stringify(engine)).not.toContain("the-secret");
  expect([(await openClient({}, engine).session()).token, logins]).toEqual(["token-1", 1]);
  expect(await providerInputs(engine)).toEqual({ region: "One", maxRetries: "3" });
});

test("plain Pulumi is refused a federated login, which the provider lacks", async () => {
  await expect(providerInputs(federated)).rejects.toThrow("has no federated login");
});

test("a token that may end during an update is renewed, but not from an access token, which ends sooner", async () => {
  minutesLeft = 10;
  const tokenFor = async (env: Record<string, string>) => {
    const client = openClient({}, env);
    const first = (await client.session()).token;
    return (await handOver(client, env)).OS_TOKEN === first ? "kept" : "renewed";
  };
  expect([await tokenFor(password), await tokenFor(federated)]).toEqual(["renewed", "kept"]);
});
