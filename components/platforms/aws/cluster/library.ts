import { checked } from "../../../../lib/checks";
import { validateArguments } from "../../../cluster/arguments";
import { withAssets, type ClusterAssets } from "../../../cluster/assets/library";
import type { ClusterIdentity } from "../../../cluster/identity";
import { isPlain } from "../../../pulumi/lift";
import { awsAssets } from "./assets";
import { checkAws } from "./checks";
import { planAws, type PlainAwsPlan } from "./plan";
import { PLAIN_KEYS, settingsSchema, type AwsArgs, type AwsSettings } from "./schema";
import { awsPlatform, type AwsPlatform } from "./stages/platform";

export type { AwsArgs, AwsSettings };

/** AWS as the platform of a `StagedCluster`. It makes its own provider, which logs in as the environment says. */
export function aws(source: ClusterIdentity | ClusterAssets, given: AwsArgs = {}): AwsPlatform {
  checked("aws", (report) => {
    for (const key of ["network", "controlPlane"] as const)
      if (!isPlain(given[key]?.zones)) report([key, "zones"], "must hold plain values, not Outputs or promises");
  });
  const { identity, args, facts, assets } = withAssets(awsAssets, source, given);
  const validated = validateArguments(args, {
    subject: "aws",
    schema: settingsSchema,
    plainKeys: PLAIN_KEYS,
    check: (settings, report) => checkAws(settings, planAws(settings, identity, facts?.tags) as PlainAwsPlan, report),
  });
  return { ...awsPlatform(planAws(args, identity, facts?.tags), process.env), validated, assets };
}
