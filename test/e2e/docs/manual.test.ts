import { cpSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../support/files";
import { codeBlocks, PAGES } from "../../support/manual";
import { ok } from "../../support/program";
import { useSandbox } from "../support/job";
import { installPacked } from "./packed";

const newJob = useSandbox();
const scripts = (page: string) => codeBlocks(page).flatMap(({ language, code }) => (language === "sh" ? [code] : []));

test.each(Object.keys(PAGES).filter((page) => scripts(page).length > 0))("the commands of %s work", async (page) => {
  const job = await newJob({ pod: false });
  job.env.KUBECONFIG = job.sandbox.controlPlane.kubeconfig("admin");
  job.write("tests/files/ubuntu24-flannel-ha.yml", "cloud_image: ubuntu-2404\nmode: ha\n");
  if (page === "docs/ci.md") await installPacked(job.folder);
  else {
    for (const folder of ["examples", "deploy"]) cpSync(join(ROOT, folder), job.path(folder), { recursive: true });
    job.copyCheckout();
  }
  job.standIn({
    npx: 'exec "$@"',
    // .ci/run and other tests run these. Here it is only checked that a script exists.
    npm: `[ "$1" != run ] || grep -q "^    \\"$2\\":" package.json`,
    docker: 'test -f "$3"',
  });
  const { output } = await job.shell(scripts(page).join("\n"));
  expect(output).not.toMatch(/^error|\[WARNING\]: (Unable to parse|provided hosts list is empty)/m);
});

test("the library's example of a cluster works", async () => {
  const job = await newJob({ pod: false, extended: true });
  await job.usePlainPulumi();
  cpSync(join(ROOT, "examples", "assets"), job.path("assets"), { recursive: true });
  job.useProgram("staged-cluster.ts");
  await ok(job.pulumi("up", "--yes", "--skip-preview", "--config", `namespace=${job.namespace}`));
  const { stdout } = await ok(job.pulumi("stack", "output", "inventory", "--json"));
  expect(Object.keys(JSON.parse(stdout).all.hosts)).toHaveLength(4);
});
