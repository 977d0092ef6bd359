import { ok } from "../../support/program";
import { useSandbox } from "../support/job";

const newJob = useSandbox();

test("plain pulumi up returns when ready holds, fails when it does not, and then reports no change", async () => {
  const job = await newJob();
  const machines = { node: {}, appliance: { bootFormat: "none" } };
  job.fleet(machines, { ready: { command: `test -e ${job.path("go")}` } });
  await job.usePlainPulumi();
  const up = job.start("pulumi", "up", "--yes", "--skip-preview", "--non-interactive");
  await up.printed(/ready command exits with 1/);
  job.write("go", "");
  expect((await ok(up.result)).output).toContain("has passed its ready command");
  await ok(job.pulumi("preview", "--expect-no-changes"));
  expect((await ok(job.pulumi("stack", "export"))).stdout).not.toContain("PRIVATE KEY");

  const uids = await job.uids();
  job.fleet(machines, { ready: "cloud-init" });
  await ok(job.muster("export"));
  await ok(job.ssh("node-0", String.raw`printf '#!/bin/sh\necho status: error\n' > .bin/cloud-init`));
  const { status, output } = await job.pulumi("up", "--yes", "--skip-preview");
  expect([status === 0, output]).toEqual([
    false,
    expect.stringContaining("node-0 has finished cloud-init with an error"),
  ]);
  expect(await job.uids()).toEqual(uids);
});
