import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { AwsConnection } from "../../../../components/platforms/aws/connection/connection";
import { findCredentials, readCredentials } from "../../../../components/platforms/aws/connection/credentials";
import { readRegion } from "../../../../components/platforms/aws/connection/region";
import { withoutAwsAccount } from "../../../../sandbox/aws/no-account";
import { listenOnLoopback } from "../../../../sandbox/ports";
import { scratchFolder } from "../../../support/files";

const HOME = scratchFolder();
function file(name: string, content: string) {
  writeFileSync(join(HOME, name), content);
  return join(HOME, name);
}

const KEYS = { AWS_ACCESS_KEY_ID: "FROMKEYS", AWS_SECRET_ACCESS_KEY: "hunter2" };
const FEDERATED = {
  AWS_WEB_IDENTITY_TOKEN_FILE: file("token", "the-job-token"),
  AWS_ROLE_ARN: "arn:aws:iam::111111111111:role/ci",
};
const FILES = {
  AWS_CONFIG_FILE: file(
    "config",
    `[default]\r\nregion = eu-north-1\r\n\r\n[profile ci]\nregion=ap-south-1 # Mumbai\n[profile ci-2]\nregion = us-west-2\n
     [profile machine]\nrole_arn = arn:aws:iam::111111111111:role/ci\ncredential_source = Ec2InstanceMetadata\n`,
  ),
  AWS_SHARED_CREDENTIALS_FILE: file(
    "credentials",
    "[ci]\naws_access_key_id = FROMPROFILE\naws_secret_access_key = x\n",
  ),
};
const PROFILE = { ...FILES, AWS_PROFILE: "ci" };
const CONTAINER = { AWS_CONTAINER_CREDENTIALS_FULL_URI: "http://127.0.0.1:1/" };
const INSTANCE = { AWS_EC2_METADATA_DISABLED: "false" };

test.each([
  ["keys", { ...KEYS, ...FEDERATED, ...PROFILE, ...CONTAINER, ...INSTANCE }],
  ["webIdentity", { ...FEDERATED, ...PROFILE, ...CONTAINER, ...INSTANCE }],
  ["profile", { ...PROFILE, ...CONTAINER, ...INSTANCE }],
  ["container", { ...FILES, ...CONTAINER, ...INSTANCE }],
  ["instance", { ...FILES, ...INSTANCE }],
  [undefined, FILES],
])("the way to log in is %s, in the provider's order", (way, env) => {
  expect(findCredentials({ HOME, ...env })?.way).toBe(way);
});

test.each([
  [{}, "Found no AWS credentials"],
  [{ ...PROFILE, AWS_ACCESS_KEY_ID: "x" }, "AWS_ACCESS_KEY_ID is set, but AWS_SECRET_ACCESS_KEY is not"],
  [{ ...PROFILE, AWS_WEB_IDENTITY_TOKEN_FILE: "x" }, "but AWS_ROLE_ARN is not"],
  [{ ...FILES, ...CONTAINER, AWS_PROFILE: "cj" }, "The AWS profile cj is neither in"],
  [{ ...FILES, AWS_PROFILE: "machine" }, "set AWS_EC2_METADATA_DISABLED=false"],
])("half a login is refused, and no other is tried: %#", (env, message) => {
  expect(() => readCredentials({ HOME, ...env })).toThrow(message);
});

test("a sandbox leaves a command none of those ways, and no endpoint", () => {
  const real = {
    HOME,
    ...KEYS,
    ...FEDERATED,
    ...PROFILE,
    ...CONTAINER,
    ...INSTANCE,
    AWS_ENDPOINT_URL_EC2: "https://x",
  };
  const inside = { ...real, ...withoutAwsAccount(real) };
  expect([findCredentials(inside), inside.AWS_ENDPOINT_URL_EC2]).toEqual([undefined, undefined]);
});

