import { addressesProvider } from "../../../../components/fleet/cloud/addresses";
import { choicesProvider, expiryFor } from "../../../../components/fleet/cloud/choices";
import { claimProvider } from "../../../../components/fleet/cloud/claim";
import { setHost } from "../../../../components/pulumi/host";
import { fakeCloud, GI, PLACE } from "./fake-cloud";

/** Begins another update, which logs in anew. */
const nextRun = () => setHost({ env: {}, print: () => undefined });
beforeEach(nextRun);
afterAll(() => setHost());

describe("the look-ups", () => {
  const wanting = (machines: Record<string, object>) => {
    const usual = { image: "linux", cpus: 1, memoryBytes: GI, scratchDisks: [], spot: false, settings: {} };
    const requests = Object.entries(machines).map(([machine, own]) => ({ machine, request: { ...usual, ...own } }));
    return { wanted: { place: PLACE, section: {}, hosts: "", requests } };
  };
  const chosenBy = ({ inputs }: any) =>
    Object.values<any>(inputs.chosen.machines).map((it) => `${it.image.id} ${it.size.name}`);

  test("choose the smallest size that fits, or the named one", async () => {
    const machines = { a: {}, b: { memoryBytes: 5 * GI }, c: { cpus: 3 }, d: { size: "older", cpus: 64 } };
    expect(chosenBy(await choicesProvider(fakeCloud().cloud).check!({} as any, wanting(machines)))).toEqual(
      ["small", "roomy", "large", "older"].map((size) => `image-1 ${size}`),
    );
  });

  test("are made again only for a machine whose request has changed", async () => {
    const { cloud, world } = fakeCloud();
    const provider = choicesProvider(cloud);
    const first = await provider.check!({} as any, wanting({ db: {}, app: { cpus: 2 } }));
    Object.assign(world, { image: "image-2", lookUps: 0 });
    const second = await provider.check!(first.inputs!, wanting({ renamed: {}, app: { cpus: 4 } }));
    expect([chosenBy(second), world.lookUps]).toEqual([["image-1 small", "image-2 large"], 1]);
  });

  test("refuse all that cannot be had at once", async () => {
    const machines = { a: { image: "missing" }, b: { cpus: 5 }, c: { size: "smal" } };
    const { failures } = await choicesProvider(fakeCloud().cloud).check!({} as any, wanting(machines));
    expect(failures![0]!.reason.split("\n")).toEqual([
      expect.stringMatching(/machine a .* no image "missing"/),
      expect.stringMatching(/machine b .* 5 CPUs and 1Gi \(the largest is large/),
      expect.stringMatching(/machine c .* did you mean small\?/),
    ]);
  });
});

test.each([
  ["a rerun", 9, {}, "10:00"],
  ["an early edit", 4, { hosts: "edited" }, "10:00"],
  ["a late edit", 6, { hosts: "edited" }, "16:00"],
  ["a rerun after the end", 11, {}, "21:00"],
  ["another ttl", 1, { ttlSeconds: 3600 }, "02:00"],
])("the expiry after %s at %d o'clock", (_, hour, change, time) => {
  const wanted: any = { hosts: "first", ttlSeconds: 10 * 3600 };
  const earlier: any = { wanted, chosen: { expires: "2030-01-01T10:00:00Z" } };
  expect(expiryFor({ ...wanted, ...change }, earlier, Date.UTC(2030, 0, 1, hour))).toBe(`2030-01-01T${time}:00Z`);
});

describe("the claim", () => {
  const inputs = { place: PLACE, fleet: "lab", marks: { origin: "here", holder: "new" } };

  test("keeps its marks in a later job, and refuses another place", async () => {
    const { check } = claimProvider(fakeCloud().cloud);
    const first = (await check!({} as any, { ...inputs, marks: { origin: "here" } })).inputs!;
    expect(first.marks.holder).toMatch(/^[\da-f]{12}$/);
    expect(await check!(first, { ...inputs, marks: { origin: "later", ciJob: "2" } })).toEqual({ inputs: first });
    expect(await check!(first, { ...inputs, place: { namespace: "south" } })).toMatchObject({
      failures: [{ reason: expect.stringMatching(/has the region north.* now gives south/) }],
    });
  });

  test("removes only what this job and stack made under its name before", async () => {
    const { cloud, world } = fakeCloud();
    world.add("lost", { fleet: "lab", holder: "old", origin: "here" });
    world.add("other name", { fleet: "lab-2", holder: "b", origin: "here" });
    world.add("other job", { fleet: "lab", holder: "c", origin: "there", "ci-job": "7" });
    world.add("not muster's", { fleet: "lab" });
    await claimProvider(cloud).create(inputs);
    expect(world.ids()).toEqual(["other name", "other job", "not muster's"]);
  });

  test.each([
    [{ origin: "there" }, /belongs to another job.*muster down --fleet lab\/abcdef/s],
    [{ origin: "here", protect: "true" }, /It has protect: true/],
  ])("refuses the name of a fleet with %j, and removes nothing", async (tags, message) => {
    const { cloud, world } = fakeCloud();
    world.add("lost", { fleet: "lab", holder: "old", origin: "here" });
    world.add("theirs", { fleet: "lab", holder: "abcdef012345", ...tags });
    await expect(claimProvider(cloud).create(inputs)).rejects.toThrow(message);
    expect(world.ids()).toHaveLength(2);
  });

  test("refuses another account in a refresh, an update and a destroy", async () => {
    const { cloud, world } = fakeCloud();
    const provider = claimProvider(cloud);
    const state = (await provider.create(inputs)).outs!;
    world.account = "second";
    nextRun();
    const calls = [
      () => provider.read!("claim", state),
      () => provider.diff!("claim", state, inputs),
      () => provider.delete!("claim", state),
      () => addressesProvider(cloud).delete!("addresses", state as any),
    ];
    for (const call of calls) await expect(call()).rejects.toThrow(/is in the first account.* the second account/);
  });
});

describe("the addresses", () => {
  const inputs: any = {
    place: PLACE,
    holder: "own",
    expected: [{ host: "db-0", id: "VM" }],
    limits: { timeoutSeconds: 60 },
  };
  const tags = { fleet: "lab", holder: "own", host: "db-0" };

  test("are recorded once there, change with the VM, and clear a double of a killed update", async () => {
    const { cloud, world } = fakeCloud();
    const provider = addressesProvider(cloud);
    world.add("vm", tags, { state: "running", address: "127.1.0.1", uid: "1" });
    world.add("double", tags, { state: "running" });
    world.add("leaving", { ...tags, host: "old-0" }, { state: "running" });
    const state = (await provider.create(inputs)).outs!;
    expect([state.records, world.ids()]).toMatchObject([[{ address: "127.1.0.1" }], ["vm", "leaving"]]);
    const [vm] = world.things;
    for (const change of [{}, { address: "127.1.0.2" }, { uid: "2" }, { state: "stopped" as const }]) {
      world.things[0] = { ...vm!, ...change };
      expect(await provider.diff!("", state, inputs)).toEqual({ changes: Object.keys(change).length > 0 });
    }
  });

  test.each([
    ["noRoom", 75, /No room on Fake.*db-0 has no room \(why\)/s],
    ["stopped", 1, /muster restart db-0/],
    ["ending", 1, /db-0 was deleted/],
  ] as const)("are not waited for when the VM is %s", async (state, exitStatus, message) => {
    const { cloud, world } = fakeCloud();
    world.add("vm", tags, { state, reason: "why" });
    await expect(addressesProvider(cloud).create(inputs)).rejects.toMatchObject({
      exitStatus,
      message: expect.stringMatching(message),
    });
  });
});
