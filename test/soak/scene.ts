import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { collectionPath } from "../../lib/kube/objects";
import { SUBSCRIPTION } from "../../sandbox/azure/resource-manager";
import { createJobNamespace } from "../../sandbox/ci-job";
import { scriptVms } from "../../sandbox/kubevirt/script";
import type { Sandbox } from "../../sandbox/sandbox";
import { contentsOf, type Contents } from "../e2e/support/contents";
import { createJob, Job } from "../e2e/support/job";
import { writeAssets } from "../support/assets";
import { scratchFolder } from "../support/files";
import { ok } from "../support/program";
import { KINDS, type Kind } from "./kinds";
import { seedAzureNeighbour } from "./neighbours";
import type { Plan } from "./plan";
import type { World } from "./world";

/** What `install:` creates outside any namespace. */
const OF_AN_INSTALL = [
  "/api/v1/namespaces/kubevirt",
  "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/kubevirts.kubevirt.io",
];

/** Pulumi's programs then spend less time on collecting garbage. */
const THRIFTY = { GOGC: "800" };

/** The folder, the namespaces and the neighbours of one sequence. */
export class Scene {
  readonly kind: Kind;
  /** It is in the name of every namespace and Azure resource of the sequence, and in no other's. */
  readonly mark: string;
  /** The fleet's name and the cluster's infrastructure id. The neighbour's fleet has it too. */
  readonly name: string;
  readonly namespaces: Record<"own" | "neighbour" | "empty", string>;
  readonly specFile: string;
  readonly files = scratchFolder();
  count: number;
  job!: Job;
  /** The cluster that a slip points at. */
  other?: Sandbox;
  /** What is somebody else's, as it was when they left it. */
  foreign: Contents = {};

  constructor(
    readonly plan: Plan,
    readonly world: World,
  ) {
    this.kind = KINDS[plan.kind];
    this.count = plan.count;
    this.mark = `soak${plan.seed}z`;
    this.name = this.kind.family === "nova" ? "nova" : `${this.mark}-b4d9q`;
    this.namespaces = { own: this.mark, neighbour: `${this.mark}-neighbour`, empty: `${this.mark}-empty` };
    this.specFile = `${this.name}.yaml`;
  }

  async set() {
    const { plan, kind, world, namespaces, name } = this;
    const sandbox = await world.sandbox(kind.sandbox);
    const job = (this.job = await createJob(sandbox, namespaces.own, { pod: plan.hasOwnerPod, extended: true }));
    job.refuseExisting();
    Object.assign(job.env, THRIFTY);
    job.env.KUBECONFIG = this.kubeconfig(sandbox, namespaces.own);
    if (!plan.hasOwnerPod) job.env.POD_NAMESPACE = undefined;
    await this.writeFiles();
    job.write(this.specFile, this.spec());

    if (kind.cloud) seedAzureNeighbour(sandbox.azure[kind.cloud], this.mark, name);
    else {
      for (const namespace of [namespaces.neighbour, namespaces.empty]) await createJobNamespace(job.admin, namespace);
      await world.neighbours.moveIn(sandbox, namespaces.neighbour, name);
      // These two can share a namespace with a fleet of their name.
      if (plan.hasOwnerPod || kind.family === "nova")
        await world.neighbours.moveIn(sandbox, namespaces.own, name, plan.hasOwnerPod);
    }
    // An address that comes and goes could not be held against the inventory.
    if (!kind.cloud)
      for (const namespace of Object.values(namespaces)) await scriptVms(job.admin, namespace, { all: "boot" });
    if (plan.steps.some(({ slip }) => slip === "another cluster")) {
      this.other = await world.sandbox("other");
      await createJobNamespace(this.other.controlPlane.client("admin"), namespaces.own);
      await world.neighbours.moveIn(this.other, plan.slipsToNeighbour ? namespaces.own : "ci", name);
    }
    this.foreign = await this.look();
  }

