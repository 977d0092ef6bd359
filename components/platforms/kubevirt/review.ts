import { parseBytes, parseCpu } from "../../../lib/quantity";
import { kubernetesReviewer } from "../../kubernetes/review";
import type { Reviewer } from "../../review";
import { disksOf } from "./machine/virtual-machine";
import { HOST_ANNOTATION } from "./marks";

type Quantities = Partial<Record<"cpu" | "memory", string | number>>;

interface InstanceSpec {
  domain?: { resources?: { requests?: Quantities; limits?: Quantities } };
}

interface Inputs {
  metadata?: { namespace?: string; annotations?: Record<string, string> };
  spec?: InstanceSpec & { template?: { spec: InstanceSpec }; instancetype?: { name: string } };
}

export const kubeVirtReviewer: Reviewer = {
  ...kubernetesReviewer,
  displayAs: ({ inputs }) => ({ name: (inputs as Inputs).metadata?.annotations?.[HOST_ANNOTATION] }),
  stages: {
    KubeVirt: / virtualization|^Readiness /,
    machines: /^(FleetClaim|Secret|VirtualMachine|VirtualMachineInstance|Service) fleet-/,
    inventory: /^(FleetAddresses|FleetReady|ConfigMap) fleet-/,
    playbook: / fleet-playbook$/,
  },
  internalKinds: [
    ...kubernetesReviewer.internalKinds,
    "FleetClaim",
    "FleetAddresses",
    "FleetReady",
    "InstallClaim",
    "PlaybookRun",
    "RangesCheck",
  ],
  // A VMI's name has a digest of its manifest and its boot data, so a new name alone means new boot data.
  hiddenCauses: { VirtualMachineInstance: "boot data" },
  installWaitKind: "Readiness",

  disksOf({ inputs }) {
    const { metadata, spec } = inputs as Inputs;
    return disksOf(spec).map((disk) => `${metadata?.namespace}/${disk}`);
  },

  machineOf({ kind, name, inputs }) {
    if (!/^VirtualMachine(Instance)?$/.test(kind)) return undefined;
    const { spec } = inputs as Inputs;
    if (spec?.instancetype?.name) return { name, size: spec.instancetype.name };
    const { requests = {}, limits = {} } = (spec?.template?.spec ?? spec)?.domain?.resources ?? {};
    return {
      name,
      cpus: parseCpu(String(limits.cpu)),
      memoryBytes: parseBytes(String(limits.memory)),
      requestedCpus: parseCpu(String(requests.cpu)),
      requestedMemoryBytes: parseBytes(String(requests.memory)),
    };
  },
};
