import { readFileSync } from "node:fs";
import type { Env } from "../../lib/process";

/** The variable that names the file with one line of JSON for each request to the sandbox's AWS. */
export const REQUEST_LOG = "MUSTER_SANDBOX_AWS_LOG";

export interface AwsRequest {
  /** As in IAM's actions, such as `ec2` or `elasticloadbalancing`. */
  service: string;
  region: string;
  /** Empty for S3, Route 53 and EFS, which go by the method and the path. */
  action: string;
  method: string;
  path: string;
  query: string;
  /** The form of EC2, ELB, IAM or STS, with keys such as `MetadataOptions.HttpTokens`. */
  params: Record<string, string>;
  /** Those whose names start with `x-amz-`. */
  headers: Record<string, string>;
  /** The start of a body that is not a form. */
  body: string;
  status: number;
}

export function awsRequests(env: Env): AwsRequest[] {
  const lines = readFileSync(env[REQUEST_LOG]!, "utf8").split("\n").slice(0, -1);
  return lines.map((line) => JSON.parse(line) as AwsRequest);
}
