import { once } from "node:events";
import { createServer } from "node:net";
import { messageOf } from "../../lib/errors";
import { poll } from "../../lib/poll";
import type { ControlPlane } from "../control-plane";
import type { KubeVirtStandIn } from "../kubevirt/stand-in";
import { listenOnLoopback } from "../ports";
import { Cluster } from "./cluster";
import { Clock, type Delays } from "./delays";
import { Olm } from "./olm";
import { VirtOperator } from "./virt-operator";
import { Webhooks } from "./webhooks";

/** In place of KubeVirt: the stand-ins for virt-operator, OLM and HyperConverged, which bring it when asked to. */
export class OperatorStandIns {
  private readonly stopped = new AbortController();
  /** Keeps the VMs' SSH port while there is no KubeVirt to keep it. */
  private readonly placeholder = createServer();
  private kubevirt?: KubeVirtStandIn;
  private webhooks?: Webhooks;

  constructor(
    private readonly controlPlane: ControlPlane,
    private readonly delays: Delays,
    private readonly newKubeVirt: () => KubeVirtStandIn,
  ) {}

  /** Returns the port on which every VM will answer SSH. */
  async start(): Promise<number> {
    const { signal } = this.stopped;
    const sshPort = await listenOnLoopback(this.placeholder);
    const operand = {
      start: async (): Promise<unknown> => {
        await once(this.placeholder.close(), "close");
        return (this.kubevirt = this.newKubeVirt()).start(signal, sshPort);
      },
      stop: async (): Promise<void> => {
        await this.kubevirt?.stop();
        if (!this.placeholder.listening) await listenOnLoopback(this.placeholder, sshPort);
      },
    };
    const cluster = new Cluster(this.controlPlane.client("kubevirt"), signal);
    const webhooks = (this.webhooks = new Webhooks(cluster, this.controlPlane.tls()));
    const clock = new Clock(this.delays);
    const virtOperator = new VirtOperator(cluster, webhooks, clock, operand, this.complain);
    const olm = new Olm(cluster, webhooks, clock, virtOperator);
    await Promise.all([webhooks.start(), olm.start()]);

    // Their kinds come and go, which a watch would not survive.
    const reconcile = async (): Promise<false> => {
      for (const operator of [olm, virtOperator]) await operator.reconcile().catch(this.complain);
      return false;
    };
    poll(reconcile, { timeoutSeconds: Infinity, intervalMs: 400, signal, onTimeout: Error }).catch(this.complain);
    return sshPort;
  }

  async stop(): Promise<void> {
    this.stopped.abort();
    this.placeholder.close();
    this.webhooks?.stop();
    await this.kubevirt?.stop();
  }

  private readonly complain = (error: unknown): void => {
    if (!this.stopped.signal.aborted) console.error(`sandbox: ${messageOf(error)}`);
  };
}
