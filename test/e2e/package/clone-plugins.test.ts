import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { ROOT, scratchFolder } from "../../support/files";
import { launch, ok } from "../../support/program";
import { toolEnv } from "../support/job";

const PLUGIN = "pulumi-resource-azure-native";
const { version } = JSON.parse(readFileSync(join(ROOT, "node_modules/@pulumi/azure-native/package.json"), "utf8"));

test("a clone downloads Azure's plugin only for a stack that uses it", async () => {
  const [clone, tools] = [scratchFolder(), scratchFolder()];
  const project = { ...parse(readFileSync(join(ROOT, "Pulumi.yaml"), "utf8")), main: "index.js" };
  project.runtime.options = { typescript: false };
  for (const { path } of project.plugins.providers) cpSync(join(ROOT, path), join(clone, path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(clone, "node_modules"));
  // Pulumi's own language host names every Pulumi package in node_modules, and muster's launcher names none.
  const azure = `new messages.PackageDependency().setName("azure-native").setKind("resource").setVersion("v${version}")`;
  const launcher = readFileSync(join(ROOT, "toolchain/launchers/pulumi-language-nodejs"), "utf8");
  const naming = launcher.replace("GetRequiredPackagesResponse()", `$&.setPackagesList([${azure}])`);
  writeFileSync(join(tools, "pulumi-language-nodejs"), naming, { mode: 0o755 });

  mkdirSync(join(tools, "release"));
  writeFileSync(join(tools, "release", PLUGIN), `#!/bin/sh\necho "the real plugin ran" >&2\nexit 1\n`, { mode: 0o755 });
  await ok(launch(["tar", "czf", "../release.tgz", PLUGIN], { cwd: join(tools, "release"), env: process.env }).result);
  const downloads: string[] = [];
  const server = createServer(({ url }, response) => {
    downloads.push(url!);
    response.end(readFileSync(join(tools, "release.tgz")));
  }).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");

  const usual = toolEnv(tools);
  const env = {
    ...usual,
    PATH: `${tools}:${usual.PATH}`,
    PULUMI_BACKEND_URL: `file://${scratchFolder()}`,
    PULUMI_CONFIG_PASSPHRASE: "test",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES: `.*=http://127.0.0.1:${(server.address() as AddressInfo).port}`,
  };
  const pulumi = (home: string, ...args: string[]) =>
    launch(["pulumi", ...args, "--non-interactive"], { cwd: clone, env: { ...env, PULUMI_HOME: join(tools, home) } })
      .result;
  const preview = (home: string, settings: object, program: string) => {
    writeFileSync(join(clone, "Pulumi.yaml"), stringify(settings));
    writeFileSync(join(clone, "index.js"), program);
    return pulumi(home, "preview", "--stack=dev");
  };
  writeFileSync(join(clone, "index.js"), "");
  writeFileSync(join(clone, "Pulumi.yaml"), stringify(project));
  await ok(pulumi("home", "stack", "init", "dev"));

  await ok(preview("home", project, ""));
  expect(downloads).toEqual([]);
  const usesAzure = 'new (require("@pulumi/azure-native/provider").Provider)("azure");';
  expect((await preview("home", project, usesAzure)).output).toContain("the real plugin ran");
  expect(downloads).toEqual([expect.stringContaining(`${PLUGIN}-v${version}-`)]);

  // Without the entry in Pulumi.yaml, any program gets it.
  await ok(preview("other-home", { ...project, plugins: undefined }, ""));
  expect(downloads).toHaveLength(2);
  server.close();
});
