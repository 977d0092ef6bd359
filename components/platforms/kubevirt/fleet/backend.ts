import { holderId, jobName } from "../../../../lib/ci-job";
import { planFleet, type FleetPlan } from "./plan";
import { requireKubeVirt } from "../preflight";
import type { FleetSettings } from "./settings";
import { sweepFleet } from "../sweep";
import { digest } from "../../../../lib/names";
import type { InstallSettings } from "../install/settings";
import { kubeVirt } from "..";
import type { Report } from "../../../../lib/faults";
import { KubeClient } from "../../../../lib/kube/client";
import { loadContext } from "../../../../lib/kube/kubeconfig";
import type { SpecDocument } from "../../../../stacks/document";
import { renderFleet } from "./render";
import { PROJECT, type LoadOptions, type Spec } from "../../../../stacks/spec";
import type { StoredState } from "../../../../lib/stored-state";
import { machineCustody } from "../custody";
import { fleetInstall } from "../install/schema";
import { withInstall } from "../install/custody";
import { doomedBy, placementOf } from "./placement";

export interface FleetSpec extends Spec {
  kind: "fleet";
  plan: FleetPlan;
}

/** The component's name in every stack. The fleet's own name changes from job to job, and URNs must not. */
const RESOURCE = "fleet";

export function fleetSpec(
  { install: installSettings, ...given }: FleetSettings & { install?: InstallSettings },
  document: SpecDocument,
  { env, stack, timeout, defaultName: chosenName }: LoadOptions,
  report: Report,
): FleetSpec {
  const settings = { ...given, timeout: timeout ?? given.timeout };
  const defaultName = chosenName ?? jobName(env) ?? document.stem ?? stack ?? RESOURCE;
  const plan = planFleet(
    settings,
    { env, defaultName, kubeconfigNamespace: () => loadContext({}, env)?.namespace },
    report,
  );
  const { fleet, owner } = plan.identity;
  const install = installSettings && fleetInstall(installSettings, fleet, report);
  let client: KubeClient | undefined;
  const connect = (): KubeClient => (client ??= KubeClient.connect({}, env));
  const originOf = ({ location }: StoredState): string => {
    const placement = { project: PROJECT, stack: location?.stack ?? "", resource: RESOURCE };
    return holderId({ ...env, PULUMI_BACKEND_URL: location?.backend }, placement, owner?.uid);
  };
  return {
    kind: "fleet",
    platform: kubeVirt,
    plan,
    // Jobs that share a backend and a fleet's name must not share a stack.
    defaultStack: owner ? `${fleet}-${digest(owner.uid)}` : fleet,
    isDisposable: !install && !plan.uses.includes("virtualmachines"),
    render: () => renderFleet(plan, install?.objects),
    hasCredentials: () => Boolean(loadContext({}, env)),
    async preflight(purpose) {
      const client = connect();
      await (purpose === "down" || install || given.waitForKubeVirt ? client.get("/version") : requireKubeVirt(client));
    },
    program(engineEnv = env) {
      const { fleetProgram } = require("./program") as typeof import("./program");
      return fleetProgram(RESOURCE, { ...settings, defaultName, env: engineEnv }, install?.args);
    },
    findMarked: async ({ expired }) => sweepFleet(connect(), plan.identity, expired),
    custody: withInstall(machineCustody({ connect, identity: plan.identity, originOf }), connect, Boolean(install)),
    placement: placementOf(plan.identity, plan.ambient, !jobName(env)),
    protect: plan.protect,
    wouldDelete: (state) => doomedBy(plan, Boolean(install), state),
  };
}
