import { holderId, jobName } from "../../../../lib/ci-job";
import type { Report } from "../../../../lib/faults";
import { KubeClient } from "../../../../lib/kube/client";
import { loadContext } from "../../../../lib/kube/kubeconfig";
import { inlineFile } from "../../../../lib/named-files";
import { digest } from "../../../../lib/names";
import { outputsOf, type StoredState } from "../../../../lib/stored-state";
import type { FleetDefinition } from "../../../fleet/definition";
import { surveyKubernetes } from "../../../kubernetes/survey";
import type { AddressesState } from "../addresses/provider";
import { machineCustody, recordedIdentity } from "../custody";
import { withInstall } from "../install/custody";
import { fleetInstall } from "../install/fleet-install";
import { readPlaybook } from "../playbook/files";
import { requireKubeVirt } from "../preflight";
import { sweepFleet } from "../sweep";
import { connectedFleet } from "./connected";
import { readDiagnostics } from "./diagnostics";
import { formerFleet } from "./former";
import { doomedBy, placementOf } from "./placement";
import { planKubeVirtFleet, type KubeVirtPlan } from "./plan";
import { renderFleet } from "./render";
import { fleetSpecSchema, ROUTES, type FleetSpecSettings } from "./schema";
import { withoutSections } from "./section";
import { throwawayIn } from "./throwaway";

export const kubeVirtFleet: FleetDefinition<FleetSpecSettings> = {
  schema: fleetSpecSchema,
  identityKeys: ["namespace", "owner"],
  routes: ROUTES,

  load(written, context, reportAsWritten) {
    const { settings: given, report } = withoutSections(written, reportAsWritten);
    const { env, folder, identityOnly, config, project, resource } = context;
    const upstream = given.install?.kubevirt;
    if (upstream && !identityOnly) inlineFile(upstream, "manifest", ["install", "kubevirt"], folder, report);
    const playbook = given.playbook && !identityOnly ? readPlaybook(given.playbook, folder, report) : undefined;
    const source = { kubeconfig: config?.("kubernetes:kubeconfig"), context: config?.("kubernetes:context") };
    const kubeconfigNamespace = (): string | undefined => loadContext(source, env)?.namespace;
    const planAs = (defaultName: string, reportTo: Report): KubeVirtPlan =>
      planKubeVirtFleet({ ...given, playbook }, { ...context, defaultName, kubeconfigNamespace }, reportTo);
    const plan = planAs(context.defaultName, report);
    const { formerName } = context;
    const former = formerName ? formerFleet(plan, formerName, () => planAs(formerName, () => undefined)) : undefined;
    const { identity } = plan;
    const { fleet, namespace, owner } = identity;
    // An install comes before the claim, which knows the stack's name. A cluster has only one, so its label cannot collide.
    const install = given.install && fleetInstall(given.install, former?.fleet ?? fleet, report);

    let client: KubeClient | undefined;
    const connect = (): KubeClient => (client ??= KubeClient.connect(source, env));
    const originOf = ({ location }: StoredState): string =>
      holderId(
        { ...env, PULUMI_BACKEND_URL: location?.backend },
        { project, stack: location?.stack ?? "", resource },
        owner?.uid,
      );
    const program = (): typeof import("./program") => require("./program") as typeof import("./program");
    return {
      plan,
      running: plan.hosts.flatMap(({ name, wanted }) => (wanted ? [name] : [])),
      where: `in the namespace ${namespace}, ${owner ? `owned by the pod ${owner.name}` : "with no owner pod"}`,
      // Jobs that share a backend and a fleet's name must not share a stack.
      defaultStack: owner ? `${fleet}-${digest(owner.uid)}` : fleet,
      isDisposable: !install && !plan.uses.includes("virtualmachines"),
      render: () => renderFleet(plan, install?.objects),
      hasCredentials: () => Boolean(loadContext(source, env)),
      async preflight(purpose) {
        const mayLackKubeVirt = purpose === "down" || install || plan.waitForKubeVirt;
        await (mayLackKubeVirt ? connect().get("/version") : requireKubeVirt(connect()));
      },
      prepare: () => program().prepareFleet(install),
      create: (parent, name, engineEnv) => program().createPlanned(parent, name, plan, engineEnv, former),
      connect: () => ({
        ...connectedFleet(connect(), namespace, source, env),
        diagnostics: (hosts) => readDiagnostics(connect(), plan, hosts),
      }),
      findMarked: async ({ expired }) => sweepFleet(connect(), identity, expired),
      custody: withInstall(machineCustody({ connect, identity, originOf }), connect, Boolean(install)),
      placement: placementOf(identity, plan.ambient, !jobName(env)),
      nameIn: (state) => recordedIdentity(state)?.fleet,
      wouldDelete: (state) => doomedBy(plan, Boolean(install), state),
      throwawayIn,
      keeper: () => (require("./keep") as typeof import("./keep")).fleetKeeper(connect(), plan),
    };
  },

  async connectTo(state) {
    const { connection = {}, identity } = outputsOf<AddressesState>(state, "FleetAddresses") ?? {};
    const client = KubeClient.connect(connection);
    // The user's own program may have objects in other clusters too.
    const resources = state.resources.filter(({ urn }) => /muster:index:(VmFleet|StagedCluster)\$/.test(urn));
    await surveyKubernetes(client, { resources, pendingCreates: [] });
    return connectedFleet(client, identity?.namespace ?? "default", connection, process.env);
  },

  hasCredentials: (env) => Boolean(loadContext({}, env)),

  openDirectory: (env) =>
    (require("../directory/directory") as typeof import("../directory/directory")).openDirectory(env),
};
