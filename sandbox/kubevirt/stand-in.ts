import type { Server } from "node:https";
import { messageOf } from "../../lib/errors";
import { collectionPath } from "../../lib/kube/objects";
import { watch } from "../../lib/kube/watch";
import type { Env } from "../../lib/process";
import { NAMESPACE, type ControlPlane } from "../control-plane";
import { Launchers } from "../kubelet/launchers";
import { listenOnLoopback } from "../ports";
import { createAdmissionServer, registerWebhooks } from "./admission";
import { installCrds } from "./crd";
import { Machine, type Node } from "./machine";
import { parseScript, PLAY_ANNOTATION, readScript } from "./script";
import { runVmController } from "./vm-controller";
import type { Vmi } from "./vmi";

/** Stands in for KubeVirt: its CRD, its webhooks, and a controller that plays every VMI. */
export class KubeVirtStandIn {
  private readonly stopped = new AbortController();
  private readonly machines = new Map<string, { machine: Machine; played?: string }>();
  private admission?: Server;
  private launchers?: Launchers;

  constructor(
    private readonly controlPlane: ControlPlane,
    private readonly folder: string,
    private readonly env: Env,
  ) {}

  /** Returns the port on which every VM answers SSH. */
  async start(signal?: AbortSignal, port?: number): Promise<number> {
    const [client, tls] = [this.controlPlane.client("kubevirt"), this.controlPlane.tls()];
    this.admission = createAdmissionServer(tls, client);
    // The webhook holds this port on 127.0.0.1, so no other sandbox gets it for its VMs on 127.x.
    const sshPort = await listenOnLoopback(this.admission, port);
    await registerWebhooks(client, sshPort, tls.cert);
    await installCrds(client, this.env);
    await this.controlPlane.until("KubeVirt's webhooks", () => this.isDefaulting(), signal);

    const launchers = (this.launchers = new Launchers(client, tls));
    await launchers.start();

    let count = 0;
    const nextAddress = (): string =>
      `127.${1 + Math.floor(count / 62_500)}.${Math.floor(count / 250) % 250}.${1 + (count++ % 250)}`;
    const node = { client, launchers, sshPort, folder: this.folder, path: this.env.PATH ?? "", nextAddress };
    const watcher = {
      onList: (vmis: Vmi[]): void => vmis.forEach((vmi) => this.reconcile(vmi, false, node)),
      onChange: (vmi: Vmi, deleted: boolean): void => this.reconcile(vmi, deleted, node),
    };
    watch(client, collectionPath("kubevirt.io/v1", "virtualmachineinstances"), {}, watcher, this.stopped.signal).catch(
      this.complain,
    );
    runVmController(client, this.stopped.signal).catch(this.complain);
    return sshPort;
  }

  stop(): Promise<void> {
    this.stopped.abort();
    for (const { machine } of this.machines.values()) machine.halt();
    this.launchers?.stop();
    this.admission?.close().closeAllConnections();
    return Promise.resolve();
  }

  private async isDefaulting(): Promise<unknown> {
    const path = `${collectionPath("kubevirt.io/v1", "virtualmachineinstances", NAMESPACE)}?dryRun=All`;
    const spec = { domain: { devices: {}, memory: { guest: "1Gi" } } };
    const body = { apiVersion: "kubevirt.io/v1", kind: "VirtualMachineInstance", metadata: { name: "probe" }, spec };
    return (await this.controlPlane.client("admin").request<Vmi>("POST", path, { body, retrySeconds: 0 }))?.status;
  }

  private reconcile(vmi: Vmi, deleted: boolean, node: Node): void {
    const { uid, deletionTimestamp, annotations } = vmi.metadata;
    let entry = this.machines.get(uid);
    if (deleted) {
      this.machines.delete(uid);
      return entry?.machine.halt();
    }
    if (!entry) {
      this.machines.set(uid, (entry = { machine: new Machine(vmi, node) }));
      entry.machine.play(() => readScript(node.client, vmi));
    }
    if (deletionTimestamp) return void entry.machine.release(vmi).catch(this.complain);
    entry.machine.notify();
    const asked = annotations?.[PLAY_ANNOTATION];
    if (asked && asked !== entry.played) entry.machine.play(() => parseScript(asked));
    entry.played = asked;
  }

  private readonly complain = (error: unknown): void => {
    if (!this.stopped.signal.aborted) console.error(`sandbox: ${messageOf(error)}`);
  };
}
