import { Ingress } from "@pulumi/kubernetes/networking/v1/ingress";
import * as pulumi from "@pulumi/pulumi";
import { holderId } from "../../../lib/ci-job";
import type { Data } from "../../../lib/merge";
import type { Env } from "../../../lib/process";
import { parseShape } from "../../../lib/schema";
import { providerSettings } from "../../kubernetes/provider-settings";
import { Readiness } from "../../kubernetes/readiness/resource";
import type { DeepInput, Inputs } from "../../pulumi/arguments";
import { planInputs, type Planned } from "../../pulumi/plan-inputs";
import { combine } from "../../../lib/combine";
import { ingressManifest } from "./ingress";
import { releaseParts, type ReleasePlan } from "./plan";
import { HelmRelease } from "./resource";
import { helmKeys, ingressSchema, type HelmSettings, type IngressSettings } from "./schema";

export interface HelmServiceArgs extends Inputs<Omit<HelmSettings, "ingresses">> {
  /** Ingresses with TLS, by name. The names are plain, so that a preview lists them all. */
  ingresses?: Record<string, DeepInput<IngressSettings>>;
  /** Where the CI job's id is read from. Default: `process.env`. */
  env?: Env;
}

type HelmPlan = Planned<ReleasePlan & { values: Data; presets?: Data[]; deployments: string[] }> & {
  ingresses: Record<string, pulumi.Input<IngressSettings>>;
};

/** The resources of a `HelmService`, made from a plan that has passed its checks. */
export class PlannedHelmService extends pulumi.ComponentResource {
  /** The release's revision, known once the service is ready. */
  readonly revision: pulumi.Output<number>;
  readonly ingresses: Record<string, Ingress>;

  constructor(name: string, plan: HelmPlan, env: Env, opts?: pulumi.ComponentResourceOptions) {
    // No arguments go to the engine, which would store the values as they are.
    super("muster:index:HelmService", name, {}, opts);
    const { values, presets, ingresses, deployments, ...rest } = plan;
    const { namespace, timeoutSeconds } = rest;
    const placement = { project: pulumi.getProject(), stack: pulumi.getStack(), resource: name };
    const release = new HelmRelease(
      name,
      {
        ...rest,
        connection: providerSettings(this).connection,
        values: pulumi.output(values).apply((merged) => JSON.stringify(merged)),
        presets: pulumi.output(presets).apply((all) => all?.map((preset) => JSON.stringify(preset))),
        holder: holderId(env, placement, undefined),
      },
      { parent: this },
    );
    const afterRelease = { parent: this, dependsOn: release };

    const createIngress = (key: string, settings: pulumi.Input<IngressSettings>): Ingress => {
      const { metadata, spec } = pulumi
        .output({ owner: { name: plan.name, namespace }, settings })
        .apply((known) => ingressManifest(key, known.owner, known.settings));
      return new Ingress(`${name}-${key}`, { metadata, spec }, afterRelease);
    };
    this.ingresses = Object.fromEntries(Object.entries(ingresses).map(([key, it]) => [key, createIngress(key, it)]));

    const checks = pulumi
      .all([deployments, namespace])
      .apply(([names, within]) => names.map((it) => ({ is: "rolledOut" as const, name: it, namespace: within })));
    const advice = pulumi.interpolate`See kubectl get pods -n ${namespace}, or raise timeout.`;
    const wait = { subject: plan.name, checks, timeoutSeconds, advice };
    const rollout = new Readiness(`${name}-rollout`, wait, afterRelease);

    this.revision = pulumi.all([release.revision, rollout.id]).apply(([revision]) => revision);
    this.registerOutputs({ revision: this.revision });
  }
}

/**
 * A Helm release with its Ingresses, ready once its Services select pods and its Deployments have rolled out. A
 * release of the same name is taken over, from `helm` or from Flux, without being uninstalled. It needs the `helm`
 * program on PATH.
 */
export class HelmService extends PlannedHelmService {
  constructor(name: string, { env = process.env, ...args }: HelmServiceArgs, opts?: pulumi.ComponentResourceOptions) {
    const plan = planInputs(`HelmService "${name}"`, helmKeys, args, {
      // The schema requires a namespace, so that default is never used.
      ...releaseParts({ name, namespace: "", immutableJobs: [] }, process.cwd()),
      values: { from: ["values"], plan: ({ values }) => combine(...[values].flat()) },
      presets: { from: ["presets"], plan: ({ presets }) => presets },
      deployments: { from: ["deployments"], plan: ({ deployments = [] }) => deployments },
    });
    // Each Ingress is resolved on its own, so that one which is secret or unknown does not affect the others.
    const ingresses = Object.entries(args.ingresses ?? {}).map(
      ([key, input]) => [key, pulumi.output(input).apply((it) => parseShape(ingressSchema, it).value ?? it)] as const,
    );
    super(name, { ...plan, ingresses: Object.fromEntries(ingresses) }, env, opts);
  }
}
