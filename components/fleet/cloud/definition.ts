import { holderId, jobName } from "../../../lib/ci-job";
import type { Report } from "../../../lib/faults";
import { MusterError } from "../../../lib/errors";
import type { StoredState } from "../../../lib/stored-state";
import type { FleetBackend, FleetContext, FleetDefinition } from "../definition";
import { claimIn } from "./claim";
import type { Cloud } from "./cloud";
import { connect, describePlace, type Connection } from "./connection";
import { fleetCustody } from "./custody";
import { readDiagnostics } from "./diagnostics";
import { findExpired, openDirectory, placeFrom } from "./directory";
import { explainFailedVms } from "./failed-vms";
import { fleetKeeper } from "./keep";
import { explainNoRoom } from "./no-room";
import { planCloudFleet } from "./plan";
import { renderFleet } from "./render";
import { hostOfResource } from "./review";
import { specSchema, type CloudSettings } from "./schema";
import { asMarked } from "./things";
import { connectedFleet } from "./watch";

export function fleetDefinition(cloud: Cloud): FleetDefinition<CloudSettings> {
  return {
    schema: specSchema(cloud),
    identityKeys: [cloud.namespaceKey, ...(cloud.placeKeys ?? [])],
    load: (settings, context, report) => load(cloud, settings, context, report),
    hasCredentials(env) {
      const { place, error } = placeFrom(cloud, env);
      return !error && cloud.hasCredentials(place, env);
    },
    openDirectory: (env) => Promise.resolve(openDirectory(cloud, env)),

    async connectTo(state) {
      const claim = claimIn(cloud, state);
      // A cluster's stack has none, and no hosts to watch.
      if (!claim) return { watch: refuseToWatch };
      const connection = connect(cloud, claim.place, process.env);
      await connection.requireAccount(claim.account);
      return connectedFleet(connection);
    },
  };
}

function refuseToWatch(): never {
  throw new MusterError("The stack has nothing running. Run pulumi up first.");
}

function load(cloud: Cloud, settings: CloudSettings, context: FleetContext, report: Report): FleetBackend {
  const { env, project, resource } = context;
  const plan = planCloudFleet(cloud, settings, context, report);
  const { name, place, section, ciJob } = plan;
  const open = (): Connection => connect(cloud, place, env);
  const originOf = ({ location }: StoredState): string =>
    holderId(
      { ...env, PULUMI_BACKEND_URL: location?.backend },
      { project, stack: location?.stack ?? "", resource },
      undefined,
    );
  const given = { name: settings.name, namespace: section[cloud.namespaceKey] };
  return {
    plan,
    running: plan.hosts.map((host) => host.name),
    where: describePlace(cloud, place),
    defaultStack: name,
    // Were the state of a protected fleet lost with a killed run, the next one could not start again.
    isDisposable: !plan.protect,
    render: () => renderFleet(cloud, plan),
    hasCredentials: () => cloud.hasCredentials(place, env),
    preflight: async () => void (await open().account()),
    pluginEnv: async () => (await open().client.pluginEnv?.()) ?? {},
    custody: fleetCustody(cloud, plan, env, originOf),
    nameIn: (state) => claimIn(cloud, state)?.fleet,
    keeper: () => fleetKeeper(cloud, plan, env),
    explain: async (error) =>
      (await explainNoRoom(open(), plan, error.causes ?? [], hostOfResource)) ??
      explainFailedVms(open(), { fleet: name, ciJob }, error),
    connect: () => ({ ...connectedFleet(open()), diagnostics: (hosts) => readDiagnostics(open(), plan, hosts) }),

    placement: {
      name,
      namespace: place.namespace,
      ambient: Object.entries(given).flatMap(([key, value]) => (value === undefined ? key : [])),
      isNamedAfterFile: !jobName(env),
      namespaceIn: (state) => claimIn(cloud, state)?.place.namespace,
      // No machine is lasting, and `down` goes to the place that the state records.
      requireSameSurroundings: () => undefined,
    },

    async findMarked({ expired }) {
      if (expired) return findExpired(open());
      return (await open().thingsNamed({ fleet: name, ciJob })).map((thing) => asMarked(thing, place));
    },

    create(parent, resourceName, engineEnv) {
      const { output } = require("@pulumi/pulumi") as typeof import("@pulumi/pulumi");
      const { createFleet } = require("./resources") as typeof import("./resources");
      // `output(plan)` would copy it.
      const known = output(undefined).apply(() => plan);
      return createFleet(
        cloud,
        parent,
        resourceName,
        { outline: plan, section, plan: known, openPlan: known },
        engineEnv,
      );
    },
  };
}
