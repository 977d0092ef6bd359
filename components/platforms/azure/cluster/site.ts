import * as pulumi from "@pulumi/pulumi";
import type { Stage } from "../../../cluster/platform";
import { resourceId } from "../connection/cloud";
import type { ArmPlan } from "./plan";
import { nameOf, type ArgsOf, type Kind, type Made, type Renderer } from "./renderer";
import { HOLDER_TAG, holderOfClaim, MAX_TAGS, type Owner } from "./tags";

type Tags = pulumi.Output<Record<string, string>>;

/** What every stage builds on. */
export interface Ground {
  plan: ArmPlan;
  renderer: Renderer;
  claim: pulumi.CustomResource;
  /** Undefined when the group is the user's. */
  group?: Made<"ResourceGroup">;
}

/** One stage's place in the cluster's resource group. */
export class Site {
  readonly plan: ArmPlan;
  readonly renderer: Renderer;
  readonly infraId: string;
  readonly inGroup: { resourceGroupName: pulumi.Output<string> | string };
  /** The arguments that every top-level resource has. */
  readonly placed: Site["inGroup"] & { location: string; tags: Tags };
  /** The tags of a DNS zone or record. They name no holder when the user's tags leave no room for that. */
  readonly recordTags: Tags | Record<string, string>;
  /** An input of muster's own resources. Undefined in a stack that 0.1.0 created, whose inputs must not change. */
  readonly owner: pulumi.Output<Owner | undefined>;

  constructor(
    private readonly stage: Stage,
    private readonly ground: Ground,
  ) {
    ({ plan: this.plan, renderer: this.renderer } = ground);
    this.infraId = this.plan.identity.infraId;
    this.inGroup = { resourceGroupName: ground.group ? nameOf(ground.group) : this.plan.group.name };
    // A resource's id, unlike its outputs, stays known in the preview of an update.
    const holder = ground.claim.id.apply(holderOfClaim);
    this.owner = holder.apply((known) => (known ? { infraId: this.infraId, holder: known } : undefined));
    const tags = holder.apply((known): Record<string, string> => ({
      ...this.plan.tags,
      ...(known && { [HOLDER_TAG]: known }),
    }));
    this.placed = { ...this.inGroup, location: this.plan.region, tags };
    this.recordTags = Object.keys(this.plan.tags).length > MAX_TAGS ? this.plan.tags : tags;
  }

  add<K extends Kind>(kind: K, key: string, args: ArgsOf<K>, opts?: pulumi.CustomResourceOptions): Made<K> {
    return this.renderer.resource(kind, this.name(key), args, this.options(opts), this.owner);
  }

  name(key: string): string {
    return `${this.stage.name}-${key}`;
  }

  /** A group of the cluster's own is deleted whole: the workers in it would block deleting their subnet alone. */
  options(opts?: pulumi.CustomResourceOptions): pulumi.CustomResourceOptions {
    const { claim, group } = this.ground;
    return pulumi.mergeOptions({ parent: this.stage.parent, dependsOn: claim, deletedWith: group }, opts);
  }

  id(path: string): string {
    return resourceId(this.plan.cloud, this.plan.group.name, path);
  }
}

/** For what lies outside the group, and so does not go with it. */
export const OUTSIDE_GROUP: pulumi.CustomResourceOptions = { deletedWith: undefined };
