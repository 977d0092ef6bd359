import { messageOf } from "../../lib/errors";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../lib/kube/objects";
import { watch } from "../../lib/kube/watch";
import { CDI_API, INSTANCETYPE_API, pluralOf } from "./crd";
import type { Matcher, Vm } from "./vm-admission";

const API = "kubevirt.io/v1";
/** The template that an instance was made from, to tell when a restart is due. */
const TEMPLATE_ANNOTATION = "sandbox.muster/template";

interface Instance extends LiveObject {
  status?: { phase?: string };
}

interface Instancetype {
  spec: { cpu?: { guest: number }; memory?: { guest: string } };
}

/** Keeps an instance and the DataVolumes of each VirtualMachine, as its run strategy asks, until the signal aborts. */
export async function runVmController(client: KubeClient, signal: AbortSignal): Promise<void> {
  const queued = new Set<string>();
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
      if (!(await reconcile(client, vm))) setTimeout(() => signal.aborted || enqueue(vm), 1000).unref();
    };
    queue = queue
      .then(work)
      .catch((error) => void (signal.aborted || console.error(`sandbox: ${key}: ${messageOf(error)}`)));
  };
  const follow = (plural: string, concernsVm: (object: LiveObject) => unknown): Promise<void> => {
    const onChange = (object: LiveObject): void => void (concernsVm(object) && enqueue(object));
    return watch<LiveObject>(
      client,
      collectionPath(API, plural),
      {},
      { onList: (all) => all.forEach(onChange), onChange },
      signal,
    );
  };
  await Promise.all([
    follow("virtualmachines", () => true),
    follow("virtualmachineinstances", ({ metadata }) => metadata.ownerReferences?.[0]?.kind === "VirtualMachine"),
  ]);
}

/** Returns false while something that the VM refers to is missing. */
async function reconcile(client: KubeClient, vm: Vm): Promise<boolean> {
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
  for (const { metadata, spec } of dataVolumeTemplates) {
    const body = {
      apiVersion: CDI_API,
      kind: "DataVolume",
      metadata: { ...metadata, ownerReferences },
      spec,
      status: { phase: "Succeeded" },
    };
    await client.request("POST", collectionPath(CDI_API, "datavolumes", namespace), { body, tolerate: [409] });
  }

  const instance = await client.get<Instance>(`${instances}/${name}`);
  const phase = instance?.status?.phase;
  const restarts =
    (phase === "Failed" && runStrategy === "RerunOnFailure") ||
    (["Failed", "Succeeded"].includes(phase ?? "") && runStrategy === "Always");
  if (instance && (restarts || runStrategy === "Halted")) {
    await client.request("DELETE", `${instances}/${name}`, {
      body: { preconditions: { uid: instance.metadata.uid } },
      tolerate: [404, 409],
    });
  } else if (!instance && !["Halted", "Manual"].includes(runStrategy)) {
    const { cpu, memory } = found.instancetype?.spec ?? {};
    const spec = {
      ...template.spec,
      domain: { ...template.spec.domain, ...(cpu && { cpu: { sockets: cpu.guest }, memory }) },
    };
    const annotations = { ...template.metadata?.annotations, [TEMPLATE_ANNOTATION]: JSON.stringify(template.spec) };
    const metadata = { name, labels: template.metadata?.labels, annotations, ownerReferences };
    await client.request("POST", instances, {
      body: { apiVersion: API, kind: "VirtualMachineInstance", metadata, spec },
      tolerate: [409],
    });
  }

  const isRunning = phase === "Running";
  const isStale = instance && instance.metadata.annotations?.[TEMPLATE_ANNOTATION] !== JSON.stringify(template.spec);
  const conditions = [
    { type: "Ready", status: isRunning ? "True" : "False" },
    ...(isStale ? [{ type: "RestartRequired", status: "True" }] : []),
  ];
  const isStopped = instance ? phase === "Succeeded" || phase === "Failed" : ["Halted", "Manual"].includes(runStrategy);
  const printableStatus = isRunning ? "Running" : isStopped ? "Stopped" : "Starting";
  await patch(`${path}/status`, {
    status: { printableStatus, created: Boolean(instance), ready: isRunning, conditions },
  });
  return true;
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
