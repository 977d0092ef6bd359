import { useOwnSandbox } from "../e2e/support/job";
import { ok } from "../support/program";

// Apart from the other end-to-end tests, which it would starve.

const newJob = useOwnSandbox();

test("20 fleets at once in one namespace, all flapping, get 20 right inventories", async () => {
  const { namespace } = await newJob({ scripts: { all: "flap,lose-address" } });
  const jobs = await Promise.all(
    Array.from({ length: 20 }, (_, i) => newJob({ namespace, env: { CI_JOB_ID: String(i) } })),
  );
  await Promise.all(jobs.map((job) => ok(job.fleet({ node: { count: 2 } }).up())));
  expect(new Set(jobs.flatMap((job) => Object.values(job.addresses()))).size).toBe(40);
  // Each VM takes only its own fleet's key, and each inventory only its own VM's host key.
  for (const job of jobs)
    for (const host of ["node-0", "node-1"]) expect((await ok(job.ssh(host))).stdout).toBe(`${host}\n`);
}, 600_000);
