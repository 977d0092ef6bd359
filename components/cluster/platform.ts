import type { ComponentResource, Input, Output } from "@pulumi/pulumi";
import type { Data } from "../../lib/merge";
import type { AssetsMemory, ClusterMemory } from "./memory";

/** Where a stage's resources go: under `parent`, with names that start with `name`. */
export interface Stage {
  parent: ComponentResource;
  name: string;
}

export interface FirstStage extends Stage {
  /** The version of the cluster's set of resources, from `ClusterMemory`. */
  format?: number;
  /** The `ignitionHash` that the bootstrap stage will get. Undefined if there will be no such stage. */
  bootstrapHash?: Output<string>;
}

export interface MachineStage<Network> extends Stage {
  network: Network;
  /** The names of the machines to create. */
  hosts: string[];
  /** The machines' Ignition config. It is secret. */
  ignition: Output<string>;
  /** SHA-512 of the Ignition config, in hex. It is not secret. */
  ignitionHash: Output<string>;
  /** @deprecated Use `ignitionHash`. Reading this throws when the config was given as an Output or a promise. */
  ignitionSha512: string;
}

export interface StageResult {
  /** What the stage created, for the stack's outputs. */
  ids: Record<string, Input<string>>;
}

export interface NetworkResult<Network> extends StageResult {
  network: Network;
  /** The addresses that a user must point DNS records at, for the stack's output `addresses`. */
  addresses?: Input<Record<string, string>>;
}

/** What a platform has made of the installer's assets. */
export interface AssetsUse {
  memory?: AssetsMemory;
  /** Each is a list of faults, or an input of one. They refuse a new cluster, and are warnings for one that exists. */
  contradictions(masters: number): unknown[];
  /** For a program that gave an identity alone. It may not recall its stack, so these are only ever warnings. */
  compare?: (bootstrapIgnition: string, planned: ClusterMemory) => unknown[];
}

export interface Machines extends StageResult {
  /** In the order of `hosts`, each known only once its machine exists. A missing one fails the update. */
  addresses: Input<Input<string | undefined>[]>;
  /** Default: 22. */
  sshPort?: number;
  /** From the cluster stage, on a platform where the cluster cannot make its own workers. */
  workers?: { hosts: string[]; addresses: Machines["addresses"] };
}

/** A place where clusters can run. `Network` is all that the later stages learn from an earlier one. */
export interface ClusterPlatform<Network = unknown> {
  /** As a spec's `platform` names it. */
  name: string;
  /** The settings whose change would replace or restart a control-plane machine, by their dotted path in the spec. */
  fixed: Data;
  /** Resolves once the settings that are inputs have passed their checks. No stage starts before that. */
  validated?: Input<unknown>;
  /** From `withAssets`. */
  assets?: AssetsUse;
  vnet(stage: FirstStage): NetworkResult<Network>;
  bootstrap(stage: MachineStage<Network>): Machines;
  cluster(stage: MachineStage<Network>): Machines;
}
