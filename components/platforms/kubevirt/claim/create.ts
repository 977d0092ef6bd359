import * as pulumi from "@pulumi/pulumi";
import { holderId, jobUrl } from "../../../../lib/ci-job";
import type { Env } from "../../../../lib/process";
import type { KeySource } from "../../../fleet/keys";
import { HOLDER_ANNOTATION } from "../../../kubernetes/holder";
import { providerSettings } from "../../../kubernetes/provider-settings";
import { knownOrUndefined } from "../../../pulumi/outputs";
import { JOB_ANNOTATION, PROTECT_ANNOTATION } from "../marks";
import { FleetClaim } from "./resource";
import type { ClaimInputs } from "./state";

export interface Claim {
  /** What every object must be marked with. */
  holder: pulumi.Output<string>;
  marks: pulumi.Output<Record<string, string>>;
  keySeed: pulumi.Output<KeySource>;
  /** The name that the stack's fleet has. Undefined in a preview that runs no provider. */
  fleet: pulumi.Output<string | undefined>;
}

/** The resource that must exist before any object of a fleet or a cluster does. */
export function createClaim(
  parent: pulumi.ComponentResource,
  name: string,
  wanted: pulumi.Output<Omit<ClaimInputs, "holder" | "connection">>,
  env: Env,
  opts: pulumi.CustomResourceOptions = {},
): Claim {
  const placement = { project: pulumi.getProject(), stack: pulumi.getStack(), resource: name };
  const origin = wanted.apply(({ identity }) => holderId(env, placement, identity.owner?.uid));
  const { connection, clusterIdentifier } = providerSettings(parent);
  const { identity, uses, names, ambient, protect, adoptsUnmarked, former } = wanted;
  const hasClusterIdentifier = clusterIdentifier.apply(Boolean);
  const inputs = { connection, identity, uses, names, ambient, protect, adoptsUnmarked, former, hasClusterIdentifier };
  const claim = new FleetClaim(`${name}-claim`, { ...inputs, holder: origin, job: jobUrl(env) }, { ...opts, parent });
  // The claim keeps its first holder and job, so a later job on the same state changes no object.
  const holder = pulumi.all([knownOrUndefined(claim.holder), origin, claim.urn]).apply(([first, own]) => first ?? own);
  const marks = pulumi
    .all([holder, knownOrUndefined(claim.firstJob), knownOrUndefined(pulumi.output(protect))])
    .apply(([known, job, isProtected]): Record<string, string> => ({
      [HOLDER_ANNOTATION]: known,
      ...(job && { [JOB_ANNOTATION]: job }),
      ...(isProtected && { [PROTECT_ANNOTATION]: "true" }),
    }));
  return {
    holder,
    marks,
    keySeed: claim.keySource(),
    fleet: knownOrUndefined(claim.identity).apply((it) => it?.fleet),
  };
}
