import { CustomResource } from "@pulumi/kubernetes/apiextensions/customResource";
import * as pulumi from "@pulumi/pulumi";
import type { Env } from "../../../lib/process";
import { checked } from "../../../lib/checks";
import { HelmService } from "../helm/helm-service";
import { planRelease } from "../helm/plan";
import type { Data } from "../../../lib/merge";
import { providerSettings } from "../../kubernetes/provider-settings";
import { readiness } from "../../kubernetes/readiness/readiness";
import { checkFlavors } from "./flavor";
import { CLUSTER_INSTANCETYPE, INSTANCETYPE_VERSION, instancetypeManifests } from "./instancetypes";
import type { InstancetypeManifest } from "./instancetypes";
import { NovaFlavors } from "./nova-flavors";
import { API_DEPLOYMENT, exposedEndpoints, ingressName, novaRelease, planNova } from "./nova-plan";
import type { NovaPlan, NovaSettings } from "./nova-plan";
import { PRESETS } from "./nova-values";

export interface NovaServiceArgs extends Omit<NovaSettings, "domain" | "values" | "ssh"> {
  /** Gives the public hosts `compute.<domain>` and `vnc.<domain>`, unless the values' `endpoints` name others. */
  domain?: pulumi.Input<string>;
  /** Merged over muster's own, as by Ansible's recursive `combine`. All values are kept as a secret. */
  values?: pulumi.Input<Data>;
  /** The key with which compute nodes log in to each other, for resizing and cold migration. Default: none. */
  ssh?: { privateKey?: pulumi.Input<string> };
  /** Where the CI job's id is read from. Default: `process.env`. */
  env?: Env;
}

/**
 * OpenStack Nova from its Helm chart, as the release `nova` in the namespace `openstack` unless told otherwise: the
 * release, its Ingresses, and once its API has rolled out, its flavors.
 */
export class NovaService extends pulumi.ComponentResource {
  /** The release's revision. */
  readonly revision: pulumi.Output<number>;
  /** The public URLs, under `api` and `novnc`. Empty without Ingresses. */
  readonly urls: pulumi.Output<Record<string, string>>;
  /** Each flavor's id, by name. */
  readonly flavorIds: pulumi.Output<Record<string, string>>;
  /** The public half of `ssh.privateKey`. Empty without one. */
  readonly sshPublicKey: pulumi.Output<string>;

  constructor(name: string, args: NovaServiceArgs, opts?: pulumi.ComponentResourceOptions) {
    // No arguments go to the engine, which would store the values and the key as they are.
    super("muster:index:NovaService", name, {}, opts);
    const { domain, values, ssh, ingress, flavors = [], cloud, timeout, env } = args;
    const subject = `NovaService "${name}"`;
    const release = novaRelease(args);
    const { timeoutSeconds, instancetypes } = checked(subject, (report) => {
      checkFlavors(flavors, report);
      const manifests = instancetypeManifests(args.instancetypes ? flavors : [], release, report);
      return { ...planRelease(release, process.cwd(), report), instancetypes: manifests };
    });
    const plan = pulumi
      .output({ domain, values, ssh, ingress })
      .apply((plain) => checked(subject, (report) => planNova(plain, report)));
    // Of all that the values hold, only the hosts and the public key get into this part.
    const open: pulumi.Output<Omit<NovaPlan, "values">> = pulumi.unsecret(plan);

    const ingresses = exposedEndpoints(args).map(
      (endpoint) => [ingressName(endpoint), open.apply((it) => it.ingresses[endpoint]!)] as const,
    );
    const service = new HelmService(
      name,
      {
        ...release,
        env,
        values: plan.values,
        presets: PRESETS,
        ingresses: Object.fromEntries(ingresses),
        deployments: [API_DEPLOYMENT],
      },
      { parent: this },
    );
    const after = { parent: this, dependsOn: service };
    const journal = { connection: providerSettings(this).connection, namespace: release.namespace };
    const list =
      flavors.length > 0
        ? new NovaFlavors(`${name}-flavors`, { flavors, cloud, timeout, journal, env }, after)
        : undefined;
    if (instancetypes.length > 0) createInstancetypes(this, name, instancetypes, timeoutSeconds, service);

    this.revision = service.revision;
    this.urls = open.apply((it) =>
      Object.fromEntries(Object.entries(it.ingresses).map(([endpoint, { host }]) => [endpoint, `https://${host}`])),
    );
    this.flavorIds = list?.ids ?? pulumi.output<Record<string, string>>({});
    this.sshPublicKey = open.apply((it) => it.sshPublicKey ?? "");
    const { revision, urls, flavorIds, sshPublicKey } = this;
    this.registerOutputs({ revision, urls, flavorIds, sshPublicKey });
  }
}

function createInstancetypes(
  parent: NovaService,
  name: string,
  manifests: InstancetypeManifest[],
  timeoutSeconds: number,
  service: HelmService,
): void {
  const served = readiness(parent, `${name}-instancetypes`, {
    subject: "instancetypes",
    checks: [{ is: "served", apiVersion: INSTANCETYPE_VERSION, kind: CLUSTER_INSTANCETYPE }],
    timeoutSeconds,
    advice: "Install KubeVirt, or remove instancetypes.",
  });
  for (const manifest of manifests) {
    // A private one needs the release's namespace.
    new CustomResource(`${name}-${manifest.metadata.name}`, manifest, { parent, dependsOn: [served, service] });
  }
}
