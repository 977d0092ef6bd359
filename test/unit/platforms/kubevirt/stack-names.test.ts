import { findPlainName } from "../../../../cli/plain-name";
import { claimProvider } from "../../../../components/platforms/kubevirt/claim/provider";
import { parseText } from "../../../../stacks/document";
import type { FleetSpec } from "../../../../stacks/fleet/spec";
import { loadSpec } from "../../../../stacks/load";
import { underMocks } from "../../../support/mocks";
import { fleetOf } from "../../../support/specs";

const PLAIN = { stack: "dev", config: () => undefined };
const machines = { node: {}, db: { virtualMachine: { rootDisk: { size: "1Gi" } } } };

function load({ env = {}, ...options }: any, rest: object = {}, stem: string | null = "lab") {
  const document = parseText(JSON.stringify(fleetOf(machines, { namespace: "ci", ...rest })), "spec");
  return loadSpec({ ...document, stem: stem ?? undefined }, { env, ...options }) as FleetSpec;
}

test.each([
  ["lab-dev", PLAIN, {}, "lab"],
  ["gitlab-7-dev", { ...PLAIN, env: { CI_JOB_ID: "7" } }, {}, "lab"],
  ["dev", PLAIN, {}, null],
  ["mine", PLAIN, { name: "mine" }, "lab"],
  ["lab", { stack: "dev" }, {}, "lab"],
  ["gitlab-7", { stack: "dev", env: { CI_JOB_ID: "7" } }, {}, "lab"],
])("the fleet is called %s with %j and %j", (name, options, rest, stem) => {
  expect(load(options, rest, stem).plan.name).toBe(name);
});

/** The Kubernetes objects' names and the claim's inputs, when the stack's claim has this name from before. */
async function update(spec: FleetSpec, earlier?: string) {
  const run = (identity?: object) =>
    underMocks(() => spec.program(), {
      outputs: {
        FleetClaim: () => ({ holder: "h", keySeed: "00".repeat(32), ...(identity && { identity }) }),
        FleetAddresses: () => ({ records: [] }),
      },
    });
  const offered = (await run()).named("fleet-claim").inputs;
  const before = earlier ? { ...offered, identity: { ...offered.identity, fleet: earlier } } : {};
  const { inputs } = await claimProvider.check!(before, offered);
  const { resources } = await run(inputs!.identity);
  return { claim: inputs!, objects: resources.flatMap(({ inputs }) => inputs.metadata?.name ?? []).sort() };
}

test("a stack whose fleet has the name of 0.1.0 keeps it, with every object and disk", async () => {
  const [kept, asBefore] = [await update(load(PLAIN), "lab"), await update(load({ stack: "dev" }))];
  expect(kept).toEqual(asBefore);
  expect(kept.claim.names).toMatchObject({ datavolumes: [expect.stringMatching(/^lab-db-0/)] });
});

test.each([undefined, "lab-dev", "other"])(
  "a stack whose fleet was called %s gets the stack's name",
  async (earlier) => {
    const { claim, objects } = await update(load(PLAIN), earlier);
    expect([claim.identity.fleet, claim.former]).toEqual(["lab-dev", undefined]);
    expect(objects.map((name) => name.startsWith("lab-dev-"))).toEqual([true, true, true, true]);
  },
);

test.each([
  ["lab-dev", {}, "lab-dev"],
  ["lab", {}, undefined],
  ["lab-dev", { name: "lab" }, undefined],
])("in a stack whose fleet is called %s, the CLI gives a spec with %j the name %s", async (fleet, rest, name) => {
  const resources = [{ type: "pulumi-nodejs:dynamic/muster:FleetClaim", outputs: { identity: { fleet } } }];
  const stack: any = { read: async () => ({ deployment: { resources } }) };
  expect(await findPlainName(load({ stack: "dev" }, rest), stack)).toBe(name);
});

test("a name that is written into the spec wins over the one of 0.1.0", async () => {
  expect((await update(load(PLAIN, { name: "mine" }), "lab")).claim.identity.fleet).toBe("mine");
});
