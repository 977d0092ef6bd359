import { CRD, DEPLOYMENT, KUBEVIRT, VMI, type Cluster, type Resource } from "./cluster";
import type { Clock } from "./delays";
import { VALIDATING, type Webhooks } from "./webhooks";

/** The stand-in for KubeVirt itself, which this operator brings and takes away. */
export interface Operand {
  /** Serves its kinds at once, and resolves when a VM can be created. */
  start(): Promise<unknown>;
  stop(): Promise<void>;
}

const FINALIZER = "kubevirt.io/foregroundDeleteKubeVirt";
const SHUT = "virtualmachineinstances.kubevirt.io-tmp-validator";
const GUARD = "kubevirt-validator.kubevirt.io";

/** Stands in for virt-operator. It acts only while its Deployment is available, so a wrong order of removal hangs. */
export class VirtOperator {
  private phase: "absent" | "starting" | "ready" = "absent";

  constructor(
    private readonly cluster: Cluster,
    private readonly webhooks: Webhooks,
    private readonly clock: Clock,
    private readonly operand: Operand,
    private readonly complain: (error: unknown) => void,
  ) {}

  async reconcile(): Promise<void> {
    const [kubevirt] = await this.cluster.list(KUBEVIRT);
    if (!kubevirt) return;
    const deployments = await this.cluster.list(DEPLOYMENT, kubevirt.metadata.namespace);
    if (!deployments.some(({ metadata, status }) => metadata.name === "virt-operator" && status?.availableReplicas))
      return;
    await (kubevirt.metadata.deletionTimestamp ? this.uninstall(kubevirt) : this.install(kubevirt));
  }

  private async install(kubevirt: Resource): Promise<void> {
    await this.cluster.setFinalizer(KUBEVIRT, kubevirt, FINALIZER, true);
    const stage = this.clock.stage(kubevirt.metadata.uid);
    if (this.phase === "absent") {
      this.webhooks.judges.set(GUARD, ({ oldObject }) => this.uninstallProblem(oldObject?.spec?.uninstallStrategy));
      await this.webhooks.register(GUARD, KUBEVIRT, ["DELETE"]);
      // As the real one does, so that no VM gets in before its webhooks are up.
      await this.webhooks.register(SHUT, VMI, ["CREATE"]);
      if (stage !== "nothing") this.startOperand().catch(this.complain);
    } else if (stage === "webhook") await this.webhooks.unregister(SHUT);

    const isReady = this.phase === "ready";
    const reason = isReady ? "AllComponentsReady" : "DeploymentInProgress";
    await this.cluster.setStatus(KUBEVIRT, kubevirt, {
      phase: isReady ? "Deployed" : "Deploying",
      observedGeneration: kubevirt.metadata.generation,
      conditions: [
        { type: "Available", status: isReady ? "True" : "False", reason },
        { type: "Progressing", status: isReady ? "False" : "True", reason },
      ],
    });
  }

  private async startOperand(): Promise<void> {
    this.phase = "starting";
    await this.operand.start();
    this.phase = "ready";
  }

  async uninstallProblem(strategy: unknown): Promise<string | undefined> {
    if (strategy !== "BlockUninstallIfWorkloadsExist" || (await this.cluster.list(VMI)).length === 0) return undefined;
    return "there are still VirtualMachineInstances, and the uninstall strategy is BlockUninstallIfWorkloadsExist";
  }

  private async uninstall(kubevirt: Resource): Promise<void> {
    const vmis = await this.cluster.list(VMI);
    for (const { metadata } of vmis) await this.cluster.remove(VMI, metadata.name, metadata.namespace);
    if (vmis.length > 0) return;
    await this.operand.stop();
    this.phase = "absent";
    for (const name of [SHUT, GUARD]) await this.webhooks.unregister(name);
    for (const kind of [VALIDATING.kind, "MutatingWebhookConfiguration"]) {
      await this.cluster.remove({ ...VALIDATING, kind }, "virt-api");
    }
    const crds = (await this.cluster.list(CRD)).filter(({ metadata }) =>
      /^virtualmachine.*kubevirt\.io$/.test(metadata.name),
    );
    for (const { metadata } of crds) await this.cluster.remove(CRD, metadata.name);
    if (crds.length === 0) await this.cluster.setFinalizer(KUBEVIRT, kubevirt, FINALIZER, false);
  }
}
