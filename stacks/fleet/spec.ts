import type { FleetBackend } from "../../components/fleet/definition";
import type { InventoryHost } from "../../components/fleet/inventory/inventory";
import type { Via } from "../../components/fleet/reach/route";
import { parseVia } from "../../components/fleet/reach/via";
import type { SharedSettings } from "../../components/fleet/schema";
import type { Platform } from "../../components/platforms/platform";
import { jobName } from "../../lib/ci-job";
import type { Report } from "../../lib/faults";
import type { SpecDocument } from "../document";
import { PROJECT, type LoadOptions, type Spec } from "../spec";

export interface FleetSpec extends Omit<Spec, keyof FleetBackend>, FleetBackend {
  kind: "fleet";
  /** `--via`, else the spec's `ssh.via`. */
  via?: Via;
  /** What plain Pulumi calls this fleet in the chosen stack, if the spec gives no name. */
  plainName?: string;
}

/** The component's name in every stack. The fleet's own name changes from job to job, and URNs must not. */
export const FLEET_RESOURCE = "fleet";

export function fleetSpec(
  platform: Platform,
  settings: SharedSettings,
  { folder, stem }: SpecDocument,
  { env, stack, timeout = settings.timeout, via: flag, defaultName, identityOnly, config }: LoadOptions,
  report: Report,
): FleetSpec {
  const definition = platform.fleet!();
  const via = flag === undefined ? undefined : parseVia(flag, definition.routes);
  const shared = jobName(env) ?? stem;
  // The CLI names a stack after its fleet. Under plain Pulumi one spec serves many stacks, so each adds its own name.
  const plainName = stack && shared && settings.name === undefined ? `${shared}-${stack}` : undefined;
  const naming =
    config && plainName
      ? { defaultName: plainName, formerName: shared }
      : { defaultName: defaultName ?? shared ?? stack ?? FLEET_RESOURCE };
  const context = { env, folder, via, identityOnly, config, project: PROJECT, resource: FLEET_RESOURCE, ...naming };
  const backend = definition.load({ ...settings, timeout }, context, report);
  return {
    ...backend,
    kind: "fleet",
    platform,
    plainName,
    via: via ?? backend.plan.ssh.via,
    protect: backend.plan.protect,
    program(engineEnv = env) {
      const { Fleet } = require("../../components/fleet/fleet") as typeof import("../../components/fleet/fleet");
      const create = (parent: Parameters<FleetBackend["create"]>[0]): ReturnType<FleetBackend["create"]> =>
        backend.create(parent, FLEET_RESOURCE, engineEnv);
      const { inventory, sshPrivateKey, knownHosts, hosts } = new Fleet(FLEET_RESOURCE, create, backend.prepare?.());
      return { inventory, sshPrivateKey, knownHosts, hosts } satisfies Record<keyof FleetOutputs, unknown>;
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
