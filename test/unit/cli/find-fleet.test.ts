import { chooseFleet, nameOf, type Need } from "../../../cli/fleet/find";
import type { FleetOptions } from "../../../cli/options";

interface Fleet {
  name: string;
  id: string;
  namespace?: string;
  owner?: string;
  madeBy?: string;
  hosts?: string[];
}

/** A stack whose state records this fleet. Without an id, its first update has not ended. */
const stackOf = (name: string, id?: string, rest: object = {}): any => ({
  name,
  record: { name, namespace: "ci" },
  state: { name, id, namespace: "ci", ...rest },
});

async function choose(fleets: Fleet[], stacks: any[], options: FleetOptions = {}, need: Partial<Need> = {}) {
  const directory: any = {
    defaultNamespace: "ci",
    fleetIn: (state: any) => state.id && state,
    list: async (namespace: string, states: any[]) =>
      fleets
        .filter((it) => (it.namespace ?? "ci") === namespace)
        .map(({ madeBy, hosts = ["web-0"], ...summary }) => ({
          ...{ summary: { ...summary, namespace }, madeBy, hosts },
          state: states.find(({ id }) => id === summary.id),
        })),
    requireSameCluster: async ({ isElsewhere }: any) => isElsewhere && Promise.reject(new Error("another cluster")),
    explainAbsence: async (_: string, name: string) => (name === "okd" ? "is a cluster." : undefined),
  };
  return chooseFleet(directory, stacks, options, { mayGuess: false, ...need }).then(
    ({ fleet }) => nameOf(fleet.summary),
    (error) => error.message,
  );
}

const [A, B] = [
  { name: "lab", id: "aaaaaa" },
  { name: "lab", id: "bbbbbb" },
];

test("of several fleets with one name, the state, the owner pod or the id says which", async () => {
  const lab = { fleet: "lab" };
  expect(await choose([A, B], [], lab)).toMatch(/Several fleets fit[^]*lab\/aaaaaa[^]*lab\/bbbbbb/);
  expect(await choose([A, B], [stackOf("lab", B.id)], lab)).toBe("lab/bbbbbb");
  expect(await choose([A, { ...B, madeBy: "thisJob" }], [], lab)).toBe("lab/bbbbbb");
  expect(await choose([A, B], [stackOf("lab", B.id)], { fleet: "lab/aaaaaa" })).toBe("lab/aaaaaa");
});

test("a name that has passed to a neighbour is not followed", async () => {
  const lab = { fleet: "lab" };
  expect(await choose([B], [stackOf("lab", A.id)], lab)).toMatch(/is gone.*someone else's[^]*--fleet lab\/bbbbbb/);
  expect(await choose([B], [stackOf("lab", A.id, { isElsewhere: true })], lab)).toBe("another cluster");
  const running = { ...B, owner: "other-pod", madeBy: "anotherJob" };
  expect(await choose([running], [], lab)).toMatch(/is another job's/);
  expect(await choose([running], [], { fleet: "lab/bbbbbb" })).toBe("lab/bbbbbb");
  expect(await choose([{ ...running, owner: undefined }], [], lab)).toBe("lab/bbbbbb");
});

test("with no name, it is the one brought up from here, in its own namespace", async () => {
  const stack = stackOf("lab", A.id, { namespace: "far" });
  expect(await choose([{ ...A, namespace: "far" }, B], [stack])).toBe("lab/aaaaaa");
  const two = [A, { name: "db", id: B.id, hosts: ["db-0"] }];
  const stacks = [stackOf("lab", A.id), stackOf("db", B.id)];
  expect(await choose(two, stacks)).toMatch(/Several fleets fit/);
  expect(await choose(two, stacks, {}, { host: "db-0" })).toBe("db/bbbbbb");
});

test("only a verb that changes nothing takes a fleet that nothing shows to be the caller's", async () => {
  const fleets = [A, { name: "db", id: B.id }];
  expect(await choose([A], [], {}, { mayGuess: true })).toBe("lab/aaaaaa");
  expect(await choose(fleets, [stackOf("lab")], {}, { mayGuess: true })).toBe("lab/aaaaaa");
  expect(await choose([A], [])).toMatch(/No state here records a fleet/);
  expect(await choose(fleets, [stackOf("lab")])).toMatch(/No state here records a fleet/);
});

test.each([
  [{ fleet: "lba" }, {}, 'The namespace ci has no fleet "lba"; did you mean lab?'],
  [{ fleet: "lab/aaaaab" }, {}, "did you mean lab/aaaaaa?"],
  [{ fleet: "lab" }, { host: "web0" }, 'The fleet lab has no host "web0"; did you mean web-0?'],
  [{ fleet: "okd" }, {}, "okd is a cluster."],
  [{ fleet: "lab", namespace: "empty" }, {}, "The namespace empty has no fleets. Check --namespace"],
])("%j with %j is explained", async (options, need, expected) => {
  expect(await choose([A], [], options, need)).toContain(expected);
});
