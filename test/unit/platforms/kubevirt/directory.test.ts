import { foundFleet } from "../../../../components/platforms/kubevirt/directory/found-fleet";
import { groupFleets } from "../../../../components/platforms/kubevirt/directory/group";
import { fleetKeeper } from "../../../../components/platforms/kubevirt/fleet/keep";
import { loginData, readLogin } from "../../../../components/platforms/kubevirt/fleet/kept-login";
import { deriveKeyPair } from "../../../../lib/ssh-keys";
import { fleetOf, load } from "../../../support/specs";

const KEYS = { seed: "seed", version: 2 } as const;
const object = (plural: string, name: string, annotations: object = {}, rest: object = {}): any => ({
  path: `/${plural}/${name}`,
  disks: [],
  metadata: {
    ...{ name, namespace: "ci", uid: name, creationTimestamp: "2030-01-01T00:00:00Z" },
    labels: { "muster/fleet": "lab" },
    annotations: { "muster/holder": "origin-one", "muster/host": "web-0", ...annotations },
    ...rest,
  },
});
const planOf = (machines: object, rest: object = {}) => (load(fleetOf(machines, { name: "lab", ...rest })) as any).plan;
const asSecret = (texts: Record<string, string>): any => ({
  metadata: { name: "login", namespace: "ci" },
  data: Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, btoa(text)])),
});

test("a fleet is what one state made under one owner, also once it is kept, and nothing that only has its label", () => {
  const objects = [
    object("secrets", "owned", {}, { ownerReferences: [{ kind: "Pod", name: "pod", uid: "1" }] }),
    object("secrets", "kept", { "muster/former-owner": "pod/1" }),
    object("secrets", "ownerless"),
    object("secrets", "of-another-state", { "muster/holder": "origin-two" }),
    object("secrets", "of-a-user", { "muster/holder": undefined }),
    object("configmaps", "of-the-install", { "muster/holder": "install-three" }),
    object("virtualmachines", "master", {}, { labels: { "muster/fleet": "okd", "muster/role": "master" } }),
  ];
  expect(groupFleets(objects).map((group) => group.objects.map(({ metadata }) => metadata.name))).toEqual([
    ["owned", "kept"],
    ["ownerless"],
    ["of-another-state"],
  ]);
});

test("a fleet is not removed by halves when its VirtualMachines cannot be listed", async () => {
  const client: any = { list: async () => ({ items: [] }) };
  const remove = (secret: string) =>
    foundFleet(groupFleets([object("secrets", secret)])[0]!, {
      client,
      env: {},
      hidden: ["virtualmachines"],
    }).planRemoval();
  await expect(remove("lab-web-0-boot")).rejects.toThrow("list on virtualmachines");
  expect((await remove(`lab-web-0-${"a".repeat(53)}`)).objects).toHaveLength(1);
});

test("a kept login has the route and the pinned keys, no variables, and no key of the user's", () => {
  const { privateKey } = deriveKeyPair("mine", "login");
  const plan = planOf({ web: { vars: { password: "swordfish" } } }, { ssh: { privateKey, via: { jump: "bastion" } } });
  const data = loginData(plan, KEYS, [], false);
  expect(JSON.stringify(data)).not.toMatch(/swordfish|PRIVATE/);
  expect(readLogin(asSecret(data)).hosts).toMatchObject([
    { name: "web-0", via: { jump: "bastion" }, hostKey: expect.stringMatching(/^ssh-ed25519 /) },
  ]);
  expect(readLogin(asSecret(loginData({ ...plan, via: "direct" }, KEYS, [], true)))).toMatchObject({
    hosts: [{ via: undefined }],
    privateKey: expect.stringContaining("PRIVATE"),
  });
});

test.each([
  [/"user":"[^"]*"/, '"user":"a\\nProxyCommand b"'],
  ['"format":1', '"format":1,"via":{"jump":"-oProxyCommand=b"}'],
  ['"network"', '"address":"$(b)","network"'],
  ['"format":1', '"format":2'],
])("a kept login with %s changed to %s is refused", (from, to) => {
  const text = loginData(planOf({ web: {} }), KEYS, [], false)["hosts.json"]!;
  expect(() => readLogin(asSecret({ "hosts.json": text.replace(from, to) }))).toThrow("holds no login");
});

test("a run keeps only what it would have removed: no older long-lived machine, and nothing of a neighbour's", async () => {
  const lasting = object("virtualmachines", "lab-db-0", { "muster/host": "db-0" });
  const live = [
    lasting,
    object("secrets", "lab-db-0-boot", { "muster/host": "db-0" }),
    object("virtualmachineinstances", "web"),
    object("virtualmachineinstances", "neighbour", { "muster/holder": "origin-two" }),
  ];
  const writes: string[] = [];
  const client: any = {
    list: async (path: string) => ({ items: live.filter((it) => path.endsWith(`/${it.path.split("/")[1]}`)) }),
    request: async (method: string, path: string) => writes.push(`${method} ${path.split("/").at(-1)}`),
  };
  const machine: any = { type: "kubernetes:kubevirt.io/v1:VirtualMachine", outputs: lasting };
  const claim: any = { type: "dynamic/muster:FleetClaim", outputs: { holder: "origin-one", keySeed: "seed" } };
  const kept = await fleetKeeper(client, planOf({ web: {}, db: { virtualMachine: true } })).keep({
    ...{ until: new Date(), mayStoreOwnKey: false, before: [machine], lasting: ["VirtualMachine ci/lab-db-0"] },
    state: { resources: [claim, machine], pendingCreates: [] },
  });
  expect([kept, writes]).toMatchObject([{ hosts: ["web-0"], isWhole: false }, ["POST secrets", "PATCH web"]]);
});
