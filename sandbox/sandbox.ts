import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { MusterError } from "../lib/errors";
import { PACKAGE_ROOT } from "../lib/files";
import { shellQuote, type Env } from "../lib/process";
import { AwsSandbox } from "./aws/aws";
import { withoutAwsAccount } from "./aws/no-account";
import { AzureSandbox } from "./azure/azure";
import { Bridge } from "./bridge/bridge";
import { createJobNamespace, createJobPod } from "./ci-job";
import { CloudGuests } from "./cloud-guests";
import { splitScripts } from "./cloud-script";
import { ControlPlane, NAMESPACE } from "./control-plane";
import { playPods } from "./idle-pods";
import { Kubelet } from "./kubelet/kubelet";
import { ansibleEnv } from "./kubevirt/guest";
import { scriptVms } from "./kubevirt/script";
import { KubeVirtStandIn } from "./kubevirt/stand-in";
import { Subresources } from "./kubevirt/subresources";
import { NodePorts } from "./node-ports";
import { cloudEnv } from "./openstack/clouds";
import { OpenStack } from "./openstack/openstack";
import type { Delays } from "./operators/delays";
import { OperatorStandIns } from "./operators/operators";

export interface SandboxOptions {
  /** The caller's environment, with the toolchain on its PATH. */
  env: Env;
  /** Act as a CI job does: under the shipped Role, with an owner pod. Default: as the administrator. */
  ciJob?: boolean;
  /** Steps for the VMs of these hosts to play. A cloud's are under `CLOUD:HOST`. */
  scripts?: Record<string, string>;
  /** Also run moto. */
  aws?: boolean;
  /** Also run OpenStack. With "flavors" it has only Keystone and Nova's API, and starts sooner. */
  openstack?: boolean | "flavors";
  /** Have no KubeVirt until an operator, this late, is asked for it. */
  operators?: Delays;
  signal?: AbortSignal;
}

export interface Sandbox {
  /** The variables that point a command at the sandbox. One that is undefined must be unset. */
  env: Env;
  controlPlane: ControlPlane;
  azure: AzureSandbox;
  aws?: AwsSandbox;
  openstack?: OpenStack;
  stop(): Promise<void>;
}

export async function startSandbox(options: SandboxOptions): Promise<Sandbox> {
  const { env, ciJob, operators, signal } = options;
  const scripts = splitScripts(options.scripts ?? {});
  if (process.platform !== "linux")
    throw new MusterError("The sandbox needs Linux. Run it in a Linux container or VM.");
  const folder = mkdtempSync(join(tmpdir(), "muster-sandbox-"));
  const controlPlane = new ControlPlane(join(folder, "cluster"), env);
  const kubelet = new Kubelet(join(folder, "pods"), env);
  const guests = new CloudGuests(join(folder, "cloud-guests"), env, scripts.clouds);
  const bridge = new Bridge(join(folder, "bridge"));
  const aws = options.aws ? new AwsSandbox(join(folder, "aws"), guests) : undefined;
  const azure = new AzureSandbox(join(folder, "azure"), guests);
  const newKubeVirt = (): KubeVirtStandIn => new KubeVirtStandIn(controlPlane, join(folder, "guests"), env);
  const kubevirt = operators ? new OperatorStandIns(controlPlane, operators, newKubeVirt) : newKubeVirt();
  const subresources = new Subresources(controlPlane);
  const nodePorts = new NodePorts();
  const servers = options.openstack === true ? guests : undefined;
  const openstack = options.openstack ? new OpenStack(join(folder, "openstack"), env, servers) : undefined;
  const stopped = new AbortController();
  const stop = async (): Promise<void> => {
    stopped.abort();
    await bridge.stop();
    guests.stop();
    await aws?.stop();
    await azure.stop();
    await kubelet.stop();
    subresources.stop();
    nodePorts.stop();
    await kubevirt.stop();
    await openstack?.stop();
    await controlPlane.stop();
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  };
  try {
    await openstack?.start(signal);
    await controlPlane.startApiServer(signal);
    const admin = controlPlane.client("admin");
    await createJobNamespace(admin, NAMESPACE);
    await scriptVms(admin, NAMESPACE, scripts.kubevirt);
    await subresources.start(signal);
    const sshPort = await kubevirt.start(signal);
    const workloads = ["deployment-controller", "replicaset-controller"];
    controlPlane.startControllers(openstack || operators ? workloads : []);
    if (openstack || operators) playPods(admin, stopped.signal).catch(console.error);
    kubelet.start(admin);
    nodePorts.start(admin);
    const pod = ciJob ? await createJobPod(admin, NAMESPACE, "ci-job") : {};
    const cluster = {
      KUBECONFIG: controlPlane.kubeconfig(ciJob ? "job" : "admin"),
      MUSTER_SANDBOX_ADMIN_KUBECONFIG: controlPlane.kubeconfig("admin"),
      // Real assets name a real cluster, which --wait bootstrap must not ask from here.
      MUSTER_CLUSTER_KUBECONFIG: controlPlane.kubeconfig("admin"),
      MUSTER_SSH_PORT: String(sshPort),
      ...cloudEnv(folder, openstack?.cloud, env),
    };
    const command = commandEnv(folder, env);
    const clouds = {
      ...(await guests.start(sshPort)),
      ...(await azure.start(controlPlane.tls(), join(folder, "bin"), env)),
      ...withoutAwsAccount(env),
      ...(await aws?.start(sshPort, env)),
    };
    const bridged = (["aws", "openstack"] as const).filter((cloud) => options[cloud] === true);
    await bridge.start(bridged, join(folder, "bin"), env, aws?.url);
    return { env: { ...command, ...cluster, ...clouds, ...pod }, controlPlane, azure, aws, openstack, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function commandEnv(folder: string, env: Env): Env {
  const [bin, backend] = [join(folder, "bin"), join(folder, "pulumi")];
  for (const path of [bin, backend]) mkdirSync(path);
  const cli = [process.execPath, join(PACKAGE_ROOT, "bin", "muster.js")].map(shellQuote).join(" ");
  writeFileSync(join(bin, "muster"), `#!/bin/sh\nexec ${cli} "$@"\n`, { mode: 0o755 });
  const ownBackend = `file://${backend}`;
  return {
    PATH: [bin, env.PATH].join(delimiter),
    // State of a real cluster must not be refreshed against this one, which would drop every VM from it.
    PULUMI_BACKEND_URL: env.PULUMI_BACKEND_URL?.startsWith("file://") ? env.PULUMI_BACKEND_URL : ownBackend,
    MUSTER_SANDBOX_BACKEND_URL: ownBackend,
    ...(!env.PULUMI_CONFIG_PASSPHRASE_FILE && { PULUMI_CONFIG_PASSPHRASE: env.PULUMI_CONFIG_PASSPHRASE ?? "sandbox" }),
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    ...ansibleEnv(env),
    // These would describe the real cluster that the sandbox may be running in.
    POD_NAME: undefined,
    POD_UID: undefined,
    POD_NAMESPACE: undefined,
    KUBERNETES_SERVICE_HOST: undefined,
    KUBERNETES_SERVICE_PORT: undefined,
  };
}
