import * as pulumi from "@pulumi/pulumi";
import type { Stage } from "../cluster/platform";
import { resourceId } from "./cloud";
import type { ArmPlan } from "./plan";
import { nameOf, type ArgsOf, type Kind, type Made, type Renderer } from "./renderer";

/** What every stage builds on. */
export interface Ground {
  plan: ArmPlan;
  renderer: Renderer;
  claim: pulumi.Resource;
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
  readonly placed: Site["inGroup"] & { location: string; tags: Record<string, string> };

  constructor(
    private readonly stage: Stage,
    private readonly ground: Ground,
  ) {
    ({ plan: this.plan, renderer: this.renderer } = ground);
    this.infraId = this.plan.identity.infraId;
    this.inGroup = { resourceGroupName: ground.group ? nameOf(ground.group) : this.plan.group.name };
    this.placed = { ...this.inGroup, location: this.plan.region, tags: this.plan.tags };
  }

  add<K extends Kind>(kind: K, key: string, args: ArgsOf<K>, opts?: pulumi.CustomResourceOptions): Made<K> {
    return this.renderer.resource(kind, this.name(key), args, this.options(opts));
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
