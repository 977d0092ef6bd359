import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ArmClient } from "../../../../components/platforms/azure/connection/client";
import { claimProvider } from "../../../../components/platforms/azure/resources/claim";
import { storageObjectProvider } from "../../../../components/platforms/azure/resources/storage-object";
import { setHost } from "../../../../components/pulumi/host";
import { listen } from "../../../../sandbox/azure/http";
import { GITHUB, PRINCIPAL } from "../../../../sandbox/azure/login";
import { BASE_ZONE, SUBSCRIPTION } from "../../../../sandbox/azure/resource-manager";
import type { Sandbox } from "../../../../sandbox/sandbox";
import { scratchFolder } from "../../../support/files";
import { useAzure } from "./clusters";
import { ownedBy } from "./fixture";

// muster's own client and resources against the stand-in, with no engine.

const newCluster = useAzure();
const inDns = (path: string) => `${SUBSCRIPTION}/resourceGroups/dns/providers/Microsoft.${path}`;
let sandbox: Sandbox;

beforeAll(async () => {
  ({ sandbox } = (await newCluster("azure.yaml", "unused")).job);
  setHost({ env: PRINCIPAL, print: () => undefined });
});

const cloudOf = (which: "public" | "stamp") => ({
  endpoint: sandbox.azure[which].origin,
  subscriptionId: PRINCIPAL.ARM_SUBSCRIPTION_ID,
  apiProfile: which === "public" ? ("current" as const) : ("2020-09-01-hybrid" as const),
  trustBundle: sandbox.controlPlane.tls().cert,
});
const connect = (which: "public" | "stamp", env: object = {}) =>
  new ArmClient(cloudOf(which), { ...PRINCIPAL, ...env });

test("a stamp's login may be ADFS or Entra ID, and the stamp refuses other API versions", async () => {
  for (const provider of ["entra", "adfs"] as const) {
    sandbox.azure.stamp.login.provider = provider;
    expect((await connect("stamp").get(BASE_ZONE))?.name).toBe("example.com");
  }
  const federated = { ARM_CLIENT_SECRET: undefined, ARM_OIDC_TOKEN: PRINCIPAL.ARM_CLIENT_SECRET };
  expect((await connect("stamp", federated).get(BASE_ZONE))?.name).toBe("example.com");
  await expect(connect("stamp", { ARM_CLIENT_SECRET: "wrong" }).token()).rejects.toThrow(
    /Cannot log in at .*adfs: invalid_client/,
  );
  const asAzure = new ArmClient({ ...cloudOf("stamp"), apiProfile: "current" }, PRINCIPAL);
  await expect(asAzure.token()).rejects.toThrow(/is not a Resource Manager/);
  for (const id of [inDns("Network/privateDnsZones/a"), `${BASE_ZONE}/AAAA/api`])
    await expect(connect("stamp").get(id)).rejects.toThrow(/NoRegisteredProviderFound/);
});

describe("once its access token and the federated token have both run out, a client", () => {
  const file = join(scratchFolder(), "token");
  // A token that is this short is renewed for each request.
  beforeAll(() => void (sandbox.azure.public.login.lifetimeSeconds = 60));
  afterAll(() => void (sandbox.azure.public.login.lifetimeSeconds = 3600));

  async function readsAgain(env: (token: string) => object) {
    const { login } = sandbox.azure.public;
    const token = login.federatedToken();
    writeFileSync(file, `${token}\n`);
    const client = connect("public", { ARM_CLIENT_SECRET: undefined, ...env(token) });
    await client.get(BASE_ZONE);
    login.expireFederatedTokens();
    writeFileSync(file, `${login.federatedToken()}\n`);
    return (await client.get(BASE_ZONE))?.name;
  }
  const onGitHub = (requestToken = GITHUB.requestToken) => ({
    ACTIONS_ID_TOKEN_REQUEST_URL: `${sandbox.azure.public.origin}${GITHUB.path}?api-version=2.0`,
    ACTIONS_ID_TOKEN_REQUEST_TOKEN: requestToken,
  });

  test.each<[string, (token: string) => object]>([
    ["reads its file again", () => ({ ARM_OIDC_TOKEN_FILE_PATH: file })],
    ["asks GitHub again", () => onGitHub()],
    ["asks GitHub although a step has exported a token", (ARM_OIDC_TOKEN) => ({ ...onGitHub(), ARM_OIDC_TOKEN })],
  ])("%s", async (_name, env) => expect(await readsAgain(env)).toBe("example.com"));

  test("says why it cannot log in", async () => {
    await expect(readsAgain((ARM_OIDC_TOKEN) => ({ ARM_OIDC_TOKEN }))).rejects.toThrow(/invalid_client/);
    const expired = sandbox.azure.public.login.federatedToken(-1);
    await expect(readsAgain(() => ({ ARM_OIDC_TOKEN: expired }))).rejects.toThrow(
      /ARM_OIDC_TOKEN expired at .* ARM_OIDC_TOKEN_FILE_PATH/,
    );
    await expect(readsAgain(() => onGitHub("wrong"))).rejects.toThrow(/ACTIONS_ID_TOKEN_REQUEST_URL gave no token/);
  });
});

