import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensureTools } from "../../../toolchain/install";
import { SHARED_SANDBOX, toolEnv } from "./environment";
import { TEST_TOOLS } from "./tools";

export default async function setUp(_config: unknown, project: { displayName?: { name: string } }) {
  // Where the provider must be built, it takes longer than all the others together.
  const provider = TEST_TOOLS.filter(({ name }) => name === "pulumi-resource-kubernetes");
  const others = TEST_TOOLS.filter((tool) => !provider.includes(tool));
  await Promise.all([provider, others].map((tools) => ensureTools(tools, (line) => console.error(line))));
  if (project.displayName?.name === "e2e") await startSharedSandbox();
}

async function startSharedSandbox() {
  // From the build, since Jest compiles only what is required while it loads this file.
  const { startSandbox } = require("../../../dist/sandbox/sandbox");
  const home = mkdtempSync(join(tmpdir(), "muster-test-"));
  const sandbox = await startSandbox({ env: toolEnv(home) });
  process.env[SHARED_SANDBOX] = JSON.stringify(sandbox.env, (_, value) => value ?? null);
  (globalThis as any).stopSharedSandbox = () => sandbox.stop().then(() => rmSync(home, { recursive: true }));
}
