import { cpSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { findOnPath } from "../../../lib/files";
import { capture } from "../../../lib/process";
import { ROOT, scratchFolder } from "../../support/files";
import { toolEnv, type Job } from "./job";

/** The `bin` of the Python environment that has Molecule, testinfra and the Ansible that Molecule insists on. */
function pythonBin() {
  return dirname(realpathSync(findOnPath("molecule", toolEnv(scratchFolder()).PATH)!));
}

export function usePython(job: Job) {
  job.env.PATH = `${pythonBin()}:${job.env.PATH}`;
  return job;
}

/** Installs this checkout's driver with pip, into a folder for PYTHONPATH. pip builds in place, so it gets a copy. */
export async function installDriver() {
  const [source, target] = [scratchFolder(), scratchFolder()];
  for (const name of ["pyproject.toml", "python"]) cpSync(join(ROOT, name), join(source, name), { recursive: true });
  const offline = ["--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"];
  await capture(join(pythonBin(), "python"), ["-m", "pip", "install", ...offline, "--target", target, source]);
  return target;
}
