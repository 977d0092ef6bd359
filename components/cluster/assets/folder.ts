import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { ClusterIdentity } from "../identity";
import { isRecord, type Data } from "../../../lib/merge";
import { isDnsLabel } from "../../../lib/names";
import { messageOf } from "../../../lib/errors";
import { collectFaults, quote, type Fault, type Report } from "../../../lib/faults";
import { readManifests, type Manifests } from "./manifests";
import { textAt } from "./values";

/** What `openshift-install create ignition-configs` left in a folder. */
export interface Assets {
  identity: ClusterIdentity;
  metadata: Data;
  masterIgnition: string;
  /** Undefined if there is no sound worker.ign. */
  workerIgnition?: string;
  /** Undefined if bootstrap.ign is gone or holds no install-config. */
  manifests?: Manifests;
  /** The manifests that are there and cannot be read. */
  unreadable: Fault[];
}

const AT = ["assets"];
const FIX = "name the folder that openshift-install create ignition-configs wrote";

/** No fault of bootstrap.ign as a whole is reported, since only a cluster that still has its bootstrap stage needs it. */
export function readFolder(
  folder: string,
  givenDomain: string | undefined,
  report: Report,
  identityOnly: boolean = false,
): Assets {
  const metadata = readJson(join(folder, "metadata.json"), report)?.data;
  const masterIgnition = readIgnitionFile(join(folder, "master.ign"), identityOnly ? () => undefined : report) ?? "";
  const workerIgnition = readIgnitionFile(join(folder, "worker.ign"), () => undefined);
  const bootstrapConfig = readJson(join(folder, "bootstrap.ign"), () => undefined)?.data;
  const { faults: unreadable, report: reportUnreadable } = collectFaults();
  const manifests = bootstrapConfig && readManifests(bootstrapConfig, reportUnreadable);
  const name = (key: string, fits: (text: string) => boolean): string => {
    const value = metadata?.[key];
    if (typeof value === "string" && fits(value)) return value;
    if (metadata) report(AT, `metadata.json has ${quote(value)} as its ${key}, which is not a usable name; ${FIX}`);
    return "";
  };
  const infraId = name("infraID", (text) => isDnsLabel(text) && text.length <= 27);
  const clusterName = name("clusterName", isDomain);

  // Older installers write the domain nowhere but in the address that master.ign points at.
  const pointedAt = /https:\/\/api-int\.([\w.-]+):22623\//.exec(masterIgnition)?.[1];
  const inAssets = pointedAt?.startsWith(`${clusterName}.`) ? pointedAt.slice(clusterName.length + 1) : undefined;
  const configured = textAt(manifests?.installConfig, "baseDomain");
  const baseDomain = givenDomain?.toLowerCase().replace(/\.$/, "") ?? inAssets ?? configured ?? "";
  if (givenDomain === undefined && baseDomain === "") {
    if (clusterName && masterIgnition && !identityOnly)
      report(["baseDomain"], "is missing, and master.ign does not name it", "missing");
  } else if (!isDomain(baseDomain)) {
    report(["baseDomain"], `${quote(givenDomain ?? baseDomain)} is not a domain, such as example.com`);
  } else if (inAssets && inAssets !== baseDomain) {
    report(
      ["baseDomain"],
      `is ${quote(givenDomain)}, but the machines will look for api-int.${pointedAt}; leave it out`,
    );
  }
  const identity = { infraId, clusterName, baseDomain };
  return { identity, metadata: metadata ?? {}, masterIgnition, workerIgnition, manifests, unreadable };
}

/** No message quotes the content, which holds the cluster's keys. */
export function readIgnitionFile(path: string, report: Report): string | undefined {
  const file = readJson(path, report);
  if (!file) return undefined;
  const { ignition } = file.data;
  if (isRecord(ignition) && String(ignition.version).startsWith("3.")) return file.text;
  report(AT, `${path} is not an Ignition config of version 3; ${FIX}`);
  return undefined;
}

function readJson(path: string, report: Report): { text: string; data: Data } | undefined {
  let problem = "is not a JSON object";
  try {
    const text = readFileSync(path, "utf8");
    const data: unknown = JSON.parse(text);
    if (isRecord(data)) return { text, data };
  } catch (error) {
    if (!existsSync(path)) problem = "does not exist";
    else if (!(error instanceof SyntaxError)) problem = `cannot be read (${messageOf(error)})`;
  }
  report(AT, `${path} ${problem}; ${FIX}`);
  return undefined;
}

function isDomain(text: string): boolean {
  return text.split(".").every(isDnsLabel);
}
