import { cloudPlatform } from "../../fleet/cloud/platform";
import type { Platform } from "../platform";
import { clusterDefinition, clusterResources } from "./cluster";

export const aws: Platform = {
  ...cloudPlatform("Aws", () => (require("./fleet/adapter") as typeof import("./fleet/adapter")).awsAdapter, {
    resources: clusterResources,
    review: () => (require("./review") as typeof import("./review")).awsReviewer,
  }),
  cluster: clusterDefinition,
  packages: [
    "@pulumi/aws",
    "@aws-sdk/credential-providers",
    "@aws-sdk/client-ec2",
    "@aws-sdk/client-efs",
    "@aws-sdk/client-elastic-load-balancing",
    "@aws-sdk/client-elastic-load-balancing-v2",
    "@aws-sdk/client-iam",
    "@aws-sdk/client-route-53",
    "@aws-sdk/client-s3",
    "@aws-sdk/client-ssm",
    "@aws-sdk/client-sts",
  ],
  tools: [],
  // The provider would otherwise end its search for credentials at the role of the machine that it runs on.
  engineEnv: { AWS_EC2_METADATA_DISABLED: process.env.AWS_EC2_METADATA_DISABLED || "true" },
};
