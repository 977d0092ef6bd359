import { clusterInventory } from "../components/cluster/inventory";
import { confirmHosts, waitingFor } from "../components/fleet/confirm";
import type { ConnectedFleet, FleetDefinition } from "../components/fleet/definition";
import type { Via } from "../components/fleet/reach/route";
import { routerFor } from "../components/fleet/reach/routes";
import { parseVia } from "../components/fleet/reach/via";
import { fleetKeys } from "../components/fleet/schema";
import { DEFAULT_PLATFORM, platformNamed, platformOfState } from "../components/platforms";
import { parseDuration } from "../lib/duration";
import { badInput, MusterError } from "../lib/errors";
import { stackOutputs, type StoredState } from "../lib/stored-state";
import type { ClusterOutputs } from "../components/cluster/outputs";
import { requirePackages } from "../stacks/packages";
import { ensureTools } from "../toolchain/install";
import { PULUMI_TOOL } from "../toolchain/tools";
import { revealState } from "./engine/reveal";
import type { Stack } from "./engine/stack";
import { combine, nameFleets, type NamedFleet } from "./export/combine";
import { findFleets, type StoredFleet } from "./export/find-fleets";
import { OutputFiles } from "./files";
import { checkPlaces } from "./files/layout";
import type { UpOptions } from "./options";
import { Progress, say } from "./progress";
import { openProjectStack, projectFileIn } from "./project";

type Options = UpOptions & { output?: string[] };

interface ReachedFleet extends StoredFleet {
  live?: ConnectedFleet;
  via?: Via;
}

const NOTHING_RUNNING = "The stack has nothing running. Run pulumi up first.";

export async function exportFiles(options: Options): Promise<number> {
  const isProject = projectFileIn(".") !== undefined;
  if (!isProject && !options.stack)
    throw badInput("Run this in the folder of the Pulumi project, or name a stack with --stack.");
  checkPlaces(options);
  await ensureTools([PULUMI_TOOL], say);
  const stack = await openProjectStack(isProject ? "." : undefined, options);
  const [state, distrust] = await Promise.all([revealState(stack), findDistrust(stack)]);

  const outputs = stackOutputs(state);
  const hasCluster = state.resources.some(({ type }) => type === "muster:index:StagedCluster");
  const isCluster = hasCluster && "memory" in outputs && "hosts" in outputs && !options.output;
  if (isCluster && options.via !== undefined)
    throw badInput("--via does not go with a cluster, only with a fleet; leave it out.");
  // Only there are a cluster's machines a fleet's too, whose check refuses another cluster.
  if (isCluster && platformOfState(state) === DEFAULT_PLATFORM) await definitionOf(state)?.connectTo(state);
  const { fleets: stored = [], leftOut = [] } = isCluster ? {} : findFleets(state, distrust ? [] : options.output);
  const fleets = await Promise.all(stored.map((fleet) => reach(fleet, options)));

  const login = { isUnpinned: fleets.length === 0, privateKey: fleets[0]?.sshPrivateKey };
  const files = await OutputFiles.open(options, options.stack ?? "", stack.backend.url, login);
  files.withdrawInventory();
  if (distrust) throw new MusterError(distrust);
  if (isCluster) {
    const { hosts } = outputs as unknown as ClusterOutputs;
    files.writeUnpinned(hosts, clusterInventory(hosts));
  } else if (fleets.length > 0) {
    for (const name of leftOut) say(`warning: the fleet ${name} is under no output of the stack, and is left out.`);
    files.write(combine(await confirmAll(fleets, options)));
  } else {
    throw new MusterError(
      hasCluster
        ? "The stack does not export hosts and memory. Export these outputs of its StagedCluster."
        : "The stack has no fleet of its own. Name the stack whose program creates the VmFleet.",
    );
  }
  console.log(files.inventory);
  return 0;
}

function definitionOf(state: StoredState): FleetDefinition | undefined {
  const name = platformOfState(state);
  if (name === undefined) return undefined;
  const { packages, fleet } = platformNamed(name)!;
  requirePackages(name, packages);
  return fleet?.();
}

/** Refuses another cluster, and a route that cannot be used. */
async function reach(fleet: StoredFleet, { via: flag, wait = "address" }: Options): Promise<ReachedFleet> {
  const definition = definitionOf(fleet.state);
  const via = flag === undefined ? fleet.hosts?.[0]?.via : parseVia(flag, definition?.routes);
  const live = await definition?.connectTo(fleet.state);
  if (live && via) await routerFor(live, via, ["login", "ready"].includes(wait)).check();
  return { ...fleet, live, via };
}

async function confirmAll(fleets: ReachedFleet[], options: Options): Promise<NamedFleet[]> {
  const complete = fleets.map(({ name, live, via, hosts, sshPrivateKey, knownHosts = "" }) => {
    if (!live || sshPrivateKey === undefined) throw new MusterError(NOTHING_RUNNING);
    if (hosts) return { name, live, via, hosts, sshPrivateKey, knownHosts };
    throw new MusterError(
      `The stack does not export the hosts of the fleet ${name}. Run pulumi up, which stores them.`,
    );
  });
  const namings = nameFleets(complete);
  const progress = new Progress(namings.flatMap(({ hosts }) => [...hosts.values()]));
  const timeoutSeconds = parseDuration(options.timeout ?? fleetKeys.timeout.fallback)!;
  const confirm = async ({ live, via, ...fleet }: (typeof complete)[number], index: number): Promise<NamedFleet> => {
    const { hosts, moved } = await confirmHosts(live, fleet, {
      conditionOf:
        options.wait === "ready"
          ? ({ ready = "login" }) => ({ until: ready, isChosen: true })
          : waitingFor(options.wait === "login" ? "login" : "address"),
      // Without the spec, nothing tells which of a guest's words are secret.
      redact: () => "[redacted]",
      via,
      note: (line) => progress.note(line),
      limits: { timeoutSeconds, imagePullGraceSeconds: 0 },
      onProgress: (host, text) => progress.update(namings[index]!.hosts.get(host) ?? host, text),
    });
    if (moved.length === 0) return { ...fleet, hosts };
    throw new MusterError(`The address of ${moved.join(", ")} has changed since the last update. Run pulumi up first.`);
  };
  return Promise.all(
    complete.map((fleet, index) =>
      confirm(fleet, index).catch((error: unknown) => {
        if (complete.length === 1 || !(error instanceof MusterError)) throw error;
        throw new MusterError(`In the fleet ${fleet.name}: ${error.message}`, error.exitStatus, error.failure);
      }),
    ),
  );
}

/** Why the stack's outputs cannot be used, if so. A failed update leaves those of the one before it in place. */
async function findDistrust(stack: Stack): Promise<string | undefined> {
  const history = await stack.pulumi("stack", "history", "--json", "--page-size=100");
  const updates = (JSON.parse(history) ?? []) as { kind: string; result: string }[];
  const last = updates.find(({ kind }) => kind === "update" || kind === "destroy");
  if (last?.kind !== "update") return NOTHING_RUNNING;
  if (last.result === "succeeded") return undefined;
  return "The stack's last update did not succeed, so its outputs cannot be trusted. Run pulumi up again.";
}
