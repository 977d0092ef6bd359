import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf } from "../../../lib/errors";
import { quote, type Report } from "../../../lib/faults";
import { digest } from "../../../lib/names";
import type { ChartSettings } from "./schema";

export interface Chart {
  /** The arguments that name the chart on Helm's command line. */
  args: string[];
  /** The absolute path of a local chart. */
  path?: string;
  /** A digest of the chart's content or address. It does not depend on where a local chart is checked out. */
  digest: string;
}

/** The user and password in a URL. */
export const URL_CREDENTIALS = /(?<=:\/\/)[^/\s]+(?=@)/g;

/** A path is relative to `folder`. */
export function findChart({ chart, repository, version }: ChartSettings, folder: string, report: Report): Chart {
  const isUrl = /^https?:\/\//.test(chart);
  if (repository === undefined && !isUrl && !chart.startsWith("oci://")) {
    if (version !== undefined) report(["version"], "cannot go with a local chart; remove it, or add repository");
    return localChart(chart, resolve(folder, chart), report);
  }
  if (version === undefined && !isUrl) {
    report(["version"], "is missing; without it the chart could change while the spec does not");
  }
  const args = [...(repository ? [`--repo=${repository}`] : []), ...(version ? [`--version=${version}`] : [])];
  return { args: [...args, "--", chart], digest: digest([args, chart], 64) };
}

function localChart(written: string, path: string, report: Report): Chart {
  const fault = (message: string): Chart => (report(["chart"], message), { args: [], digest: "" });
  if (!existsSync(path)) {
    return fault(`${quote(written)} does not exist; give a chart's folder or archive, or add repository`);
  }
  if (statSync(path).isDirectory() && !existsSync(join(path, "Chart.yaml"))) {
    return fault(`${quote(written)} is not a chart: it has no Chart.yaml`);
  }
  try {
    return { args: [path], path, digest: digest(contents(path), 64) };
  } catch (error) {
    return fault(`cannot be read: ${messageOf(error)}`);
  }
}

/** It follows links, as Helm does. */
function contents(path: string): unknown {
  if (!statSync(path).isDirectory()) return createHash("sha256").update(readFileSync(path)).digest("hex");
  const names = readdirSync(path).filter((name) => name !== ".git");
  return Object.fromEntries(names.map((name) => [name, contents(join(path, name))]));
}
