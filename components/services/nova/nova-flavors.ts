import * as pulumi from "@pulumi/pulumi";
import type { Env } from "../../../lib/process";
import { checked, secondsOf } from "../../../lib/checks";
import { holderId } from "../../../lib/ci-job";
import { PackagedResource } from "../../pulumi/packaged-resource";
import { checkFlavors, type Flavor } from "./flavor";
import type { JournalPlace } from "./flavor-marks";

export interface NovaFlavorsArgs {
  flavors: Flavor[];
  /** A cloud in clouds.yaml. Default: OS_CLOUD, else the OS_* variables, else the file's only cloud. */
  cloud?: string;
  /** How long to keep trying while Keystone or Nova is unavailable. Default: `10m`. */
  timeout?: string;
  /**
   * A Kubernetes namespace for a ConfigMap that notes each flavor with a set `id` before it is created. Without it,
   * such a flavor counts as adopted if the run that created it was killed.
   */
  journal?: { [Key in keyof JournalPlace]: pulumi.Input<JournalPlace[Key]> };
  /** Where the CI job's id is read from. Default: `process.env`. */
  env?: Env;
}

/** Flavors in a running Nova. One that exists is adopted, and only those that it created are ever removed. */
export class NovaFlavors extends pulumi.ComponentResource {
  /** Each flavor's id, by name. */
  readonly ids: pulumi.Output<Record<string, string>>;

  constructor(name: string, args: NovaFlavorsArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:NovaFlavors", name, {}, opts);
    const { flavors, cloud, timeout = "10m", journal, env = process.env } = args;
    const timeoutSeconds = checked(`NovaFlavors "${name}"`, (report) => {
      checkFlavors(flavors, report);
      return secondsOf(timeout, ["timeout"], report);
    });
    const holder = holderId(env, { project: pulumi.getProject(), stack: pulumi.getStack(), resource: name }, undefined);
    const { ids } = new PackagedResource(
      "FlavorList",
      name,
      { cloud, flavors, timeoutSeconds, holder, journal, ids: undefined },
      { parent: this },
    ) as PackagedResource & { ids: pulumi.Output<string[]> };
    this.ids = ids.apply((list) => Object.fromEntries(flavors.map((flavor, i) => [flavor.name, list[i]!])));
    this.registerOutputs({ ids: this.ids });
  }
}
