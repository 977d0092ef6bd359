import { CustomResource } from "@pulumi/kubernetes/apiextensions/customResource";
import * as pulumi from "@pulumi/pulumi";
import type { Env } from "../../../lib/process";
import { providerSettings } from "../../kubernetes/provider-settings";
import { Readiness } from "../../kubernetes/readiness/resource";
import type { Inputs } from "../../pulumi/arguments";
import { planInputs, type Planned } from "../../pulumi/plan-inputs";
import { PlannedHelmService } from "../helm/helm-service";
import { CLUSTER_INSTANCETYPE, INSTANCETYPE_VERSION, instancetypeOf } from "./instancetypes";
import { PlannedNovaFlavors } from "./nova-flavors";
import { exposedEndpoints, ingressName, novaParts, type NovaPlan } from "./nova-plan";
import { PRESETS } from "./nova-values";
import { novaKeys, type NovaIngress, type NovaSettings, type WrittenFlavor } from "./schema";

// Whatever decides which resources there are is a plain value, so that a preview lists them all.

type PlainKey = "name" | "isPublic" | "is_public";
type FlavorArgs = Pick<WrittenFlavor, PlainKey> & Inputs<Omit<WrittenFlavor, PlainKey>>;

export interface NovaServiceArgs
  extends Inputs<Omit<NovaSettings, "ingress" | "flavors" | "instancetypes">>, Pick<NovaSettings, "instancetypes"> {
  /** `false` for no Ingresses. */
  ingress?: Inputs<NovaIngress> | false;
  flavors?: FlavorArgs[];
  /** Where the CI job's id is read from. Default: `process.env`. */
  env?: Env;
}

/** The resources of a `NovaService`. `args` say which there are, and `plan` what they hold. */
export class PlannedNovaService extends pulumi.ComponentResource {
  /** The release's revision. */
  readonly revision: pulumi.Output<number>;
  /** The public URLs, under `api` and `novnc`. Empty without Ingresses. */
  readonly urls: pulumi.Output<Record<string, string>>;
  /** Each flavor's id, by name. */
  readonly flavorIds: pulumi.Output<Record<string, string>>;
  /** The public half of `ssh.privateKey`. Empty without one. */
  readonly sshPublicKey: pulumi.Output<string>;

  constructor(name: string, args: NovaServiceArgs, plan: Planned<NovaPlan>, opts?: pulumi.ComponentResourceOptions) {
    // No arguments go to the engine, which would store the values and the key as they are.
    super("muster:index:NovaService", name, {}, opts);
    const { env = process.env } = args;
    const { config, flavors, cloud, instancetypes, ...release } = plan;
    const { namespace, timeoutSeconds } = release;
    // Secret values and a secret key leave the hosts and the public key open. A secret domain hides the hosts.
    const open = pulumi.unsecret(pulumi.output(config));
    const exposed = pulumi.all([open, args.domain, args.ingress]).apply(([{ ingresses }]) => ingresses);

    const ingresses = exposedEndpoints(args).map((it) => [ingressName(it), exposed.apply((all) => all[it]!)] as const);
    const service = new PlannedHelmService(
      name,
      {
        ...release,
        values: pulumi.output(config).values,
        presets: PRESETS,
        ingresses: Object.fromEntries(ingresses),
        deployments: ["nova-api-osapi"],
      },
      env,
      { parent: this },
    );
    const journal = { connection: providerSettings(this).connection, namespace };
    const listPlan = { flavors, cloud, timeoutSeconds, journal };
    const list = args.flavors?.length
      ? new PlannedNovaFlavors(`${name}-flavors`, listPlan, env, { parent: this, dependsOn: service })
      : undefined;
    if (list && args.instancetypes) {
      createInstancetypes(this, name, args.flavors!, { instancetypes, timeoutSeconds }, service);
    }

    this.revision = service.revision;
    this.urls = exposed.apply((all) =>
      Object.fromEntries(Object.entries(all).map(([endpoint, { host }]) => [endpoint, `https://${host}`])),
    );
    this.flavorIds = list?.ids ?? pulumi.output<Record<string, string>>({});
    this.sshPublicKey = open.apply((it) => it.sshPublicKey ?? "");
    const { revision, urls, flavorIds, sshPublicKey } = this;
    this.registerOutputs({ revision, urls, flavorIds, sshPublicKey });
  }
}

/**
 * OpenStack Nova from its Helm chart, as the release `nova` in the namespace `openstack` unless told otherwise: the
 * release, its Ingresses, and once its API has rolled out, its flavors.
 */
export class NovaService extends PlannedNovaService {
  constructor(name: string, { env, ...args }: NovaServiceArgs, opts?: pulumi.ComponentResourceOptions) {
    super(name, { ...args, env }, planInputs(`NovaService "${name}"`, novaKeys, args, novaParts(process.cwd())), opts);
  }
}

function createInstancetypes(
  parent: pulumi.ComponentResource,
  name: string,
  flavors: FlavorArgs[],
  { instancetypes, timeoutSeconds }: Planned<Pick<NovaPlan, "instancetypes" | "timeoutSeconds">>,
  service: pulumi.Resource,
): void {
  const apiVersion = INSTANCETYPE_VERSION;
  const checks = [{ is: "served" as const, apiVersion, kind: CLUSTER_INSTANCETYPE }];
  const wait = {
    subject: "instancetypes",
    checks,
    timeoutSeconds,
    advice: "Install KubeVirt, or remove instancetypes.",
  };
  // The instancetype of a private flavor needs the release's namespace.
  const dependsOn = [new Readiness(`${name}-instancetypes`, wait, { parent }), service];
  flavors.map(instancetypeOf).forEach(({ kind, name: own }, i) => {
    const { metadata, spec } = pulumi.output(instancetypes).apply((all) => all[i]!);
    new CustomResource(`${name}-${own}`, { apiVersion, kind, metadata, spec }, { parent, dependsOn });
  });
}
