import * as pulumi from "@pulumi/pulumi";
import type { Stage } from "../../../../cluster/platform";
import { lift } from "../../../../pulumi/lift";
import type { Tags } from "../../connection/tags";
import type { AwsPlan } from "../plan";
import { clusterApiTag, clusterTag, HOLDER_TAG, type Owner } from "../tags";

/** What the first stage makes before anything else, and every stage's resources need. */
export interface Shared {
  plan: AwsPlan;
  owner: pulumi.Output<Owner>;
  provider: pulumi.ProviderResource;
}

type ResourceClass<Args, Resource> = new (name: string, args: Args, opts: pulumi.CustomResourceOptions) => Resource;

/** Creates one stage's resources, with the name prefix, parent, provider and tags that they share. */
export class StageScope {
  readonly plan: AwsPlan;
  readonly infraId: string;
  readonly owner: pulumi.Output<Owner>;
  /** All that `add` has created. */
  readonly added: pulumi.Resource[] = [];

  constructor(
    private readonly stage: Stage,
    private readonly shared: Shared,
  ) {
    ({ plan: this.plan, owner: this.owner } = shared);
    this.infraId = this.plan.identity.infraId;
  }

  add<Args, Resource extends pulumi.Resource>(
    Class: ResourceClass<Args, Resource>,
    key: string,
    args: NoInfer<Args>,
    opts?: pulumi.CustomResourceOptions,
  ): Resource {
    const isTyped = "__pulumiType" in Class;
    const options = { parent: this.stage.parent, provider: isTyped ? this.shared.provider : undefined, ...opts };
    const resource = new Class(`${this.stage.name}-${key}`, args, options);
    this.added.push(resource);
    return resource;
  }

  /** `name` follows the infraID in the tag `Name`. */
  tags(name: string, more: Tags = {}): pulumi.Output<Tags> {
    return this.tagsWith(clusterTag(this.infraId), { Name: `${this.infraId}-${name}`, ...more });
  }

  /** The tags of a security group that the cluster must not add its Services' rules to. */
  tagsOfFurtherGroup(name: string): pulumi.Output<Tags> {
    return this.tagsWith(clusterApiTag(this.infraId), { Name: `${this.infraId}-${name}` });
  }

  /** A machine's disk is no resource of the state. With a holder it would count as one that the state has lost. */
  tagsOfDisk(name: string): pulumi.Input<Tags> {
    return lift(this.plan.tags, (own) => ({
      ...own,
      Name: `${this.infraId}-${name}`,
      [clusterTag(this.infraId)]: "owned",
    }));
  }

  private tagsWith(mark: string, more: Tags): pulumi.Output<Tags> {
    return pulumi
      .all([this.plan.tags, this.owner])
      .apply(([own, { holder }]) => ({ ...own, ...more, [mark]: "owned", [HOLDER_TAG]: holder }));
  }
}
