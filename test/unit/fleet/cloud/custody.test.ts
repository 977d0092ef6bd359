import { addedTo } from "../../../../components/fleet/cloud/console";
import { holderId } from "../../../../lib/ci-job";
import { fakeCloud, stateWith } from "./fake-cloud";

const OWN = { fleet: "lab", holder: "own" };
const [PAST, FUTURE] = ["2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"];
const namesOf = (found: { object?: { name: string } }[]) => found.map(({ object }) => object!.name);

test("up clears what the state lacks and VMs that will never run, and leaves a stopped one and a neighbour", async () => {
  const { world, load } = fakeCloud();
  for (const state of ["running", "stopped", "noRoom", "failed"] as const) world.add(state, OWN, { state });
  world.add("unrecorded", OWN);
  world.add("neighbour", { fleet: "lab", holder: "other" });
  const { debris } = await load().custody.survey(stateWith("RUNNING", "stopped", "noRoom", "failed"), "up");
  expect(namesOf(debris)).toEqual(["noRoom", "failed", "unrecorded"]);
});

test("another account stops up and down, and another region stops only up", async () => {
  const { world, load } = fakeCloud();
  const { custody } = load({ fake: { region: "south" } });
  await expect(custody.survey(stateWith(), "up")).rejects.toThrow("has the region north");
  await custody.survey(stateWith(), "down");
  world.account = "second";
  for (const purpose of ["up", "down"] as const)
    await expect(load().custody.survey(stateWith(), purpose)).rejects.toThrow("now lead to the second account");
});

test("down owns what has the state's holder, or with no state what this stack made and did not protect", async () => {
  const { world, load } = fakeCloud();
  const location = { stack: "lab", backend: "file:///state" };
  const origin = holderId(
    { PULUMI_BACKEND_URL: location.backend },
    { project: "muster", stack: "lab", resource: "fleet" },
    undefined,
  );
  for (const id of ["recorded", "stray"]) world.add(id, { ...OWN, origin });
  world.add("protected", { fleet: "lab", holder: "b", origin, protect: "true" });
  world.add("neighbour", { fleet: "lab", holder: "c", origin: "there" });
  const ownerships = async (state: any) => (await load().custody.findLeftovers(state)).map((it) => it.ownership);
  expect(await ownerships(stateWith("recorded"))).toEqual(["recorded", "unrecorded"]);
  expect(await ownerships({ resources: [], location })).toEqual(["unrecorded", "unrecorded", "foreign", "foreign"]);
});

test("sweep takes a fleet whole once all of it has expired, and never for a time that it cannot read", async () => {
  const { world, load } = fakeCloud();
  const fleets = { old: [PAST, PAST], half: [PAST, FUTURE], endless: ["never"], slip: ["12"], blank: [""] };
  for (const [fleet, times] of Object.entries(fleets))
    times.forEach((expires, i) => world.add(`${fleet}-${i}`, { fleet, holder: fleet, expires }));
  world.add("not muster's", { fleet: "old", expires: PAST });
  expect(namesOf(await load().findMarked!({ expired: true }))).toEqual(["old-0", "old-1"]);
});

test("a kept fleet has its new expiry until the next run takes it back", async () => {
  const { world, load } = fakeCloud();
  const state = stateWith();
  state.resources.push({ type: "x/muster:FakeFleetChoices", outputs: { chosen: { expires: FUTURE } } });
  const keeper = load().keeper!();
  const request: any = { until: new Date(PAST), state };
  world.add("network", { ...OWN, expires: FUTURE });
  expect([await keeper.keep(request), await keeper.reclaim(state)]).toEqual([undefined, false]);
  world.add("vm", { ...OWN, expires: FUTURE, host: "db-0" }, { state: "running" });
  const expiries = () => world.things.map(({ tags }) => tags["muster-expires"]);
  expect([await keeper.keep(request), expiries()]).toMatchObject([{ hosts: ["db-0"], hasKey: false }, [PAST, PAST]]);
  expect([await keeper.reclaim(state), expiries(), await keeper.reclaim(state)]).toEqual([
    true,
    [FUTURE, FUTURE],
    false,
  ]);
});

test("exit status 75 is only for an update in which every failure is a lack of room", async () => {
  const { world, load } = fakeCloud();
  world.add("vm", { ...OWN, host: "app-0" }, { state: "noRoom", reason: "No valid host" });
  const explain = (...causes: object[]) => load().explain!({ causes } as any);
  const said = { name: "fleet-db-0", text: "fleet-db-0: error: 1 error occurred:\n\t* creating: Full\n" };
  const unsaid = { name: "fleet-app-0", text: "unexpected state" };
  expect(await explain(said, unsaid)).toMatchObject({
    exitStatus: 75,
    failure: { hosts: ["db-0", "app-0"] },
    message: expect.stringContaining("\n  db-0: creating: Full\n  app-0: No valid host\n"),
  });
  expect([await explain(said, { name: "fleet-web-0", text: "denied" }), await explain()]).toEqual([
    undefined,
    undefined,
  ]);
});

test("a login is read from a VM's tags only if they have the plain form", async () => {
  const { world, definition } = fakeCloud();
  const vm = { state: "running", address: "127.1.0.1" } as const;
  const key = "ssh-ed25519 AAAA";
  world.add("a", { ...OWN, host: "sound", login: "muster:22", "host-key": key }, vm);
  world.add("b", { ...OWN, host: "odd-user", login: "two words:22", "host-key": key }, vm);
  world.add("c", { ...OWN, host: "odd-key", login: "muster:22", "host-key": `${key}\nmore` }, vm);
  const [fleet] = await (await definition.openDirectory!({})).list("north");
  expect(await Promise.all(["sound", "odd-user", "odd-key"].map((host) => fleet!.loginTo(host)))).toMatchObject([
    { host: { address: "127.1.0.1", user: "muster", port: 22, hostKey: key } },
    undefined,
    undefined,
  ]);
});

test("the console shows what a log has gained, also once its start is dropped", () => {
  const lines = (from: number, to: number) =>
    Array.from({ length: to - from }, (_, i) => `line ${from + i}\n`).join("");
  const added = [lines(0, 205), lines(100, 205), "a new boot\n"].map((log) => addedTo(lines(0, 200), log));
  expect(added).toEqual([lines(200, 205), lines(200, 205), "a new boot\n"]);
});
