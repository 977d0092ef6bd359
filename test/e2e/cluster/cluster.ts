import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { mergePatch } from "../../../lib/merge";
import { writeAssets, type Assets, type Install } from "../../support/assets";
import { ROOT } from "../../support/files";
import { MUSTER, type Job } from "../support/job";

/** One of the examples, with assets of its own, in a job's folder. */
export class TestCluster {
  readonly assets: Assets;
  /** All that muster has printed for it. */
  log = "";
  private spec: unknown;

  constructor(
    readonly job: Job,
    example: string,
    name: string,
    changes: object = {},
    install?: Install,
  ) {
    this.assets = writeAssets(job.path("assets"), name, {}, install);
    // The sandbox's API server plays the cluster that is being installed.
    cpSync(job.sandbox.controlPlane.kubeconfig("admin"), job.path("assets/auth/kubeconfig"));
    job.env.MUSTER_CLUSTER_KUBECONFIG = undefined;
    this.spec = parse(readFileSync(join(ROOT, "examples", example), "utf8"));
    this.edit({ assets: "assets", ...changes });
  }

  get infraId() {
    return this.assets.infraId;
  }

  /** Applies a merge patch to the spec. */
  edit(changes: object) {
    this.spec = mergePatch(this.spec, changes);
    this.job.write("cluster.yaml", this.spec as object);
  }

  start(verb: string, ...args: string[]) {
    const running = this.job.start(...MUSTER, verb, "cluster.yaml", ...args);
    void running.result.then(({ output }) => (this.log += output));
    return running;
  }

  muster = (verb: string, ...args: string[]) => this.start(verb, ...args).result;

  /** The stack's state, as it lies on disk. */
  stateText = () => this.job.read(`.muster/.pulumi/stacks/muster/${this.infraId}.json`);
  resources = (): any[] => JSON.parse(this.stateText()).checkpoint.latest.resources;
  outputs = () => this.resources().find(({ type }) => type === "pulumi:pulumi:Stack").outputs;
}
