import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { StackFiles } from "../../../cli/engine/file-backend";
import { scratchFolder } from "../../support/files";
import { launch, ok } from "../../support/program";
import { toolEnv } from "../support/job";

test("a stack file that muster writes is where, and what, Pulumi expects", async () => {
  const backend = scratchFolder();
  const env = {
    ...toolEnv(backend),
    PULUMI_BACKEND_URL: `file://${backend}`,
    PULUMI_CONFIG_PASSPHRASE: "x",
    PULUMI_SKIP_UPDATE_CHECK: "true",
  };
  const pulumi = (...args: string[]) =>
    ok(launch(["pulumi", ...args, "--non-interactive"], { cwd: backend, env }).result);
  writeFileSync(join(backend, "Pulumi.yaml"), "name: muster\nruntime: nodejs\n");
  await pulumi("stack", "init", "organization/muster/theirs", "--no-select");
  expect(["theirs", "ours"].map((name) => StackFiles.find(backend, "muster", name)?.create())).toEqual([false, true]);

  const version = (name: string) =>
    JSON.parse(readFileSync(join(backend, ".pulumi/stacks/muster", `${name}.json`), "utf8")).version;
  expect(version("ours")).toBe(version("theirs"));
  expect((await pulumi("stack", "ls")).stdout).toMatch(/^ours /m);
});
