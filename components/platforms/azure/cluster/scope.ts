import * as pulumi from "@pulumi/pulumi";
import type { Stage } from "../../../cluster/platform";
import { lift } from "../../../pulumi/lift";
import type { ArmClaim } from "../resources/classes";
import { idIn, type ArmPlan } from "./plan";
import { nameOf, type ArgsOf, type Kind, type AzureResource, type Renderer } from "./renderer";
import { HOLDER_TAG, holderOfClaim, MAX_TAGS, type Owner } from "./tags";

type Tags = pulumi.Output<Record<string, string>>;

/** What the first stage makes before anything else, and every stage's resources need. */
export interface ScopeArgs {
  plan: ArmPlan;
  renderer: Renderer;
  claim: ArmClaim;
  /** Undefined when the group is the user's. */
  group?: AzureResource<"ResourceGroup">;
}

/** Creates one stage's resources, with the name prefix, parent, resource group and tags that they share. */
export class StageScope {
  readonly plan: ArmPlan;
  readonly renderer: Renderer;
  readonly infraId: string;
  readonly inGroup: { resourceGroupName: pulumi.Input<string> };
  /** The arguments that every top-level resource has. */
  readonly commonArgs: StageScope["inGroup"] & { location: pulumi.Input<string>; tags: Tags };
  /** The tags of a DNS zone or record. They name no holder when the user's tags leave no room for that. */
  readonly recordTags: pulumi.Input<Record<string, string>>;
  /** An input of muster's own resources. Undefined in a stack that 0.1.0 created, whose inputs must not change. */
  readonly owner: pulumi.Output<Owner | undefined>;

  constructor(
    private readonly stage: Stage,
    private readonly shared: ScopeArgs,
  ) {
    ({ plan: this.plan, renderer: this.renderer } = shared);
    this.infraId = this.plan.identity.infraId;
    this.inGroup = { resourceGroupName: shared.group ? nameOf(shared.group) : this.plan.group.name };
    // A resource's id, unlike its outputs, stays known in the preview of an update.
    const holder = shared.claim.id.apply(holderOfClaim);
    this.owner = holder.apply((known) => (known ? { infraId: this.infraId, holder: known } : undefined));
    const tags = pulumi
      .all([this.plan.tags, holder])
      .apply(([own, known]): Record<string, string> => ({ ...own, ...(known && { [HOLDER_TAG]: known }) }));
    this.commonArgs = { ...this.inGroup, location: this.plan.region, tags };
    this.recordTags = lift(this.plan.tags, (own) => (Object.keys(own).length > MAX_TAGS ? own : tags));
  }

  add<K extends Kind>(kind: K, key: string, args: ArgsOf<K>, opts?: pulumi.CustomResourceOptions): AzureResource<K> {
    return this.renderer.resource(kind, this.name(key), args, this.options(opts), this.owner);
  }

  name(key: string): string {
    return `${this.stage.name}-${key}`;
  }

  /** A group of the cluster's own is deleted whole: the workers in it would block deleting their subnet alone. */
  options(opts?: pulumi.CustomResourceOptions): pulumi.CustomResourceOptions {
    const { claim, group } = this.shared;
    return pulumi.mergeOptions({ parent: this.stage.parent, dependsOn: claim, deletedWith: group }, opts);
  }

  id(path: string): pulumi.Input<string> {
    return idIn(this.plan.cloud, this.plan.group.name, path);
  }
}

/** The options of a resource that lies outside the group, and so is not deleted with it. */
export const OUTSIDE_GROUP: pulumi.CustomResourceOptions = { deletedWith: undefined };
