import type { Platform } from "../platform";

const CLIENTS = [
  "ec2",
  "efs",
  "elastic-load-balancing",
  "elastic-load-balancing-v2",
  "iam",
  "route-53",
  "s3",
  "ssm",
  "sts",
];

export const aws: Platform = {
  resources: {},
  review: () => (require("./review") as typeof import("./review")).awsReviewer,
  packages: ["@pulumi/aws", "@aws-sdk/credential-providers", ...CLIENTS.map((name) => `@aws-sdk/client-${name}`)],
  tools: [],
  // The provider would otherwise end its search for credentials at the role of the machine that it runs on.
  engineEnv: { AWS_EC2_METADATA_DISABLED: process.env.AWS_EC2_METADATA_DISABLED || "true" },
};
