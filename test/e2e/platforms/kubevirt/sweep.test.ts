import { rmSync } from "node:fs";
import { eventually, ok } from "../../../support/program";
import { useSandbox } from "../../support/job";

const newJob = useSandbox();

test("sweep finds a fleet without state, and --expired takes only ownerless fleets past their time", async () => {
  const job = await newJob();
  const fleets = async () =>
    [...new Set((await job.objects()).map(({ metadata }) => metadata.labels["muster/fleet"]))].sort();
  const specs = { owned: { ttl: "1s" }, expired: { owner: false, ttl: "1s" }, young: { owner: false, ttl: "1h" } };
  for (const [name, rest] of Object.entries(specs))
    await ok(job.fleet({ node: {} }, { name, ...rest }).up("--wait", "address"));
  rmSync(job.path(".muster"), { recursive: true });

  const listed = await ok(job.muster("sweep", "fleet.yaml", "--expired"));
  expect(listed.stdout).toMatch(
    /^virtualmachineinstances\/expired-node-0-\w+ of the fleet expired in \S+\nsecrets\/expired-.*\n$/,
  );
  expect(await fleets()).toEqual(["expired", "owned", "young"]);
  await ok(job.muster("sweep", "fleet.yaml", "--expired", "--yes"));
  await eventually(async () => !(await fleets()).includes("expired"));
  expect(await fleets()).toEqual(["owned", "young"]);

  await ok(job.muster("sweep", "fleet.yaml", "--yes"));
  await eventually(async () => !(await fleets()).includes("young"));
  expect(await fleets()).toEqual(["owned"]);
});