test("the region is the spec's, then a variable's, then the profile's", () => {
  const variables = { ...PROFILE, AWS_DEFAULT_REGION: "ca-central-1" };
  expect([
    readRegion({ ...variables, AWS_REGION: "us-gov-west-1" }, "eu-west-1"),
    readRegion({ ...variables, AWS_REGION: "us-gov-west-1" }),
    readRegion(variables),
    readRegion(PROFILE),
    readRegion(FILES),
  ]).toEqual(["eu-west-1", "us-gov-west-1", "ca-central-1", "ap-south-1", "eu-north-1"]);
  expect(() => readRegion({ HOME })).toThrow("Found no AWS region");
  expect(() => readRegion({ AWS_REGION: "eu-west-1a" })).toThrow('not "eu-west-1a"');
});

describe("against a server that plays STS", () => {
  let [url, seen] = ["", [] as { url?: string; key?: string; token?: unknown; body: string }[]];
  const Expiration = "2100-01-01T00:00:00Z";
  const server = createServer(async (request, response) => {
    const [body, key] = [await text(request), /Credential=(\w+)/.exec(request.headers.authorization ?? "")?.[1]];
    seen.push({ url: request.url, key, token: request.headers["x-amz-security-token"], body });
    const answer = (action: string, inner: string) =>
      response.end(`<${action}Response><${action}Result>${inner}</${action}Result></${action}Response>`);
    if (request.url === "/container")
      response.end(JSON.stringify({ AccessKeyId: "FROMCONTAINER", SecretAccessKey: "x", Token: "t", Expiration }));
    else if (body.includes("WebIdentityToken=the-job-token")) {
      const keys =
        "<AccessKeyId>FROMROLE</AccessKeyId><SecretAccessKey>x</SecretAccessKey><SessionToken>t</SessionToken>";
      answer("AssumeRoleWithWebIdentity", `<Credentials>${keys}<Expiration>${Expiration}</Expiration></Credentials>`);
    } else if (key?.startsWith("FROM"))
      answer("GetCallerIdentity", "<Account>111111111111</Account><Arn>arn:aws-cn:iam::111111111111:user/a</Arn>");
    else {
      const error = "<Error><Code>InvalidClientTokenId</Code><Message>Not valid.</Message></Error>";
      response.writeHead(403).end(`<ErrorResponse>${error}</ErrorResponse>`);
    }
  });
  beforeAll(async () => void (url = `http://127.0.0.1:${await listenOnLoopback(server)}`));
  beforeEach(() => void (seen = []));
  afterAll(() => server.close().closeAllConnections());
  const identity = (env: object) => new AwsConnection({ HOME, AWS_ENDPOINT_URL: url, ...env }, "eu-west-1").identity();

  test.each([
    ["FROMKEYS", "session", () => ({ ...KEYS, AWS_SESSION_TOKEN: "session" })],
    ["FROMROLE", "t", () => FEDERATED],
    ["FROMPROFILE", undefined, () => PROFILE],
    ["FROMCONTAINER", "t", () => ({ AWS_CONTAINER_CREDENTIALS_FULL_URI: `${url}/container` })],
  ])("a request is signed with the key %s", async (key, token, env) => {
    expect(await identity(env())).toMatchObject({ account: "111111111111", partition: "aws-cn" });
    expect(seen.at(-1)).toMatchObject({ key, token, body: expect.stringContaining("GetCallerIdentity") });
  });

  test("a service's own endpoint wins, and is reached through the proxy", async () => {
    await identity({ ...KEYS, AWS_ENDPOINT_URL_STS: "http://sts.invalid", HTTP_PROXY: url });
    expect(seen.map((it) => it.url)).toEqual(["http://sts.invalid/"]);
  });

  test("a refusal and a token that cannot be read are errors for the user", async () => {
    await expect(identity({ ...KEYS, AWS_ACCESS_KEY_ID: "WRONG" })).rejects.toMatchObject({
      message: "AWS refused the credentials in eu-west-1: InvalidClientTokenId: Not valid.",
      stack: "",
    });
    await expect(identity({ ...FEDERATED, AWS_WEB_IDENTITY_TOKEN_FILE: join(HOME, "absent") })).rejects.toMatchObject({
      message: expect.stringMatching(/^Cannot log in to AWS.*absent/),
      failure: undefined,
    });
  });
});
