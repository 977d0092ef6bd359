import { ok } from "../../support/program";
import { IMAGE, useSandbox } from "../support/job";

const newJob = useSandbox();

test("a review shows what goes and why, against the cluster, and holds no secret", async () => {
  const job = await newJob();
  const script = (token: string) => ({ cloudInit: `#!/bin/sh\necho ${token}` });
  await ok(job.fleet({ db: script("hunter2"), web: { count: 3 }, cache: {} }).up());
  const preview = async (...flags: string[]) => (await ok(job.muster("preview", "fleet.yaml", ...flags))).stdout;
  const objects = await job.objects();

  job.fleet({ db: script("hunter3"), web: { count: 2, memory: "4Gi" }, cache: {}, extra: {} });
  const comment = await preview("--format", "markdown");
  expect(comment.split("\n")[0]).toMatch(/^\*\*6 to replace, 2 to delete, 2 to create, 1 to update\*\*/);
  expect(comment.split("\n\n#### ")[1]).toBe(
    [
      "Replacements and deletions\n",
      "- **Replace** `db-0` (Secret, VirtualMachineInstance)",
      "  - `boot data`",
      "- **Replace** `web-0`, `web-1` (Secret, VirtualMachineInstance)",
      ...["memory.guest", "resources.limits.memory", "resources.requests.memory"].map(
        (path) => `  - \`spec.domain.${path}\`: \`"2Gi"\` → \`"4Gi"\``,
      ),
      "- **Delete** `web-2` (Secret, VirtualMachineInstance)",
      "  - `machines.web.count` is now `2`",
    ].join("\n"),
  );
  expect(comment).toContain("| **In all** | 5 | 5 | 14Gi | 1.25 | 14Gi |");
  const json = await preview("--format", "json");
  expect(JSON.parse(json)).toMatchObject({ checked: true, totals: { replace: 6, delete: 2, create: 2, update: 1 } });
  expect(comment + json).not.toMatch(/hunter|PRIVATE KEY|Nothing was checked/);

  job.fleet({ db: script("hunter2"), web: { count: 3 }, cache: { image: IMAGE, vars: { tier: "gold" } } });
  expect(await preview()).toContain('Output inventory\n             cache-0.vars.tier: nothing -> "gold"');
  expect(await preview("--offline")).toContain("12 to create.\nNothing was checked against a cluster");
  expect((await job.objects()).map(({ metadata }) => metadata.uid)).toEqual(
    objects.map(({ metadata }) => metadata.uid),
  );
});