  spec(namespace = this.plan.hasNamespace ? this.namespaces.own : undefined) {
    const { family, cloud } = this.kind;
    return {
      ...this.kind.spec(this.count, this.files),
      ...(family === "fleet" && this.plan.hasName && { name: this.name }),
      ...(family === "fleet" && !this.plan.hasOwnerPod && { owner: false }),
      ...(!cloud && { namespace }),
    };
  }

  /** The hosts that the inventory must have. */
  hosts() {
    const numbered = (prefix: string) => Array.from({ length: this.count }, (_, i) => `${prefix}-${i}`);
    const ofCluster = [`${this.name}-bootstrap`, ...numbered(`${this.name}-master`)];
    return { fleet: numbered("db"), cluster: ofCluster, nova: undefined }[this.kind.family];
  }

  /** Writes a kubeconfig whose context has this namespace, and returns its path. */
  kubeconfig({ controlPlane }: Sandbox, namespace: string) {
    const config = JSON.parse(
      readFileSync(controlPlane.kubeconfig(this.kind.sandbox === "bare" ? "admin" : "job"), "utf8"),
    );
    config.contexts[0].context.namespace = namespace;
    const file = `${namespace}-${new URL(config.clusters[0].cluster.server).port}.kubeconfig`;
    this.job.write(file, JSON.stringify(config));
    return this.job.path(file);
  }

  /** The job, with other variables or in another place. */
  jobWith(env: Job["env"] = {}, { folder = this.job.folder, sandbox = this.job.sandbox } = {}) {
    return new Job(sandbox, this.job.namespace, folder, { ...this.job.env, ...env });
  }

  /** Asks the clusters and the cloud, never muster's state. An Azure resource is given the form of an object. */
  async look(): Promise<Contents> {
    const { admin, sandbox } = this.job;
    if (this.kind.cloud) {
      const resources = sandbox.azure[this.kind.cloud].store
        .within(SUBSCRIPTION)
        .filter(({ id }) => id.includes(this.mark));
      return Object.fromEntries(resources.map((spec) => [spec.id, { metadata: { uid: spec.etag }, spec }]));
    }
    const isInstall = this.plan.kind === "install";
    const found = Object.entries(await contentsOf(admin)).filter(
      ([key]) => key.startsWith(this.mark) || (isInstall && key.startsWith("kubevirt/")),
    );
    for (const path of isInstall ? OF_AN_INSTALL : []) found.push([path, await admin.get(path)]);
    const elsewhere = this.other ? await contentsOf(this.other.controlPlane.client("admin")) : {};
    for (const [key, object] of Object.entries(elsewhere))
      if (key.includes(this.mark)) found.push([`other:${key}`, object]);
    return Object.fromEntries(found.filter(([, object]) => object));
  }

  /** What muster has made for this sequence. */
  own = (all: Contents): Contents => Object.fromEntries(Object.entries(all).filter(([key]) => !(key in this.foreign)));

  /** Deletes the fleets in a namespace, behind muster's back. */
  async empty(namespace: string, { controlPlane } = this.job.sandbox) {
    const kinds = [
      ["kubevirt.io/v1", "virtualmachines"],
      ["kubevirt.io/v1", "virtualmachineinstances"],
      ["v1", "secrets"],
    ] as const;
    for (const [apiVersion, plural] of kinds) {
      const path = `${collectionPath(apiVersion, plural, namespace)}?labelSelector=muster/fleet=${this.name}`;
      await controlPlane.client("admin").request("DELETE", path, { tolerate: [404] });
    }
  }

  /** So that later sequences have less to list. To delete the namespaces would cost more. */
  async clear() {
    if (!this.job || this.kind.cloud) return;
    for (const namespace of Object.values(this.namespaces)) await this.empty(namespace);
    if (this.other) for (const namespace of [this.namespaces.own, "ci"]) await this.empty(namespace, this.other);
  }

  private async writeFiles() {
    const inFiles = this.jobWith({}, { folder: this.files });
    const { family, keyFile } = this.kind;
    if (family === "cluster") writeAssets(inFiles.path("assets"), this.mark);
    else if (family === "fleet") await ok(inFiles.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keyFile));
    else {
      const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
      inFiles.write(keyFile, privateKey.export({ type: "pkcs8", format: "pem" }).toString());
    }
  }
}
