import { existsSync } from "node:fs";
import { clusterInventory } from "../components/cluster/inventory";
import { parseDuration } from "../lib/duration";
import { badInput, MusterError } from "../lib/errors";
import type { ClusterOutputs } from "../stacks/cluster/program";
import type { FleetOutputs } from "../stacks/fleet/spec";
import { ensureTools } from "../toolchain/install";
import { PULUMI_TOOL } from "../toolchain/tools";
import { confirmHosts, waitingFor } from "../components/fleet/confirm";
import type { ConnectedFleet } from "../components/fleet/definition";
import type { Via } from "../components/fleet/reach/route";
import { routerFor } from "../components/fleet/reach/routes";
import { parseVia } from "../components/fleet/reach/via";
import { fleetKeys } from "../components/fleet/schema";
import { findPlatform } from "../components/platforms";
import { outputsOf } from "../lib/stored-state";
import { findBackend } from "./engine/backend";
import { choosePassphrase } from "./engine/passphrase";
import { revealState } from "./engine/reveal";
import { checkPlaces } from "./files/layout";
import { Stack } from "./engine/stack";
import { OutputFiles } from "./files";
import type { UpOptions } from "./options";
import { Progress, say } from "./progress";

const NEEDED = ["hosts", "sshPrivateKey", "knownHosts"];

export async function exportFiles(options: UpOptions): Promise<number> {
  const isProject = ["yaml", "yml", "json"].some((ending) => existsSync(`Pulumi.${ending}`));
  if (!isProject && !options.stack)
    throw badInput("Run this in the folder of the Pulumi project, or name a stack with --stack.");
  checkPlaces(options);
  await ensureTools([PULUMI_TOOL], say);
  const backend = findBackend(options);
  const stack = new Stack(options.stack, backend, { project: isProject ? "." : undefined, readOnly: true });
  const checkpoint = await stack.read();
  if (!checkpoint)
    throw new MusterError(`There is no stack${options.stack ? ` named ${options.stack}` : ""} in ${backend.url}.`);
  await choosePassphrase(stack, checkpoint.deployment?.secrets_providers?.type === "passphrase", false);
  const state = await revealState(stack);
  const platform = findPlatform(({ resources }) => Object.keys(resources).some((type) => outputsOf(state, type)));
  const live = await platform?.fleet?.().connectTo(state);

  const isUnpinned = state.resources.some(({ type }) => type === "muster:index:StagedCluster");
  const { outputs: stored } = state.resources.find(({ type }) => type === "pulumi:pulumi:Stack") ?? {};
  if (options.via !== undefined && isUnpinned)
    throw badInput("--via does not go with a cluster, only with a fleet; leave it out.");
  const via =
    options.via === undefined
      ? (stored as Partial<FleetOutputs> | undefined)?.hosts?.[0]?.via
      : live && parseVia(options.via, platform?.fleet?.().routes);
  if (live && via) await routerFor(live, via, ["login", "ready"].includes(options.wait ?? "")).check();
  const privateKey = stored?.sshPrivateKey as string | undefined;
  const files = await OutputFiles.open(options, options.stack ?? "", backend.url, { isUnpinned, privateKey });
  files.withdrawInventory();
  const outputs = await readOutputs(stack);
  if ("memory" in outputs) files.writeUnpinned(outputs.hosts, clusterInventory(outputs.hosts));
  else if (live) files.write(await confirmed(live, outputs, via, options));
  else throw new MusterError("The stack has nothing running. Run pulumi up first.");
  console.log(files.inventory);
  return 0;
}

async function confirmed(
  live: ConnectedFleet,
  outputs: FleetOutputs,
  via: Via | undefined,
  options: UpOptions,
): Promise<FleetOutputs> {
  const progress = new Progress(outputs.hosts.map(({ name }) => name));
  const { hosts, moved } = await confirmHosts(live, outputs, {
    conditionOf:
      options.wait === "ready"
        ? ({ ready = "login" }) => ({ until: ready, isChosen: true })
        : waitingFor(options.wait === "login" ? "login" : "address"),
    // Without the spec, nothing tells which of a guest's words are secret.
    redact: () => "[redacted]",
    via,
    note: (line) => progress.note(line),
    limits: { timeoutSeconds: parseDuration(options.timeout ?? fleetKeys.timeout.fallback)!, imagePullGraceSeconds: 0 },
    onProgress: (host, text) => progress.update(host, text),
  });
  if (moved.length > 0) {
    throw new MusterError(`The address of ${moved.join(", ")} has changed since the last update. Run pulumi up first.`);
  }
  return { ...outputs, hosts };
}

async function readOutputs(stack: Stack): Promise<FleetOutputs | ClusterOutputs> {
  const [history, outputs] = await Promise.all([
    stack
      .pulumi("stack", "history", "--json", "--page-size=100")
      .then((text) => JSON.parse(text) as { kind: string; result: string }[]),
    stack.pulumi("stack", "output", "--json", "--show-secrets").then((text) => JSON.parse(text) as FleetOutputs),
  ]);
  // A failed update leaves the outputs of the one before it in place.
  const last = history.find(({ kind }) => kind === "update" || kind === "destroy");
  if (last?.kind !== "update") throw new MusterError("The stack has nothing running. Run pulumi up first.");
  if (last.result !== "succeeded") {
    throw new MusterError(
      "The stack's last update did not succeed, so its outputs cannot be trusted. Run pulumi up again.",
    );
  }
  if ("memory" in outputs && "hosts" in outputs) return outputs;
  const missing = NEEDED.filter((name) => !(name in outputs));
  if (missing.length > 0)
    throw new MusterError(`The stack does not export ${missing.join(", ")}. Export these outputs of its VmFleet.`);
  return outputs;
}
