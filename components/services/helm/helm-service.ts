import { Ingress } from "@pulumi/kubernetes/networking/v1/ingress";
import * as pulumi from "@pulumi/pulumi";
import type { Env } from "../../../lib/process";
import { checked } from "../../../lib/checks";
import { holderId } from "../../../lib/ci-job";
import type { Data } from "../../../lib/merge";
import { PackagedResource } from "../../pulumi/packaged-resource";
import { providerSettings } from "../../kubernetes/provider-settings";
import { readiness } from "../../kubernetes/readiness/readiness";
import { URL_CREDENTIALS } from "./chart";
import { combine } from "./combine";
import { ingressManifest, type IngressSettings } from "./ingress";
import { planRelease, type ReleaseSettings } from "./plan";

export interface HelmServiceArgs extends Omit<ReleaseSettings, "name" | "namespace"> {
  /** The release's name. Default: the resource's. */
  name?: string;
  /** It is created if need be, and never deleted. */
  namespace: pulumi.Input<string>;
  /** A list is merged in order, as by Ansible's recursive `combine`. All values are kept as a secret. */
  values?: pulumi.Input<Data> | pulumi.Input<Data>[];
  /**
   * Alternatives to merge `values` over. Each install or upgrade takes the first that keeps the live selectors.
   * They are not kept secret, and a change to them alone causes no upgrade.
   */
  presets?: Data[];
  /** Ingresses with TLS, by name. */
  ingresses?: Record<string, pulumi.Input<IngressSettings>>;
  /** The Deployments that must have rolled out before the service counts as ready. */
  deployments?: string[];
  /** Where the CI job's id is read from. Default: `process.env`. */
  env?: Env;
}

/**
 * A Helm release with its Ingresses, ready once its Services select pods and its Deployments have rolled out. A
 * release of the same name is taken over, from `helm` or from Flux, without being uninstalled. It needs the `helm`
 * program on PATH.
 */
export class HelmService extends pulumi.ComponentResource {
  /** The release's revision, known once the service is ready. */
  readonly revision: pulumi.Output<number>;
  readonly ingresses: Record<string, Ingress>;

  constructor(name: string, args: HelmServiceArgs, opts?: pulumi.ComponentResourceOptions) {
    // No arguments go to the engine, which would store the values as they are.
    super("muster:index:HelmService", name, {}, opts);
    const { namespace, values = [], presets, ingresses = {}, deployments = [], env = process.env } = args;
    const plan = checked(`HelmService "${name}"`, (report) => {
      const known = { name: args.name ?? name, namespace: typeof namespace === "string" ? namespace : "unknown" };
      return planRelease({ ...args, ...known }, process.cwd(), report);
    });
    const flux = args.fluxRelease || {};
    const placement = { project: pulumi.getProject(), stack: pulumi.getStack(), resource: name };

    const release = new PackagedResource(
      "HelmRelease",
      name,
      {
        ...plan,
        chart: plan.chart.args.join(" ").match(URL_CREDENTIALS) ? pulumi.secret(plan.chart) : plan.chart,
        namespace,
        fluxRelease: plan.fluxRelease && { ...plan.fluxRelease, namespace: flux.namespace ?? namespace },
        connection: providerSettings(this).connection,
        values: pulumi.secret(pulumi.all([values].flat()).apply((layers) => JSON.stringify(combine(...layers)))),
        presets: presets?.map((preset) => JSON.stringify(preset)),
        holder: holderId(env, placement, undefined),
        revision: undefined,
      },
      { parent: this, additionalSecretOutputs: ["values"] },
    ) as PackagedResource & { revision: pulumi.Output<number> };

    const createIngress = (key: string, settings: pulumi.Input<IngressSettings>): Ingress => {
      const { metadata, spec } = pulumi
        .all([namespace, settings])
        .apply(([within, plain]) => ingressManifest(key, { name: plan.name, namespace: within }, plain));
      return new Ingress(`${name}-${key}`, { metadata, spec }, { parent: this, dependsOn: release });
    };
    this.ingresses = Object.fromEntries(Object.entries(ingresses).map(([key, it]) => [key, createIngress(key, it)]));

    const wait = {
      subject: plan.name,
      checks: pulumi
        .output(namespace)
        .apply((within) => deployments.map((it) => ({ is: "rolledOut" as const, name: it, namespace: within }))),
      timeoutSeconds: plan.timeoutSeconds,
      advice: pulumi.interpolate`See kubectl get pods -n ${namespace}, or raise timeout.`,
    };
    const rollout = readiness(this, `${name}-rollout`, wait, [release]);

    this.revision = pulumi.all([release.revision, rollout.id]).apply(([revision]) => revision);
    this.registerOutputs({ revision: this.revision });
  }
}
