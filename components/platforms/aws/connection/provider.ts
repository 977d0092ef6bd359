import { Provider } from "@pulumi/aws/provider";
import type * as pulumi from "@pulumi/pulumi";
import type { Env } from "../../../../lib/process";
import { endpointOf } from "./transport";

export interface ProviderSettings {
  region: pulumi.Input<string>;
  /** The provider refuses credentials of any other account, in which a refresh would find everything gone. */
  account: pulumi.Input<string>;
  env: Env;
}

/**
 * The provider's own 25 would spend about 50 minutes on a lack of capacity. Many fewer than this would give up on a large
 * fleet while EC2 limits the rate of its launches.
 */
const MAX_RETRIES = 8;

/** It takes credentials, endpoints and proxies from the engine's environment, so that none of them is in the state. */
export function createProvider(
  name: string,
  { region, account, env }: ProviderSettings,
  options: pulumi.ResourceOptions,
): Provider {
  const settings = {
    region,
    allowedAccountIds: [account],
    maxRetries: MAX_RETRIES,
    s3UsePathStyle: endpointOf("S3", env) !== undefined,
  };
  return new Provider(name, settings, options);
}