test("the stand-in fails each write that does not wait for the one before it", async () => {
  const client = connect("public");
  const [nsg, vnet] = [inDns("Network/networkSecurityGroups/g"), inDns("Network/virtualNetworks/n")];
  const put = (id: string, properties: object = {}, rest: object = { location: "eastus" }) =>
    client.put(id, { ...rest, properties });
  const rule = () =>
    put(`${nsg}/securityRules/r`, { protocol: "Tcp", access: "Allow", direction: "Inbound", priority: 101 }, {});
  const subnet = (name: string) => put(`${vnet}/subnets/${name}`, { networkSecurityGroup: { id: nsg } }, {});
  const frontendIPConfigurations = [{ name: "f", properties: { subnet: { id: `${vnet}/subnets/a` } } }];
  const balancer = () =>
    put(
      inDns("Network/loadBalancers/b"),
      { frontendIPConfigurations },
      { location: "eastus", sku: { name: "Standard" } },
    );
  const failures = async (...writes: Promise<unknown>[]) =>
    (await Promise.allSettled(writes)).flatMap((it) => (it.status === "rejected" ? [it.reason.message] : []));
  const race = [expect.stringContaining("ReferencedResourceNotProvisioned")];
  await Promise.all([put(nsg), put(vnet)]);

  expect(await failures(rule(), subnet("a"))).toEqual(race);
  for (const write of [rule, () => subnet("a")]) await write();
  expect(await failures(subnet("b"), balancer())).toEqual(race);
  await balancer();

  const zone = inDns("Network/privateDnsZones/new.example.com");
  const link = () => put(`${zone}/virtualNetworkLinks/l`, { virtualNetwork: { id: vnet } }, { location: "global" });
  await put(zone, {}, { location: "global" });
  await expect(link()).rejects.toThrow(/ParentResourceNotFound/);
  await put(`${zone}/A/api`, { ttl: 300 }, {});
  await link();
});

test("a copy that is no page blob is refused and removed, and an account without keys needs the role", async () => {
  const { providers, login } = sandbox.azure.public;
  const accountId = inDns("Storage/storageAccounts/copies");
  const account = { location: "eastus", kind: "StorageV2", sku: { name: "Standard_LRS" }, tags: ownedBy("copy-b4d9q") };
  await connect("public").put(accountId, { ...account, properties: { allowSharedKeyAccess: false } });
  const create = (rest: object) =>
    storageObjectProvider.create({ cloud: cloudOf("public"), accountId, container: "vhd", ...rest });
  const copy = (file: string) => create({ blob: "a.vhd", copyFrom: `https://images.example.com/${file}?sig=hidden` });
  await create({});

  await expect(copy("block.vhd")).rejects.toThrow(/^The copy of https:\S+block.vhd is a BlockBlob, .* --type page$/);
  expect((await providers.accounts.get("copies")!.send("HEAD", "vhd/a.vhd?")).status).toBe(404);
  await expect(copy("redirect.vhd")).rejects.toThrow(/CannotVerifyCopySource.* the direct URL of a page blob/);
  login.hasBlobRole = false;
  await expect(copy("page.vhd")).rejects.toThrow(/Give it the role Storage Blob Data Contributor/);
  login.hasBlobRole = true;
  expect((await copy("page.vhd")).id).toMatch(/\/vhd\/a.vhd$/);
});

test("a claim finds a taken record on a stamp, without asking for a type that it lacks", async () => {
  sandbox.azure.stamp.seed(`${BASE_ZONE}/A/api.taken`);
  const none = { ids: [], settings: {} };
  const { failures } = await claimProvider.check!({} as any, {
    cloud: cloudOf("stamp"),
    infraId: "taken-b4d9q",
    borrowed: [],
    commitments: { network: none, machines: none },
    records: { zoneId: BASE_ZONE, names: ["api.taken"] },
  });
  expect(failures).toMatchObject([{ reason: expect.stringContaining("api.taken.example.com is not tagged") }]);
});

test("a list whose pages never end is an error", async () => {
  const tls = sandbox.controlPlane.tls();
  const server = await listen(tls, (request, response) =>
    response.end(JSON.stringify({ value: [], nextLink: server.origin + request.url! })),
  );
  const client = new ArmClient(
    { endpoint: server.origin, subscriptionId: "s", apiProfile: "current", trustBundle: tls.cert },
    {},
  );
  jest.spyOn(client, "token").mockResolvedValue("token");
  await expect(client.list("/subscriptions/s/resources").finally(() => server.close())).rejects.toThrow(/does not end/);
});
