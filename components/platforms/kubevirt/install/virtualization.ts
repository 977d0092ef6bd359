import { CustomResource } from "@pulumi/kubernetes/apiextensions/customResource";
import { Namespace } from "@pulumi/kubernetes/core/v1/namespace";
import { ConfigGroup } from "@pulumi/kubernetes/yaml/v2/configGroup";
import * as pulumi from "@pulumi/pulumi";
import { HOLDER_ANNOTATION } from "../../../kubernetes/holder";
import { providerSettings } from "../../../kubernetes/provider-settings";
import type { Check } from "../../../kubernetes/readiness/checks";
import { Readiness, type ReadinessArgs } from "../../../kubernetes/readiness/resource";
import { knownOrUndefined } from "../../../pulumi/outputs";
import { planArguments, type VirtualizationArgs } from "./arguments";
import { InstallClaim } from "./claim-resource";
import { vmChecks } from "./kubevirt-ready";
import { refOf, type InstallPlan, type Manifest } from "./plan";

/** The resources of a `Virtualization`, made from a plan that has passed its checks. */
export class PlannedVirtualization extends pulumi.ComponentResource {
  /** The KubeVirt or HyperConverged object. */
  readonly operand: CustomResource;

  constructor(name: string, plan: InstallPlan, opts?: pulumi.ComponentResourceOptions) {
    // No arguments go to the engine, which would store the manifest once more.
    super("muster:index:Virtualization", name, {}, opts);
    const { apiVersion, kind, metadata, spec } = plan.operand;
    const { namespace } = metadata;
    const operand = { apiVersion, kind, namespace, name: metadata.name };
    const objects = [...plan.operator, plan.operand].map(refOf);
    const { connection } = providerSettings(this);
    // A program's `spec` resolves only if its arguments are sound, and nothing may be created before that.
    const dependsOn = knownOrUndefined(pulumi.output(spec)).apply(() => []);
    const claim = new InstallClaim(
      `${name}-claim`,
      { connection, kind, namespace, objects },
      { parent: this, dependsOn },
    );
    // A first preview does not know these, and lists every object.
    const holder = knownOrUndefined(claim.holder);
    const borrowed = knownOrUndefined(claim.borrowed);
    const ownObjects = (namespaces: string[] = []): Manifest[] =>
      plan.operator.filter((object) => object.kind !== "Namespace" || !namespaces.includes(object.metadata.name));

    const waitFor = (
      subject: string,
      checks: ReadinessArgs["checks"],
      after: pulumi.Input<pulumi.Resource>,
      advice: string = `See kubectl get pods -n ${namespace}, or raise the install's timeout.`,
    ): Readiness => {
      const install = { holder, objects: objects.slice(-1) };
      const wait = { subject, checks, advice, timeoutSeconds: plan.timeoutSeconds, install };
      return new Readiness(`${name}-${subject.toLowerCase()}`, wait, { parent: this, dependsOn: [after] });
    };
    let operator: pulumi.Input<pulumi.Resource>;
    if (plan.operatorText === undefined) {
      const olm = waitFor("OLM", olmChecks(plan), claim, NO_OLM);
      operator = borrowed.apply((namespaces) => createInTurn(this, name, ownObjects(namespaces), olm));
    } else operator = applyManifest(this, name, plan, borrowed.apply(ownObjects), claim);
    const operatorReady = waitFor(
      "operator",
      [plan.operatorCheck, { is: "served", ...operand }, { is: "admitting", ...operand, spec }],
      operator,
    );
    const annotations = holder.apply((known) => ({
      ...metadata.annotations,
      ...(known && { [HOLDER_ANNOTATION]: known }),
    }));
    this.operand = new CustomResource(
      name,
      { ...plan.operand, metadata: { ...metadata, annotations } },
      {
        parent: this,
        dependsOn: operatorReady,
        customTimeouts: { delete: `${Math.max(600, plan.timeoutSeconds)}s` },
      },
    );
    waitFor("KubeVirt", [{ is: "available", ...operand }, ...vmChecks(namespace)], this.operand);
    this.registerOutputs({});
  }
}

/**
 * KubeVirt, from upstream's operator manifest or as HyperConverged through OLM. What depends on this component is
 * created once VMs can be, and is removed before it.
 */
export class Virtualization extends PlannedVirtualization {
  constructor(name: string, args: VirtualizationArgs, opts?: pulumi.ComponentResourceOptions) {
    super(name, planArguments(`Virtualization "${name}"`, args), opts);
  }
}

const NO_OLM = "HyperConverged needs the Operator Lifecycle Manager. Install that, or install kubevirt in its place.";

function olmChecks({ operator }: InstallPlan): Check[] {
  return operator.flatMap(({ apiVersion, kind }) => (kind === "Namespace" ? [] : [{ is: "served", apiVersion, kind }]));
}

/** Creates each object after the one before, so that they are deleted in reverse. Returns the last. */
function createInTurn(
  parent: pulumi.Resource,
  name: string,
  objects: Manifest[],
  first: pulumi.Resource,
): pulumi.Resource {
  return objects.reduce<pulumi.Resource>(
    (dependsOn, object) =>
      object.kind === "Namespace"
        ? new Namespace(name, { metadata: object.metadata }, { parent, dependsOn })
        : new CustomResource(name, object, { parent, dependsOn }),
    first,
  );
}

function applyManifest(
  parent: pulumi.Resource,
  name: string,
  plan: InstallPlan,
  own: pulumi.Output<Manifest[]>,
  dependsOn: pulumi.Resource,
): ConfigGroup {
  const hasSecret = plan.operator.some(({ kind }) => kind === "Secret");
  const text = own.apply((objects) =>
    objects.length === plan.operator.length
      ? plan.operatorText!
      : objects.map((object) => JSON.stringify(object)).join("\n---\n"),
  );
  const yaml = hasSecret ? pulumi.secret(text) : text;
  // The Readiness resource after it waits instead, with the install's timeout.
  return new ConfigGroup(name, { yaml, skipAwait: true }, { parent, dependsOn });
}
