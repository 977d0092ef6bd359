import type { ComponentResource, Input, Output } from "@pulumi/pulumi";
import type { Data } from "../../lib/merge";

/** Where a stage's resources go: under `parent`, with names that start with `name`. */
export interface Stage {
  parent: ComponentResource;
  name: string;
}

export interface FirstStage extends Stage {
  /** As in `ClusterMemory`. */
  format?: number;
}

export interface MachineStage<Network> extends Stage {
  network: Network;
  /** One machine each, under this name. */
  hosts: string[];
  /** The machines' Ignition config. A secret. */
  ignition: Output<string>;
  /** Its digest in hex, which is not. */
  ignitionSha512: string;
}

export interface StageResult {
  /** What the stage created, for the stack's outputs. */
  ids: Record<string, Input<string>>;
}

export interface Machines extends StageResult {
  /** In the order of `hosts`, each known only once its machine exists. A missing one fails the update. */
  addresses: Input<Input<string | undefined>[]>;
  /** Default: 22. */
  sshPort?: number;
}

/** A place where clusters can run. `Network` is all that the later stages learn from an earlier one. */
export interface ClusterPlatform<Network = unknown> {
  /** As a spec's `platform` names it. */
  name: string;
  /** The settings whose change would replace or restart a control-plane machine, by their dotted path in the spec. */
  fixed: Data;
  vnet(stage: FirstStage): StageResult & { network: Network };
  bootstrap(stage: MachineStage<Network>): Machines;
  cluster(stage: MachineStage<Network>): Machines;
}
