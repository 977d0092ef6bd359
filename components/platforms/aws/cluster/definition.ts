import type { z } from "zod";
import { textAt } from "../../../cluster/assets/values";
import type { ClusterContext, ClusterDefinition } from "../../../cluster/definition";
import { bootstrapHost, masterHosts, type ClusterIdentity } from "../../../cluster/identity";
import { bootstrapIn } from "../../../cluster/outputs";
import { AwsConnection } from "../connection/connection";
import { findCredentials } from "../connection/credentials";
import { awsAssets, type AwsFacts } from "./assets";
import { checkAws, userDataProblem } from "./checks";
import { awsCustody, type AwsCustody } from "./custody/custody";
import { borrowedBy, planAws, type PlainAwsPlan } from "./plan";
import { specSchema } from "./schema";

export const awsCluster: ClusterDefinition<z.output<typeof specSchema>, AwsFacts> = {
  schema: specSchema,
  assets: awsAssets,

  load(settings, context, report) {
    const { identity, masters, env, requirePackages } = context;
    // Plain settings give a plain plan.
    const plan = planAws(settings, identity, context.facts?.tags) as PlainAwsPlan;
    checkAws(settings, plan, report);
    const problem = userDataProblem(context.masterIgnition);
    if (problem) report(["assets"], problem);
    const custody = (): AwsCustody => {
      requirePackages();
      return awsCustody({ identity: withDomain(context), region: plan.region, borrowed: borrowedBy(plan), env });
    };
    return {
      render: () => describe(plan, masters),
      hasCredentials: () => Boolean(findCredentials(env)),
      async preflight() {
        requirePackages();
        await new AwsConnection(env, plan.region).identity();
      },
      build(engineEnv) {
        requirePackages();
        const { awsPlatform } = require("./stages/platform") as typeof import("./stages/platform");
        return { platform: awsPlatform(plan, engineEnv), providers: [] };
      },
      custody: {
        survey: (state, purpose) => custody().survey(state, purpose),
        findLasting: (state) => custody().findLasting(state),
        findLeftovers: (state) => custody().findLeftovers(state),
      },
      findMarked: () => custody().findMarked(),
      bootstrapSsh: (outputs) => (plan.bootstrap.sshSourceRanges.length > 0 ? bootstrapIn(outputs) : undefined),
    };
  },
};

/** Without master.ign, metadata.json may still have the domain. */
function withDomain({ identity, metadata }: ClusterContext): ClusterIdentity {
  const inMetadata = textAt(metadata, "aws.clusterDomain")?.slice(identity.clusterName.length + 1);
  return { ...identity, baseDomain: identity.baseDomain || (inMetadata ?? "") };
}

/** The settings with every default filled in. */
function describe({ identity, bootstrap, controlPlane, ...rest }: PlainAwsPlan, masters: number): object {
  return {
    platform: "aws",
    ...identity,
    ...rest,
    bootstrap: { host: bootstrapHost(identity), ...bootstrap },
    controlPlane: { hosts: masterHosts(identity, masters), ...controlPlane },
  };
}
