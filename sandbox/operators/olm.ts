import { DEPLOYMENT, KUBEVIRT, type Cluster, type Kind, type Resource } from "./cluster";
import type { Clock } from "./delays";
import type { VirtOperator } from "./virt-operator";
import type { Judge, Webhooks } from "./webhooks";

const GROUP: Kind = { apiVersion: "operators.coreos.com/v1", kind: "OperatorGroup" };
const SUBSCRIPTION: Kind = { apiVersion: "operators.coreos.com/v1alpha1", kind: "Subscription" };
const CSV: Kind = { apiVersion: "operators.coreos.com/v1alpha1", kind: "ClusterServiceVersion" };
const HYPERCONVERGED: Kind = { apiVersion: "hco.kubevirt.io/v1beta1", kind: "HyperConverged" };

/** What the catalogs offer, and whether each can only watch all namespaces. */
const OFFERS = new Map([
  ["openshift-marketplace/redhat-operators/kubevirt-hyperconverged", false],
  ["openshift-marketplace/community-operators/community-kubevirt-hyperconverged", true],
]);
const NAME = "kubevirt-hyperconverged";
const VERSION = `${NAME}-operator.v1.18.1`;
const WEBHOOK = "validate-hco.kubevirt.io";

type Subscription = Resource<{ name: string; source: string; sourceNamespace: string; channel?: string }>;

/** Stands in for the Operator Lifecycle Manager, and for the HyperConverged operator that it can install. */
export class Olm {
  constructor(
    private readonly cluster: Cluster,
    private readonly webhooks: Webhooks,
    private readonly clock: Clock,
    private readonly virtOperator: VirtOperator,
  ) {}

  async start(): Promise<void> {
    for (const kind of [GROUP, SUBSCRIPTION, CSV]) await this.cluster.define(kind);
  }

  async reconcile(): Promise<void> {
    const [subscription] = await this.cluster.list<NonNullable<Subscription["spec"]>>(SUBSCRIPTION);
    if (subscription) await this.subscribe(subscription);
    // The operator outlives its Subscription, and goes with its ClusterServiceVersion. Its CRDs stay.
    const [csv] = await this.cluster.list(CSV);
    if (!csv) return this.webhooks.unregister(WEBHOOK);
    const [hyperconverged] = await this.cluster.list(HYPERCONVERGED, csv.metadata.namespace);
    if (hyperconverged) await this.converge(hyperconverged);
  }

  private async subscribe(subscription: Subscription): Promise<void> {
    const { namespace, uid } = subscription.metadata;
    const { name, source, sourceNamespace, channel = "stable" } = subscription.spec!;
    const needsAllNamespaces = OFFERS.get(`${sourceNamespace}/${source}/${name}`);
    if (needsAllNamespaces === undefined || channel !== "stable") {
      const message = `the catalog ${source} has no package ${name} with the channel ${channel}`;
      const conditions = [{ type: "ResolutionFailed", status: "True", reason: "ConstraintsNotSatisfiable", message }];
      return this.cluster.setStatus(SUBSCRIPTION, subscription, { conditions });
    }
    const stage = this.clock.stage(uid);
    const groups = await this.cluster.list(GROUP, namespace);
    if (stage === "nothing" || groups.length !== 1) return;

    await this.cluster.create(CSV, { name: VERSION, namespace });
    await this.cluster.setStatus(SUBSCRIPTION, subscription, { installedCSV: VERSION, conditions: [] });
    const [csv] = await this.cluster.list(CSV, namespace);
    if (!csv) return;
    if (needsAllNamespaces && groups[0]!.spec?.targetNamespaces) {
      return this.cluster.setStatus(CSV, csv, { phase: "Failed", reason: "UnsupportedOperatorGroup" });
    }
    await this.webhooks.register(WEBHOOK, HYPERCONVERGED, ["CREATE", "DELETE"]);
    for (const kind of [HYPERCONVERGED, KUBEVIRT]) await this.cluster.define(kind);
    const labels = { "kubevirt.io": "virt-operator" };
    const template = { metadata: { labels }, spec: { containers: [{ name: "operator", image: "virt-operator" }] } };
    const spec = { selector: { matchLabels: labels }, template };
    await this.cluster.create(DEPLOYMENT, { name: "virt-operator", namespace }, { spec });
    await this.cluster.setStatus(CSV, csv, { phase: "Succeeded", reason: "InstallSucceeded" });
    if (stage === "webhook") this.webhooks.judges.set(WEBHOOK, this.judge(namespace));
  }

  private judge(namespace?: string): Judge {
    return ({ object, oldObject }) => {
      if (!object) {
        return this.virtOperator.uninstallProblem(
          oldObject?.spec?.uninstallStrategy ?? "BlockUninstallIfWorkloadsExist",
        );
      }
      const fits = object.metadata.name === NAME && object.metadata.namespace === namespace;
      return fits ? undefined : `a HyperConverged must be ${namespace}/${NAME}`;
    };
  }

  private async converge(hyperconverged: Resource): Promise<void> {
    const { namespace, deletionTimestamp, generation } = hyperconverged.metadata;
    const name = `kubevirt-${NAME}`;
    const [kubevirt] = await this.cluster.list(KUBEVIRT, namespace);
    const isHeld = !deletionTimestamp || kubevirt !== undefined;
    await this.cluster.setFinalizer(HYPERCONVERGED, hyperconverged, "kubevirt.io/hyperconverged", isHeld);
    if (deletionTimestamp) return this.cluster.remove(KUBEVIRT, name, namespace);
    if (!kubevirt) return this.cluster.create(KUBEVIRT, { name, namespace }, { spec: {} });
    const status = { observedGeneration: generation, conditions: kubevirt.status?.conditions };
    await this.cluster.setStatus(HYPERCONVERGED, hyperconverged, status);
  }
}
