import { randomBytes, randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { LiveObject, Metadata } from "../../lib/kube/objects";
import type { DataVolumeSpec } from "./data-volumes";
import { applyDefaults } from "./defaults";
import { MACHINE_TYPES } from "./hardware-rules";
import { createCauses } from "./rules";
import type { Vmi, VmiSpec } from "./vmi";

export interface Matcher {
  name: string;
  kind?: string;
  revisionName?: string;
}

export interface Vm extends LiveObject {
  metadata: LiveObject["metadata"] & { generation?: number };
  spec: {
    running?: boolean;
    runStrategy?: string;
    instancetype?: Matcher;
    preference?: Matcher;
    dataVolumeTemplates?: { metadata: Metadata; spec: DataVolumeSpec }[];
    template: { metadata?: Partial<Metadata>; spec: VmiSpec };
  };
  status?: { printableStatus?: string; created?: boolean; runStrategy?: string };
}

const RUN_STRATEGIES = ["Always", "RerunOnFailure", "Once", "Manual", "Halted"];
const TIMESTAMP = "kubemacpool.io/transaction-timestamp";

/** What KubeVirt's mutating webhook, and then kubemacpool's, do to a VirtualMachine. */
export function mutateVm(vm: Vm, old: Vm | null): void {
  const { template } = vm.spec;
  template.spec.architecture ??= "amd64";
  template.spec.domain.machine ??= { type: MACHINE_TYPES[template.spec.architecture]?.usual ?? "" };
  template.spec.domain.firmware = {
    uuid: randomUUID(),
    ...old?.spec.template.spec.domain.firmware,
    ...template.spec.domain.firmware,
  };
  const annotations = { "kubevirt.io/pci-topology-version": "v3", ...template.metadata?.annotations };
  template.metadata = { ...template.metadata, annotations };
  assignMacs(vm, old);
}

/** kubemacpool stamps every request that differs from what is stored, as one without the MACs does. */
function assignMacs(vm: Vm, old: Vm | null): void {
  const compared = (it: Vm | null): unknown => [it?.spec, it?.metadata.labels, it?.metadata.annotations];
  if (isDeepStrictEqual(compared(vm), compared(old))) return;
  const { domain, networks = [] } = vm.spec.template.spec;
  for (const nic of domain.devices.interfaces ?? []) {
    if (!nic.masquerade && !networks.some(({ name, multus }) => name === nic.name && multus)) continue;
    const earlier = old?.spec.template.spec.domain.devices.interfaces?.find(({ name }) => name === nic.name);
    nic.macAddress ??= earlier?.macAddress ?? `02${randomBytes(5).toString("hex").replace(/../g, ":$&")}`;
  }
  vm.metadata.annotations = { ...vm.metadata.annotations, [TIMESTAMP]: new Date().toISOString() };
}

/** Why KubeVirt's validating webhook would refuse a VirtualMachine. */
export function* vmCauses({ spec }: Vm): Generator<string> {
  const { running, runStrategy, instancetype, template, dataVolumeTemplates = [] } = spec;
  if ((running === undefined) === (runStrategy === undefined))
    yield "exactly one of running and runStrategy must be set";
  else if (runStrategy && !RUN_STRATEGIES.includes(runStrategy)) yield `the run strategy ${runStrategy} is not known`;
  for (const { metadata, spec: disk } of dataVolumeTemplates) {
    if (!disk.storage === !disk.pvc) yield `the DataVolume ${metadata.name} must have exactly one of storage and pvc`;
    if (Object.keys(disk.source ?? {}).length + (disk.sourceRef ? 1 : 0) !== 1)
      yield `the DataVolume ${metadata.name} must have exactly one source`;
    if (!template.spec.volumes?.some(({ dataVolume }) => dataVolume?.name === metadata.name))
      yield `no volume uses the DataVolume ${metadata.name}`;
  }
  const vmi = structuredClone({ ...template, metadata: template.metadata ?? {} }) as Vmi;
  if (instancetype) {
    const { cpu, memory, resources } = vmi.spec.domain;
    const sizes = [
      cpu?.cores,
      cpu?.sockets,
      cpu?.threads,
      memory?.guest,
      ...[resources?.requests, resources?.limits].flatMap((it) => [it?.cpu, it?.memory]),
    ];
    if (sizes.some((size) => size !== undefined))
      yield "the template's CPU or memory conflicts with the selected instance type";
    vmi.spec.domain.memory = { guest: "1Gi" };
  }
  applyDefaults(vmi);
  yield* createCauses(vmi);
}
