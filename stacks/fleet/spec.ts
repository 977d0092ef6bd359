import type { FleetBackend } from "../../components/fleet/definition";
import type { InventoryHost } from "../../components/fleet/inventory/inventory";
import type { Via } from "../../components/fleet/reach/route";
import { parseVia } from "../../components/fleet/reach/via";
import type { SharedSettings } from "../../components/fleet/schema";
import { DEFAULT_PLATFORM, platformNamed } from "../../components/platforms";
import { jobName } from "../../lib/ci-job";
import { collectFaults, type Path, type Report } from "../../lib/faults";
import { valueAt } from "../../lib/merge";
import type { SpecDocument } from "../document";
import { requirePackages } from "../packages";
import { levelOf } from "../paths";
import { PROJECT, type LoadOptions, type Spec } from "../spec";

export interface PlatformChoice {
  /** The platform that the fleet is planned for. */
  platformName: string;
  /** The platforms of `--platform` or of the spec, in order. Undefined if neither names any. */
  listed?: string[];
}

export interface FleetSpec extends Omit<Spec, keyof FleetBackend>, FleetBackend, PlatformChoice {
  kind: "fleet";
  /** `--via`, else the spec's `ssh.via`. */
  via?: Via;
  /** What plain Pulumi calls this fleet in the chosen stack, if the spec gives no name. */
  plainName?: string;
}

/** The component's name in every stack. The fleet's own name changes from job to job, and URNs must not. */
export const FLEET_RESOURCE = "fleet";

/** Waiting until the timeout would leave the next platform no time. */
const GRACE_BEFORE_FALLBACK = "30s";

export function isFleet(spec: Spec): spec is FleetSpec {
  return spec.kind === "fleet";
}

/** Whether a path is to a key that says which things are meant, which is all that `down` and `sweep` need. */
export function isIdentity(path: Path, platformName: string): boolean {
  const keys = ["name", ...platformNamed(platformName)!.fleet!().identityKeys];
  return keys.includes(String(path[0])) || (path[0] === platformName && keys.includes(String(path[1])));
}

export function fleetSpec(
  { platformName, listed }: PlatformChoice,
  settings: SharedSettings,
  { folder, stem }: SpecDocument,
  { env, stack, timeout = settings.timeout, via: flag, defaultName, identityOnly, config }: LoadOptions,
  report: Report,
): FleetSpec {
  const platform = platformNamed(platformName)!;
  const definition = platform.fleet!();
  const via = flag === undefined ? undefined : parseVia(flag, definition.routes);
  const { noRoomGrace = listed && listed.length > 1 ? GRACE_BEFORE_FALLBACK : undefined } = settings;
  const shared = jobName(env) ?? stem;
  // The CLI names a stack after its fleet. Under plain Pulumi one spec serves many stacks, so each adds its own name.
  const plainName = stack && shared && settings.name === undefined ? `${shared}-${stack}` : undefined;
  const naming =
    config && plainName
      ? { defaultName: plainName, formerName: shared }
      : { defaultName: defaultName ?? shared ?? stack ?? FLEET_RESOURCE };
  const context = { env, folder, via, identityOnly, config, project: PROJECT, resource: FLEET_RESOURCE, ...naming };
  const own = collectFaults();
  const backend = definition.load({ ...settings, timeout, noRoomGrace }, context, own.report);
  // A later platform with no credentials is never tried, so what would come with them, such as a region, is not missed.
  const isSpare = listed !== undefined && listed.indexOf(platformName) > 0;
  const isExcused = (path: Path): boolean =>
    isSpare && levelOf(path).length === 0 && valueAt(settings, path) === undefined && !backend.hasCredentials();
  for (const { path, message, code } of own.faults) if (!isExcused(path)) report(path, message, code);
  return {
    ...backend,
    kind: "fleet",
    platform,
    platformName,
    listed,
    plainName,
    via: via ?? backend.plan.ssh.via,
    protect: backend.plan.protect,
    async preflight(purpose) {
      requirePackages(platformName, platform.packages);
      await backend.preflight(purpose);
    },
    program(engineEnv = env) {
      requirePackages(platformName, platform.packages);
      const { Fleet } = require("../../components/fleet/fleet") as typeof import("../../components/fleet/fleet");
      const create = (parent: Parameters<FleetBackend["create"]>[0]): ReturnType<FleetBackend["create"]> =>
        backend.create(parent, FLEET_RESOURCE, engineEnv);
      const { inventory, sshPrivateKey, knownHosts, hosts } = new Fleet(FLEET_RESOURCE, create, backend.prepare?.());
      const outputs = { inventory, sshPrivateKey, knownHosts, hosts } satisfies Record<keyof FleetOutputs, unknown>;
      // A new output would be a change to every stack that there is on the default platform.
      return platformName === DEFAULT_PLATFORM ? outputs : { ...outputs, platform: platformName };
    },
  };
}

/** The outputs of a fleet's stack, as `pulumi stack output --json --show-secrets` gives them. */
export interface FleetOutputs {
  inventory: object;
  sshPrivateKey: string;
  knownHosts: string;
  hosts: InventoryHost[];
}
