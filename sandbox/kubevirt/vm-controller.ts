import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../lib/errors";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../lib/kube/objects";
import { watch } from "../../lib/kube/watch";
import { INSTANCETYPE_API, pluralOf } from "./crd";
import { cloneFailure, ensureDataVolume } from "./data-volumes";
import { RESTART_ANNOTATION } from "./restart";
import type { Matcher, Vm } from "./vm-admission";

const API = "kubevirt.io/v1";
/** The template that an instance was made from, to tell when a restart is due. */
const TEMPLATE_ANNOTATION = "sandbox.muster/template";
const GENERATION_ANNOTATION = "kubevirt.io/vm-generation";
/** KubeVirt waits from 10 to 300 seconds. */
const BACKOFF_MS = 2000;

interface Instance extends LiveObject {
  status?: { phase?: string; phaseTransitionTimestamps?: { phase: string }[] };
}

/** What the controller knows of a VirtualMachine's past instances. */
interface Memory {
  startFailure?: { consecutiveFailCount: number; lastFailedVMIUID: string; retryAfterTimestamp: string };
  isStartRequested?: boolean;
  /** The last instance that was deleted for a restart, until it has a successor. */
  restarting?: string;
}

interface Instancetype {
  spec: { cpu?: { guest: number }; memory?: { guest: string } };
}

/** Keeps an instance and the DataVolumes of each VirtualMachine, as its run strategy asks, until the signal aborts. */
export async function runVmController(client: KubeClient, signal: AbortSignal): Promise<void> {
  const [queued, delayed] = [new Set<string>(), new Set<string>()];
  const memories = new Map<string, Memory>();
  const memoryOf = (uid: string): Memory => memories.get(uid) ?? memories.set(uid, {}).get(uid)!;
  let queue = Promise.resolve();
  const enqueue = ({ metadata: { namespace = "", name } }: LiveObject): void => {
    const key = `${namespace}/${name}`;
    if (queued.has(key)) return;
    queued.add(key);
    const work = async (): Promise<void> => {
      queued.delete(key);
      const vm = await client.get<Vm>(`${collectionPath(API, "virtualmachines", namespace)}/${name}`);
      if (!vm || vm.metadata.deletionTimestamp || signal.aborted) return;
      // What it waits for is not watched, so it looks again.
      if ((await reconcile(client, vm, memoryOf(vm.metadata.uid))) || delayed.has(key)) return;
      delayed.add(key);
      setTimeout(() => delayed.delete(key) && !signal.aborted && enqueue(vm), 1000).unref();
    };
    queue = queue
      .then(work)
      .catch((error) => void (signal.aborted || console.error(`sandbox: ${key}: ${messageOf(error)}`)));
  };
  const follow = (plural: string, onChange: (object: LiveObject, isDeleted: boolean) => void): Promise<void> => {
    const onList = (all: LiveObject[]): void => all.forEach((object) => onChange(object, false));
    return watch(client, collectionPath(API, plural), {}, { onList, onChange }, signal);
  };
  const onInstance = (instance: Instance, isDeleted: boolean): void => {
    const owner = instance.metadata.ownerReferences?.[0];
    if (owner?.kind !== "VirtualMachine") return;
    noteEarlyEnd(instance, isDeleted, memoryOf(owner.uid));
    enqueue(instance);
  };
  await Promise.all([follow("virtualmachines", enqueue), follow("virtualmachineinstances", onInstance)]);
}

