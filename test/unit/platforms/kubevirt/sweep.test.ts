import { expiredObjects } from "../../../../components/platforms/kubevirt/sweep";
import { faultsOf, fleetOf, load } from "../../../support/specs";

const NOW = Date.parse("2030-01-01T12:00:00Z");
const object = (fleet: string, created: string, ttl?: string, rest: object = {}): any => ({
  metadata: {
    labels: { "muster/fleet": fleet },
    annotations: { "muster/ttl": ttl },
    creationTimestamp: `2030-01-01T${created}:00Z`,
    ...rest,
  },
});

test("a fleet expires when it has no owner and every one of its objects is past its time", () => {
  const expired = [object("old", "10:00", "1h"), object("old", "11:00", "1h")];
  const others = [
    object("grown", "09:00", "1h"),
    object("grown", "11:30", "1h"),
    object("for-ever", "00:00"),
    object("garbled", "00:00", "soon"),
    object("old", "00:00", "1h", { ownerReferences: [{ uid: "pod" }] }),
  ];
  expect(expiredObjects([...others, ...expired], NOW)).toEqual(expired);
});

test("what a failed run has kept goes at its own time, whatever its ttl and the rest of its fleet", () => {
  const kept = (fleet: string, until: string) =>
    object(fleet, "00:00", undefined, {
      annotations: { "muster/ttl": "1h", "muster/kept-until": `2030-01-01T${until}:00Z` },
    });
  const objects = [kept("mixed", "11:00"), object("mixed", "00:00"), kept("wanted", "13:00")];
  expect(expiredObjects(objects, NOW)).toEqual([objects[0]]);
});

test("a time to live is checked, and renames nothing", () => {
  expect(faultsOf(fleetOf({ node: {} }, { ttl: "2 days" }))).toEqual([
    expect.stringMatching(/ttl: .* is not a duration/),
  ]);
  const objects = (rest: object) => load(fleetOf({ node: {} }, rest)).render();
  expect(objects({ ttl: "2h" })).toEqual(objects({}));
});
