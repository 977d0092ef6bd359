import { DEFAULT_PLATFORM } from "../../components/platforms";
import { collectFaults, faultsError, quote, type Path, type Report } from "../../lib/faults";
import { isRecord, valueAt, type Data } from "../../lib/merge";
import type { Env } from "../../lib/process";
import type { SpecDocument } from "../document";
import type { LoadOptions } from "../spec";
import { refuseTags } from "../tags";
import { roleKeys, roleLogin } from "./kubespray-role";
import { DEFAULT_IMAGE, DEFAULT_USER } from "./molecule-kubevirt";
import { isPlatformKey, readPlatform, type Platform } from "./molecule-platform";
import { asInScenario, scenarioFleetName } from "./molecule-scenario";
import { loadOnPlatforms } from "./platforms";
import type { FleetSpec, PlatformChoice } from "./spec";
import { loadTranslation, sortedByName } from "./translation";

/** The names that muster's driver answers to. Any other driver's options are its own. */
const DRIVERS = ["muster", "molecule-muster", "kubevirt"];
const OPTIONS = ["driver", "options"];

/** One command may load a file several times. */
const warned = new Set<string>();

/** Reads a molecule.yml: each platform is one VM, and `driver.options` has the keys of the fleet. */
export function loadMolecule(given: SpecDocument, items: Data[], options: LoadOptions): FleetSpec {
  const { platform: written } = readDriver(given.data, options.env, () => undefined).options;
  const named = { written, at: [...OPTIONS, "platform"], locate: asInScenario(given, options.env).locate };
  return loadOnPlatforms(named, options, (choice) => loadOn(choice, given, items, options));
}

function loadOn(choice: PlatformChoice, given: SpecDocument, items: Data[], options: LoadOptions): FleetSpec {
  const { env, identityOnly } = options;
  const { platformName } = choice;
  const isKubeVirt = platformName === DEFAULT_PLATFORM;
  const document = asInScenario(given, env);
  const { name, ...data } = document.data;
  if (!identityOnly) refuseTags(document, isRead);
  const [{ faults, report }, unused] = [collectFaults(), collectFaults()];
  const driver = readDriver(data, env, report);
  const defaults = isRecord(driver.options.defaults) ? driver.options.defaults : {};
  const isPlugins = driver.name === "kubevirt";
  const context = { top: data, defaults, env, platformName, defaultImage: isPlugins ? DEFAULT_IMAGE : undefined };
  const platforms = items.map((item, index) => readPlatform(item, index, context, report, unused.report));

  const { timeout, ...placing } = sharedSettings(
    platforms,
    driver.options,
    env,
    report,
    isKubeVirt ? unused.report : () => undefined,
  );
  const ownSsh = isRecord(driver.options.ssh) ? driver.options.ssh : {};
  const { user = isPlugins ? DEFAULT_USER : undefined, privateKey } = roleLogin(options);
  const via = isKubeVirt && platforms.some(({ wishes }) => wishes.wantsNodePort) ? "nodePort" : undefined;
  const settings = {
    // A namespace and a Service say where a VM is in a cluster, and not what it is.
    ...(isKubeVirt && placing),
    timeout,
    ...driver.options,
    ...(name !== undefined && { name }),
    ssh: { user, via, ...(!("privateKeyFile" in ownSsh) && { privateKey }), ...ownSsh },
  };
  const writtenAt = (path: Path): Path | undefined => {
    const [key = "", inner = ""] = path;
    if (key === "name" && name !== undefined) return path;
    if (key === "ssh" ? inner in ownSsh : key in driver.options) return [...OPTIONS, ...path];
    const index = platforms.findIndex(({ wishes }) => wishes.namespace);
    return key === "namespace" && index >= 0 ? ["platforms", index, key] : undefined;
  };

  if (!identityOnly && unused.faults.length > 0) warn(faultsError(unused.faults, document.locate).message);
  const hasOnlyCloudImages = platforms.every(({ hasCloudImage }) => hasCloudImage);
  const machines = hasOnlyCloudImages ? sortedByName(platforms) : platforms;
  const defaultName = options.defaultName ?? scenarioFleetName(given, env, hasOnlyCloudImages);
  const translation = { machines, layoutKey: "platforms", settings, writtenAt, faults };
  return loadTranslation(choice, translation, document, { ...options, defaultName });
}

function warn(lines: string): void {
  for (const line of lines.split("\n")) {
    if (!warned.has(line)) console.error(`warning: ${line}`);
    warned.add(line);
  }
}

function isRead([key = "", part, itemKey]: Path): boolean {
  if (key === "platforms") return itemKey === undefined || isPlatformKey(String(itemKey));
  return key === "" || Object.hasOwn(roleKeys, key) || (key === "driver" && part === "options");
}

function readDriver({ driver }: Data, env: Env, report: Report): { name?: string; options: Data } {
  const { name: written, options: given, ssh_connection_options: sshOptions } = isRecord(driver) ? driver : {};
  // With --driver-name, the file does not say.
  const name = DRIVERS.find((it) => it === written) ?? DRIVERS.find((it) => it === env.MOLECULE_DRIVER_NAME);
  if (!name) return { options: {} };
  const options = isRecord(given) ? { ...given } : {};
  if (given != null && !isRecord(given)) report(OPTIONS, `must be a map of a fleet's keys, not ${quote(given)}`);
  // Molecule adds this to every driver's options.
  if (options.managed === true) delete options.managed;
  if ("machines" in options) report([...OPTIONS, "machines"], "has no place here; list the VMs under platforms");
  if (options.ssh != null && !isRecord(options.ssh)) report([...OPTIONS, "ssh"], "must be a map");
  if (Array.isArray(sshOptions) && sshOptions.length > 0) {
    const defaults = isRecord(options.defaults) ? options.defaults : {};
    const vars = { ansible_ssh_common_args: sshOptions.join(" "), ...(defaults.vars as Data | undefined) };
    options.defaults = { ...defaults, vars };
  }
  return { name, options };
}

/** What molecule-kubevirt has for each platform, and a fleet only once. */
function sharedSettings(platforms: Platform[], options: Data, env: Env, report: Report, unused: Report): Data {
  const placed = platforms.filter(({ wishes }) => wishes.namespace);
  const inSection = valueAt(options, [DEFAULT_PLATFORM, "namespace"]);
  const namespace = options.namespace ?? inSection ?? placed[0]?.wishes.namespace;
  for (const { index } of placed.filter(({ wishes }) => wishes.namespace !== namespace)) {
    const message = `differs from ${quote(namespace)}, and a scenario's VMs share one namespace; keep one, or split the scenario`;
    report(["platforms", index, "namespace"], message);
  }
  // Kubernetes lets a pod own only what is in its own namespace.
  const isAway = placed[0] && env.POD_UID && env.POD_NAMESPACE && env.POD_NAMESPACE !== namespace;
  const hasOwner = "owner" in options || valueAt(options, [DEFAULT_PLATFORM, "owner"]) !== undefined;
  if (isAway && !hasOwner) {
    const message = `is not the job's, so the pod does not own the VMs, and a job that is killed leaves them`;
    unused(["platforms", placed[0]!.index, "namespace"], message);
  }
  const seconds = Math.max(...platforms.map(({ wishes }) => wishes.seconds ?? 0));
  return {
    ...(inSection === undefined && { namespace }),
    ...(isAway && !hasOwner && { owner: false }),
    ...(seconds > 0 && { timeout: `${seconds}s` }),
  };
}
