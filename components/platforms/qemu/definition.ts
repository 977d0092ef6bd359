import { jobName } from "../../../lib/ci-job";
import type { FleetDefinition } from "../../fleet/definition";
import { claimIn, fleetsKnownTo, isNamesake, qemuCustody } from "./custody";
import { readDiagnostics } from "./diagnostics";
import { isExpired, qemuDirectory } from "./directory";
import { fleetKeeper } from "./keep";
import { hardwareOf, planQemuFleet, type QemuPlan } from "./plan";
import { markedFleet, NAMESPACE } from "./removal";
import { requireSameMachine } from "./resources/claim";
import { fleetSpecSchema, hostArch, type FleetSpecSettings } from "./schema";
import { isInToolchain, requirePrograms } from "./vm/programs";
import { connectedFleet } from "./watch";

export const qemuFleet: FleetDefinition<FleetSpecSettings> = {
  schema: fleetSpecSchema,
  identityKeys: [],

  load(settings, context, report) {
    const { env, project, resource } = context;
    const plan = planQemuFleet(settings, context, report);
    const architectures = [...new Set(plan.hosts.map(({ machine }) => machine.arch ?? hostArch()))];
    let isTethered = false;
    /** The fleet's folder, once an update has got as far as its claim. */
    let folder: string | undefined;
    return {
      plan,
      running: plan.hosts.map(({ name }) => name),
      where: "on this machine, under QEMU",
      defaultStack: plan.name,
      isDisposable: true,
      render: () => render(plan),
      // A preview needs neither a login nor QEMU.
      hasCredentials: () => true,
      preflight(purpose) {
        const needed = [...architectures].filter((arch) => !isInToolchain(arch));
        if (purpose !== "down" && !context.identityOnly) for (const arch of needed) requirePrograms(arch, env);
        return Promise.resolve();
      },
      tether: () => void (isTethered = !plan.protect),
      create(parent, name, engineEnv) {
        const { createPlanned } = require("./program") as typeof import("./program");
        const fleet = createPlanned(parent, name, plan, engineEnv, isTethered);
        fleet.folder.apply((known) => (folder = known));
        return fleet;
      },
      connect: () => ({
        ...connectedFleet,
        diagnostics: (hosts) => (folder ? readDiagnostics(folder, hosts) : Promise.resolve({})),
      }),
      custody: qemuCustody(plan, env, { project, resource }),
      findMarked({ expired }) {
        const found = fleetsKnownTo(env, []).filter(
          (fleet) => isNamesake(plan, fleet) && (!expired || isExpired(fleet)),
        );
        return Promise.resolve(found.filter(({ record }) => !record.isProtected).map(markedFleet));
      },
      placement: {
        name: plan.name,
        namespace: NAMESPACE,
        ambient: settings.name === undefined ? ["name"] : [],
        isNamedAfterFile: !jobName(env),
        namespaceIn: (state) => claimIn(state) && NAMESPACE,
        requireSameSurroundings: () => undefined,
      },
      nameIn: (state) => claimIn(state)?.name,
      keeper: () => fleetKeeper(plan),
    };
  },

  connectTo(state) {
    const claim = claimIn(state);
    if (claim) requireSameMachine(claim);
    return Promise.resolve(connectedFleet);
  },

  openDirectory: (env) => Promise.resolve(qemuDirectory(env)),
};

function render(plan: QemuPlan): object {
  const vms = plan.hosts.map(({ name: host, machine }) => ({
    host,
    image: machine.image,
    arch: machine.arch,
    accelerator: machine.accelerator,
    ...hardwareOf(plan, machine),
    ...(machine.bootFormat !== "none" && { bootData: "[redacted]" }),
  }));
  return { platform: "qemu", fleet: plan.name, vms };
}
