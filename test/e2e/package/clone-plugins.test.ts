import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { ROOT, scratchFolder } from "../../support/files";
import { launch, ok } from "../../support/program";
import { toolEnv } from "../support/job";

const CLOUDS = ["aws", "azure-native", "openstack"];
const PLUGINS = CLOUDS.map((name) => `pulumi-resource-${name}`);
const versionOf = (name: string) =>
  JSON.parse(readFileSync(join(ROOT, "node_modules/@pulumi", name, "package.json"), "utf8")).version.replace(/^v/, "");

test("a clone downloads a cloud's plugin only for a stack that uses it", async () => {
  const [clone, tools] = [scratchFolder(), scratchFolder()];
  const project = { ...parse(readFileSync(join(ROOT, "Pulumi.yaml"), "utf8")), main: "index.js" };
  project.runtime.options = { typescript: false };
  for (const { path } of project.plugins.providers) cpSync(join(ROOT, path), join(clone, path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(clone, "node_modules"));
  // Pulumi's own language host names every Pulumi package in node_modules, and muster's launcher names none.
  const packages = CLOUDS.map(
    (name) =>
      `new messages.PackageDependency().setName("${name}").setKind("resource").setVersion("v${versionOf(name)}")`,
  );
  const launcher = readFileSync(join(ROOT, "toolchain/launchers/pulumi-language-nodejs"), "utf8");
  const naming = launcher.replace("GetRequiredPackagesResponse()", `$&.setPackagesList([${packages.join()}])`);
  writeFileSync(join(tools, "pulumi-language-nodejs"), naming, { mode: 0o755 });

  mkdirSync(join(tools, "release"));
  for (const plugin of PLUGINS)
    writeFileSync(join(tools, "release", plugin), `#!/bin/sh\necho "the real plugin ran" >&2\nexit 1\n`, {
      mode: 0o755,
    });
  await ok(
    launch(["tar", "czf", "../release.tgz", ...PLUGINS], { cwd: join(tools, "release"), env: process.env }).result,
  );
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
  for (const name of CLOUDS) {
    const program = `new (require("@pulumi/${name}/provider").Provider)("cloud");`;
    expect((await preview("home", project, program)).output).toContain("the real plugin ran");
    expect(downloads.splice(0)).toEqual([expect.stringContaining(`pulumi-resource-${name}-v${versionOf(name)}-`)]);
  }

  // Without the entries in Pulumi.yaml, any program gets them all.
  await ok(preview("other-home", { ...project, plugins: undefined }, ""));
  expect(downloads).toHaveLength(CLOUDS.length);
  server.close();
});
