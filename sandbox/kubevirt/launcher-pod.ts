import { Refused, type KubeClient } from "../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../lib/kube/objects";
import type { Launchers } from "../kubelet/launchers";
import { recordWarning, type Subject } from "./events";
import { amount, type Quantities, type Vmi } from "./vmi";

/** About what KubeVirt adds to a small guest's memory. */
const OVERHEAD = amount("256Mi");

/** A VMI's launcher pod: whether the namespace admits it, and what the scheduler, the kubelet and Multus say of it. */
export class LauncherPod {
  private readonly path: string;
  private subject?: Subject;

  constructor(
    private readonly vmi: Vmi,
    private readonly client: KubeClient,
    private readonly launchers: Launchers,
  ) {
    this.path = collectionPath("v1", "pods", vmi.metadata.namespace);
  }

  /** Why there would be no pod for this VMI. It is a dry run, so it uses up no quota. */
  async refusal(signal: AbortSignal): Promise<string | undefined> {
    const { name, labels } = this.vmi.metadata;
    const plugin = this.vmi.spec.domain.devices.interfaces?.find(({ binding }) => binding?.name.includes("missing"));
    if (plugin) return `couldn't find configuration for network binding: ${plugin.binding!.name}`;
    const { resources: { requests, limits } = {}, memory } = this.vmi.spec.domain;
    const padded = (sizes?: Quantities): Quantities | undefined =>
      sizes?.memory ? { ...sizes, memory: `${Math.ceil((amount(sizes.memory) + OVERHEAD) / 2 ** 20)}Mi` } : sizes;
    const container = {
      name: "compute",
      image: "virt-launcher",
      resources: { requests: padded({ cpu: "100m", memory: memory?.guest, ...requests }), limits: padded(limits) },
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
    };
    const body = {
      metadata: { generateName: `virt-launcher-${name}-`, labels },
      spec: {
        containers: [container],
        securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
      },
    };
    try {
      await this.client.request("POST", `${this.path}?dryRun=All`, { body, signal });
      return undefined;
    } catch (error) {
      if (error instanceof Refused) return error.message.replace(/^.*? refused a request: /, "");
      throw error;
    }
  }

  /** Returns the VMI's `status.activePods`. */
  async create(): Promise<Record<string, string>> {
    await this.launchers.create(this.vmi, "");
    const labelSelector = `kubevirt.io/created-by=${this.vmi.metadata.uid}`;
    const [pod] = (await this.client.list<LiveObject>(this.path, { labelSelector })).items;
    if (!pod) return {};
    const { namespace, name, uid } = pod.metadata;
    this.subject = { kind: "Pod", namespace, name, uid };
    return { [uid]: "" };
  }

  async warn(reason: string, message: string, fields?: object): Promise<void> {
    if (this.subject) await recordWarning(this.client, this.subject, reason, message, fields);
  }

  /** The scheduler writes through the newer events API, which has `eventTime` and no `lastTimestamp`. */
  failScheduling(message: string): Promise<void> {
    return this.warn("FailedScheduling", message, {
      eventTime: new Date().toISOString().replace("Z", "000Z"),
      action: "Scheduling",
      reportingComponent: "default-scheduler",
      reportingInstance: "default-scheduler-sandbox",
    });
  }

  /** KubeVirt 1.9 does not look a NetworkAttachmentDefinition up, so the VMI says nothing of a missing one. */
  async missNetwork(): Promise<void> {
    const wanted = this.vmi.spec.networks?.find(({ multus }) => multus)?.multus?.networkName ?? "default";
    const [name, namespace = this.vmi.metadata.namespace] = wanted.split("/").reverse();
    const message = `cannot find a network-attachment-definition (${name}) in namespace (${namespace}): network-attachment-definitions.k8s.cni.cncf.io "${name}" not found`;
    await this.warn("NoNetworkFound", message);
    await this.warn(
      "FailedCreatePodSandBox",
      `Failed to create pod sandbox: plugin type="multus" failed (add): ${message}`,
    );
  }
}
