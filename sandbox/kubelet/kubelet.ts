import { delimiter, join } from "node:path";
import { messageOf } from "../../lib/errors";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../lib/kube/objects";
import { watch } from "../../lib/kube/watch";
import { start, type Env, type Started } from "../../lib/process";
import { ansibleEnv } from "../kubevirt/guest";
import { writeResolvingSsh } from "./dns";
import { mountVolume, type PodVolume } from "./volumes";

interface Container {
  name: string;
  image: string;
  workingDir?: string;
  command?: string[];
  args?: string[];
  volumeMounts?: { name: string; mountPath: string }[];
}

interface Pod extends LiveObject {
  spec: { containers: [Container]; volumes?: PodVolume[] };
}

/** The kubelet's limit for the log that stands in for a termination message. */
const MESSAGE_BYTES = 2048;

/**
 * Stands in for the kubelet, for the pods of a fleet's Jobs. It runs the container's own command among its mounted
 * files, but with this machine's programs and as this user: the image is not used.
 */
export class Kubelet {
  private readonly stopped = new AbortController();
  private readonly pods = new Map<string, Started | undefined>();

  constructor(
    private readonly folder: string,
    private readonly env: Env,
  ) {}

  start(client: KubeClient): void {
    const complain = (error: unknown): void =>
      void (this.stopped.signal.aborted || console.error(`sandbox: ${messageOf(error)}`));
    const onChange = (pod: Pod, deleted?: boolean): void => {
      const { uid, deletionTimestamp } = pod.metadata;
      if (deleted === true || deletionTimestamp) void this.pods.get(uid)?.stop();
      else if (!this.pods.has(uid)) this.run(client, pod).catch(complain);
    };
    const watcher = { onList: (pods: Pod[]): void => pods.forEach((pod) => onChange(pod)), onChange };
    watch(
      client,
      collectionPath("v1", "pods"),
      { labelSelector: "muster/fleet,job-name" },
      watcher,
      this.stopped.signal,
    ).catch(complain);
  }

  async stop(): Promise<void> {
    this.stopped.abort();
    for (const running of this.pods.values()) await running?.stop();
  }

  private async run(client: KubeClient, { metadata, spec }: Pod): Promise<void> {
    const { uid, namespace } = metadata;
    this.pods.set(uid, undefined);
    const [{ name, image, workingDir = "/", command = [], args = [], volumeMounts = [] }] = spec.containers;
    const report = (phase: string, state: object): Promise<unknown> =>
      client.request("PATCH", `${collectionPath("v1", "pods", namespace)}/${metadata.name}/status`, {
        body: {
          status: { phase, containerStatuses: [{ name, image, imageID: "", ready: false, restartCount: 0, state }] },
        },
        tolerate: [404],
      });
    if (image.includes("unpullable"))
      return void (await report("Pending", { waiting: { reason: "ImagePullBackOff", message: image } }));

    const root = join(this.folder, uid.slice(0, 8));
    for (const mount of volumeMounts) {
      await mountVolume(
        client,
        namespace,
        spec.volumes!.find((volume) => volume.name === mount.name)!,
        join(root, mount.mountPath),
      );
    }
    await writeResolvingSsh(client, namespace, join(root, "bin"), this.env.PATH);
    await report("Running", { running: {} });
    const [program = "", ...rest] = [...command, ...args].map((word) => word.replaceAll("$$", "$"));
    // ssh's control sockets need a short path.
    const env = {
      ...ansibleEnv(this.env),
      ANSIBLE_SSH_CONTROL_PATH_DIR: root,
      LANG: "C.UTF-8",
      PATH: [join(root, "bin"), this.env.PATH].join(delimiter),
    };
    const running = start(program, rest, { cwd: join(root, workingDir), env });
    this.pods.set(uid, running);
    let log = "";
    running.child.stdin.end();
    for (const stream of [running.child.stdout, running.child.stderr])
      stream.on("data", (chunk: Buffer) => (log += chunk.toString()));
    const exitCode = (await running.ended) ?? 137;
    const message = exitCode === 0 ? undefined : log.slice(-MESSAGE_BYTES);
    await report(exitCode === 0 ? "Succeeded" : "Failed", { terminated: { exitCode, message } });
  }
}
