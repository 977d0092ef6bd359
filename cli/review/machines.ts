import { parseBytes, parseCpu } from "../../lib/quantity";
import type { Step } from "../engine/events";
import { subjectOf } from "./changes";

/** A machine that there will be, and what it asks for. One that is sized by name has only `size`. */
export interface Machine {
  name: string;
  size?: string;
  cpus?: number;
  memoryBytes?: number;
  requestedCpus?: number;
  requestedMemoryBytes?: number;
}

type Quantities = Partial<Record<"cpu" | "memory", string | number>>;

interface InstanceSpec {
  domain?: { resources?: { requests?: Quantities; limits?: Quantities } };
}

interface Inputs {
  spec?: InstanceSpec & { template?: { spec: InstanceSpec }; instancetype?: { name: string } };
  vmName?: string;
  hardwareProfile?: { vmSize: string };
  /** A stamp's resource has Azure's arguments in here. */
  args?: Inputs;
}

export function machineOf(step: Step): Machine | undefined {
  const { kind, name } = subjectOf(step);
  if (!/^VirtualMachine(Instance)?$/.test(kind) || !step.new || step.op.startsWith("delete")) return undefined;
  const inputs = step.new.inputs as Inputs;
  const { spec, vmName, hardwareProfile } = inputs.args ?? inputs;
  const size = hardwareProfile?.vmSize ?? spec?.instancetype?.name;
  if (size) return { name: vmName ?? name, size };
  const { requests = {}, limits = {} } = (spec?.template?.spec ?? spec)?.domain?.resources ?? {};
  return {
    name,
    cpus: parseCpu(String(limits.cpu)),
    memoryBytes: parseBytes(String(limits.memory)),
    requestedCpus: parseCpu(String(requests.cpu)),
    requestedMemoryBytes: parseBytes(String(requests.memory)),
  };
}
