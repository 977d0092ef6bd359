import { collectionPath, type Condition, type LiveObject } from "../../../lib/kube/objects";

type Quantities = Partial<Record<string, string>>;

interface Volume {
  name: string;
  dataVolume?: { name: string };
  persistentVolumeClaim?: { claimName: string };
}

/** The parts of a live VirtualMachineInstance that muster reads. */
export interface LiveVmi extends LiveObject {
  spec?: {
    domain?: {
      devices?: { interfaces?: { name: string; masquerade?: object }[] };
      resources?: { requests?: Quantities; limits?: Quantities };
    };
    networks?: { name: string; pod?: { vmNetworkCIDR?: string; vmIPv6NetworkCIDR?: string }; multus?: object }[];
    volumes?: Volume[];
  };
  status?: {
    phase?: string;
    reason?: string;
    conditions?: Condition[];
    interfaces?: { name?: string; ipAddress?: string; ipAddresses?: string[] }[];
    phaseTransitionTimestamps?: { phase?: string }[];
    /** The node of each of its launcher pods, by the pod's uid. */
    activePods?: Record<string, string>;
  };
}

export interface DataVolumeSpec {
  source?: { registry?: { url?: string }; pvc?: object; snapshot?: object };
  sourceRef?: object;
  storage?: object;
  /** The stages of an import that goes on over days. */
  checkpoints?: object[];
}

export interface LiveVm extends LiveObject {
  metadata: LiveObject["metadata"] & { generation?: number };
  spec?: {
    runStrategy?: string;
    dataVolumeTemplates?: { metadata: { name: string }; spec: DataVolumeSpec }[];
    template?: { spec?: LiveVmi["spec"] };
  };
  status?: {
    printableStatus?: string;
    conditions?: Condition[];
    /** Whether it has an instance. */
    created?: boolean;
    /** The run strategy that KubeVirt has acted on. */
    runStrategy?: string;
    stateChangeRequests?: object[];
    /** The generation that the instance was made from. */
    observedGeneration?: number;
    /** The generation that KubeVirt has seen. */
    desiredGeneration?: number;
    startFailure?: { consecutiveFailCount?: number; retryAfterTimestamp?: string };
  };
}

export interface LiveDataVolume extends LiveObject {
  spec: DataVolumeSpec;
  status?: { phase?: string; claimName?: string; conditions?: Condition[] };
}

export interface KubeEvent extends LiveObject {
  type?: string;
  reason?: string;
  message?: string;
  lastTimestamp?: string | null;
  eventTime?: string | null;
  series?: { lastObservedTime?: string };
  involvedObject: { kind?: string; name?: string; uid?: string };
}

/** When it last happened. The scheduler uses the newer events API, which leaves `lastTimestamp` empty. */
export function timeOf({ series, lastTimestamp, eventTime, metadata }: KubeEvent): string {
  const time = series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp ?? "";
  return time.replace(/\.\d+/, "");
}

/** The names of the PersistentVolumeClaims that an instance needs. A DataVolume's claim has the DataVolume's name. */
export function claimsOf(spec: LiveVmi["spec"]): string[] {
  return (spec?.volumes ?? []).flatMap((it) => it.dataVolume?.name ?? it.persistentVolumeClaim?.claimName ?? []);
}

export function vmsPath(namespace: string): string {
  return collectionPath("kubevirt.io/v1", "virtualmachines", namespace);
}

export function vmisPath(namespace: string): string {
  return collectionPath("kubevirt.io/v1", "virtualmachineinstances", namespace);
}

export function dataVolumesPath(namespace: string): string {
  return collectionPath("cdi.kubevirt.io/v1beta1", "datavolumes", namespace);
}
