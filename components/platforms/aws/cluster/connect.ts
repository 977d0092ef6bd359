import { MusterError } from "../../../../lib/errors";
import type { Env } from "../../../../lib/process";
import { host } from "../../../pulumi/host";
import { AwsConnection } from "../connection/connection";
import type { Owner } from "./tags";

/** A connection to the cluster's region. It refuses credentials of another account, where all would seem to be gone. */
export async function connect(
  { account, region, infraId }: Pick<Owner, "account" | "region" | "infraId">,
  env: Env = host().env,
): Promise<AwsConnection> {
  const aws = new AwsConnection(env, region);
  const caller = await aws.identity();
  if (caller.account === account) return aws;
  throw new MusterError(
    `The cluster ${infraId} is in the AWS account ${account}, and these credentials are for ${caller.account}. ` +
      "Nothing was changed. Switch back, or use another --stack.",
  );
}
