import { CustomResource } from "@pulumi/kubernetes/apiextensions/customResource";
import { Namespace } from "@pulumi/kubernetes/core/v1/namespace";
import { ConfigGroup } from "@pulumi/kubernetes/yaml/v2/configGroup";
import * as pulumi from "@pulumi/pulumi";
import { checked } from "../../../../lib/checks";
import { HOLDER_ANNOTATION } from "../../../kubernetes/holder";
import { knownOrUndefined } from "../../../pulumi/outputs";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import { providerSettings } from "../../../kubernetes/provider-settings";
import type { Check } from "../../../kubernetes/readiness/checks";
import { readiness } from "../../../kubernetes/readiness/readiness";
import type { InstallClaimState } from "./claim";
import { vmChecks } from "./kubevirt-ready";
import { planInstall, refOf, type InstallPlan, type Manifest } from "./plan";
import type { InstallSettings } from "./settings";

/** Plain values, so that a preview lists every object. */
export type VirtualizationArgs = InstallSettings;

/**
 * KubeVirt, from upstream's operator manifest or as HyperConverged through OLM. What depends on this component is
 * created once VMs can be, and is removed before it.
 */
export class Virtualization extends pulumi.ComponentResource {
  /** The KubeVirt or HyperConverged object. */
  readonly operand: CustomResource;

  constructor(name: string, args: VirtualizationArgs, opts?: pulumi.ComponentResourceOptions) {
    // No arguments go to the engine, which would store the manifest once more.
    super("muster:index:Virtualization", name, {}, opts);
    const plan = checked(`Virtualization "${name}"`, (report) => planInstall(args, report));
    const { apiVersion, kind, metadata, spec } = plan.operand;
    const { namespace } = metadata;
    const operand = { apiVersion, kind, namespace, name: metadata.name };
    const waitFor = (
      subject: string,
      checks: Check[],
      after: pulumi.Input<pulumi.Resource>,
      hint?: string,
    ): pulumi.Resource => {
      const advice = hint ?? `See kubectl get pods -n ${namespace}, or raise the install's timeout.`;
      const install = pulumi.output({ holder, objects: objects.slice(-1) });
      const wait = { subject, checks, advice, timeoutSeconds: plan.timeoutSeconds, install };
      return readiness(this, `${name}-${subject.toLowerCase()}`, wait, [after]);
    };

    const { connection } = providerSettings(this);
    const objects = [...plan.operator, plan.operand].map(refOf);
    const claim = new PackagedResource(
      "InstallClaim",
      `${name}-claim`,
      { connection, kind, namespace, objects, holder: undefined, borrowed: undefined },
      { parent: this },
    ) as PackagedResource & { [Key in "holder" | "borrowed"]: pulumi.Output<InstallClaimState[Key]> };
    // A first preview does not know these, and lists every object.
    const holder = knownOrUndefined(claim.holder);
    const own = knownOrUndefined(claim.borrowed).apply((borrowed = []) =>
      plan.operator.filter((object) => object.kind !== "Namespace" || !borrowed.includes(object.metadata.name)),
    );
    const operator =
      plan.operatorText === undefined
        ? createInTurn(this, name, own, waitFor("OLM", olmChecks(plan), claim, NO_OLM))
        : applyManifest(this, name, plan, own, claim);
    const operatorReady = waitFor(
      "operator",
      [plan.operatorCheck, { is: "served", ...operand }, { is: "admitting", ...operand, spec }],
      operator,
    );
    const marked = holder.apply((known) => ({
      ...metadata,
      annotations: { ...metadata.annotations, ...(known && { [HOLDER_ANNOTATION]: known }) },
    }));
    this.operand = new CustomResource(
      name,
      { ...plan.operand, metadata: marked },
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

const NO_OLM = "HyperConverged needs the Operator Lifecycle Manager. Install that, or install kubevirt in its place.";

function olmChecks({ operator }: InstallPlan): Check[] {
  return operator.flatMap(({ apiVersion, kind }) => (kind === "Namespace" ? [] : [{ is: "served", apiVersion, kind }]));
}

/** Each after the one before, so that they go in reverse. The namespace takes along what OLM has put into it. */
function createInTurn(
  parent: Virtualization,
  name: string,
  objects: pulumi.Output<Manifest[]>,
  first: pulumi.Resource,
): pulumi.Output<pulumi.Resource> {
  return objects.apply((known) =>
    known.reduce<pulumi.Resource>(
      (dependsOn, object) =>
        object.kind === "Namespace"
          ? new Namespace(name, { metadata: object.metadata }, { parent, dependsOn })
          : new CustomResource(name, object, { parent, dependsOn }),
      first,
    ),
  );
}

function applyManifest(
  parent: Virtualization,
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
  // The next step does the waiting, with the install's deadline.
  return new ConfigGroup(name, { yaml, skipAwait: true }, { parent, dependsOn });
}
