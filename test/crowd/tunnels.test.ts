import { MUSTER, useOwnSandbox } from "../e2e/support/job";
import { isolation } from "../e2e/support/networks";
import { ok } from "../support/program";

const newJob = useOwnSandbox();

test("50 hosts are reached through the API server, all at the same moment", async () => {
  const job = (await newJob()).fleet({ node: { count: 50 } });
  // The guests share this machine's folders, so each can wait until all the others are in.
  const meet = `cd '${job.path("in")}'; touch $(hostname); until [ $(ls | wc -l) = 50 ]; do sleep 1; done; hostname`;
  job.write("in/.keep", "");
  const logins = `for i in $(seq 0 49); do ssh -n -F "$MUSTER_SSH_CONFIG" node-$i "$0" & done; wait`;
  const run = [...MUSTER, "run", "fleet.yaml", "--", "timeout", "200", "sh", "-c", logins, meet];
  const { stdout } = await ok(job.run(...isolation(job), ...run));
  expect(new Set(stdout.match(/^node-\d+$/gm)).size).toBe(50);
});