/** Returns false while the VM waits for something that it refers to, or for its next try. */
async function reconcile(client: KubeClient, vm: Vm, memory: Memory): Promise<boolean> {
  const { name, namespace, uid } = vm.metadata;
  const { runStrategy = vm.spec.running ? "Always" : "Halted", template, dataVolumeTemplates = [] } = vm.spec;
  const [path, instances] = [
    `${collectionPath(API, "virtualmachines", namespace)}/${name}`,
    collectionPath(API, "virtualmachineinstances", namespace),
  ];
  const patch = (at: string, body: object): Promise<unknown> =>
    client.request("PATCH", at, { body, tolerate: [404, 409] });
  const ownerReferences = [
    { apiVersion: API, kind: "VirtualMachine", name, uid, controller: true, blockOwnerDeletion: true },
  ];

  const found: Partial<Record<string, Instancetype>> = {};
  for (const [key, type] of [
    ["instancetype", "Instancetype"],
    ["preference", "Preference"],
  ] as const) {
    const matcher = vm.spec[key];
    if (!matcher) continue;
    found[key] = await findMatch(client, matcher, type, namespace);
    if (!found[key]) {
      const failure = {
        type: "Failure",
        status: "True",
        reason: `FailedFind${type}`,
        message: `${matcher.name} not found`,
      };
      await patch(`${path}/status`, { status: { printableStatus: "Stopped", conditions: [failure] } });
      return false;
    }
    // Into the spec, as older releases do: the harder case for a diff.
    await patch(path, { spec: { [key]: { revisionName: `${name}-${matcher.name}-${uid}-1` } } });
  }
  const [message] = dataVolumeTemplates.flatMap(({ spec }) => cloneFailure(spec, namespace!) ?? []);
  if (message && !vm.status?.created) {
    const conditions = [{ type: "Failure", status: "True", reason: "FailedCreate", message }];
    await patch(`${path}/status`, { status: { printableStatus: "Stopped", conditions } });
    return true;
  }
  const disks = await Promise.all(
    dataVolumeTemplates.map((disk) => ensureDataVolume(client, namespace!, disk, ownerReferences)),
  );
  const hasDisks = disks.every((disk) => disk === "filled");

  const instance = await client.get<Instance>(`${instances}/${name}`);
  const phase = instance?.status?.phase;
  const hasEnded = phase === "Failed" || phase === "Succeeded";
  const isOnDemand = runStrategy === "Halted" || runStrategy === "Manual";
  const isRerun = runStrategy === "RerunOnFailure";
  if (instance && hasRun(instance)) memory.startFailure = undefined;
  if (isOnDemand) [memory.startFailure, memory.isStartRequested] = [undefined, false];
  if (instance && !hasEnded && !instance.metadata.deletionTimestamp) memory.isStartRequested = false;
  // RerunOnFailure starts a machine when it takes over from another strategy, and after that only for a failure.
  const isWanted = !isOnDemand && (!isRerun || memory.isStartRequested || vm.status?.runStrategy !== runStrategy);
  if (instance && instance.metadata.uid !== memory.restarting) memory.restarting = undefined;
  if (instance && instance.metadata.uid === vm.metadata.annotations?.[RESTART_ANNOTATION])
    memory.restarting = instance.metadata.uid;
  const isBackingOff =
    runStrategy !== "Once" && Date.parse(memory.startFailure?.retryAfterTimestamp ?? "") > Date.now();
  const starts = !instance && (isWanted || Boolean(memory.restarting)) && hasDisks && !isBackingOff;
  const generation = vm.metadata.generation ?? 1;

  if (
    instance &&
    (runStrategy === "Halted" || memory.restarting || (hasEnded && (isRerun || runStrategy === "Always")))
  ) {
    if (isRerun && phase === "Failed" && !instance.metadata.deletionTimestamp) memory.isStartRequested = true;
    await client.request("DELETE", `${instances}/${name}`, {
      body: { preconditions: { uid: instance.metadata.uid } },
      tolerate: [404, 409],
    });
  } else if (starts) {
    const { cpu, memory: size } = found.instancetype?.spec ?? {};
    const spec = {
      ...template.spec,
      domain: { ...template.spec.domain, ...(cpu && { cpu: { sockets: cpu.guest }, memory: size }) },
    };
    const annotations = {
      ...template.metadata?.annotations,
      [TEMPLATE_ANNOTATION]: JSON.stringify(template.spec),
      [GENERATION_ANNOTATION]: String(generation),
    };
    const metadata = { name, labels: template.metadata?.labels, annotations, ownerReferences };
    await client.request("POST", instances, {
      body: { apiVersion: API, kind: "VirtualMachineInstance", metadata, spec },
      tolerate: [409],
    });
  }

  const created = Boolean(instance) || starts;
  const isActive = instance ? !hasEnded : starts;
  const printable: [string, unknown][] = [
    ["Running", phase === "Running"],
    ["DataVolumeError", disks.includes("failing")],
    ["Provisioning", !hasDisks],
    ["Starting", isActive],
    ["CrashLoopBackOff", memory.startFailure],
  ];
  const edits = instance && editsSince(instance, template.spec);
  const status = {
    printableStatus: printable.find(([, applies]) => applies)?.[0] ?? "Stopped",
    created,
    ready: phase === "Running",
    conditions: [
      { type: "Ready", status: phase === "Running" ? "True" : "False" },
      ...(edits === "needRestart" ? [{ type: "RestartRequired", status: "True" }] : []),
    ],
    ...((created || vm.status?.runStrategy) && { runStrategy }),
    ...(created && {
      observedGeneration: edits ? Number(instance.metadata.annotations?.[GENERATION_ANNOTATION]) : generation,
      desiredGeneration: generation,
    }),
    startFailure: memory.startFailure ?? null,
    stateChangeRequests: memory.isStartRequested || memory.restarting ? [{ action: "Start" }] : null,
  };
  await patch(`${path}/status`, { status });
  return hasDisks && !isBackingOff;
}

/** KubeVirt takes a new nodeSelector, affinity or tolerations as needing no restart, although no pod gets them. */
function editsSince({ metadata }: Instance, spec: object): "needRestart" | "live" | undefined {
  const earlier = JSON.parse(metadata.annotations?.[TEMPLATE_ANNOTATION] ?? "{}") as object;
  const fixed = (it: object): object => ({ ...it, nodeSelector: null, affinity: null, tolerations: null });
  if (isDeepStrictEqual(earlier, spec)) return undefined;
  return isDeepStrictEqual(fixed(earlier), fixed(spec)) ? "live" : "needRestart";
}

function hasRun({ status }: Instance): boolean {
  return status?.phaseTransitionTimestamps?.some(({ phase }) => phase === "Running") ?? false;
}

/** An instance that ends before it has run, also by being deleted, delays the next one. */
function noteEarlyEnd(instance: Instance, isDeleted: boolean, memory: Memory): void {
  const { uid } = instance.metadata;
  const hasEnded = isDeleted || instance.status?.phase === "Failed" || instance.status?.phase === "Succeeded";
  if (hasRun(instance)) memory.startFailure = undefined;
  if (!hasEnded || hasRun(instance) || memory.startFailure?.lastFailedVMIUID === uid) return;
  const count = (memory.startFailure?.consecutiveFailCount ?? 0) + 1;
  const retry = new Date(Date.now() + BACKOFF_MS * count).toISOString().replace(/\.\d+/, "");
  memory.startFailure = { consecutiveFailCount: count, lastFailedVMIUID: uid, retryAfterTimestamp: retry };
}

function findMatch(
  client: KubeClient,
  { name, kind }: Matcher,
  type: string,
  namespace?: string,
): Promise<Instancetype | undefined> {
  const wanted = kind ?? `VirtualMachineCluster${type}`;
  return client.get(
    `${collectionPath(INSTANCETYPE_API, pluralOf(wanted), wanted.includes("Cluster") ? undefined : namespace)}/${name}`,
  );
}
